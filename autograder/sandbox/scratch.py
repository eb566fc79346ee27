"""Folders that students' code has written to, and may have left in any state."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_BLOCK = 4096


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def room_left(folder: Path, limit: float) -> float:
    """Negative if `folder` holds more than `limit` bytes, or hides a part from view."""
    pending = [str(folder)]
    try:
        while pending and limit >= 0:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as it:
                for entry in it:
                    limit -= max(_BLOCK, entry.stat(follow_symlinks=False).st_size)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
    except OSError:
        return -1
    return limit


def remove_tree(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix" and folder.exists():
        # Nested too deep for Python, or made without the owner's permissions.
        # Root needs none, and must not change a file through its hard link in a jail.
        unlock = [["chmod", "-R", "u+rwx"]] if os.geteuid() else []
        for command in (*unlock, ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)
