"""What the system tells of a notebook's processes. It is asked after every request, so on Linux
/proc is read directly, which is several times quicker than through psutil.
"""

import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

# Fields of /proc/PID/stat, counted from the one after the name.
_STATE, _TIMES, _THREADS, _MAPPED, _RESIDENT, _EXIT_STATUS = 0, slice(11, 15), 17, 20, 21, 49
# gVisor lacks this file, and its smaps counts a shared page in full for every process.
_KNOWS_SHARES = Path("/proc/self/smaps_rollup").exists()


class Usage(NamedTuple):
    is_zombie: bool
    cpu_seconds: float
    """With that of the children it has reaped."""
    threads: int
    mapped: int
    resident: int


def usage(pid: int) -> Usage | None:
    """None once the process has gone."""
    with suppress(OSError, IndexError, psutil.Error):
        if sys.platform == "linux":
            fields = _fields(f"/proc/{pid}/stat")
            return Usage(
                fields[_STATE] == b"Z",
                sum(map(int, fields[_TIMES])) / os.sysconf("SC_CLK_TCK"),
                int(fields[_THREADS]),
                int(fields[_MAPPED]),
                int(fields[_RESIDENT]) * mmap.PAGESIZE,
            )
        with (process := psutil.Process(pid)).oneshot():
            is_zombie, memory = process.status() == psutil.STATUS_ZOMBIE, process.memory_info()
            seconds = sum(process.cpu_times()[:4])
            return Usage(is_zombie, seconds, process.num_threads(), memory.vms, memory.rss)
    return None


class Gauge:
    """One process's memory, from a file that is kept open. Only for Linux."""

    def __init__(self, pid: int) -> None:
        self._file = Path(f"/proc/{pid}/statm").open("rb", buffering=0)  # noqa: SIM115
        self.close = self._file.close

    def read(self) -> tuple[int, int]:
        """The bytes that are mapped and resident, or zeros once the process has ended."""
        try:
            mapped, resident, *_ = os.pread(self._file.fileno(), 128, 0).split()
        except (OSError, ValueError):
            return 0, 0
        return int(mapped) * mmap.PAGESIZE, int(resident) * mmap.PAGESIZE


def others_with(main: int) -> list[int]:
    """The processes that `main` has started, at any remove."""
    found = []
    if sys.platform == "win32":
        with suppress(psutil.Error):
            found = [child.pid for child in psutil.Process(main).children(recursive=True)]
    else:
        for pid in psutil.pids():
            with suppress(OSError):
                if pid != main and os.getpgid(pid) == main:
                    found.append(pid)
    return found


def added_memory(pid: int, own: Usage, main: Usage) -> int:
    """A forked worker shares most of its pages with `main`, and they are to be counted once."""
    if sys.platform != "linux":
        return own.resident
    if not _KNOWS_SHARES:
        return max(0, own.resident - main.resident)
    try:
        return int(psutil.Process(pid).memory_full_info().pss)
    except psutil.AccessDenied:
        return own.resident
    except psutil.Error:
        return 0


def thread_states(pid: int) -> set[str]:
    """Only Linux tells. R waits for a core, D for the disk and t for a tracer."""
    states = set()
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError, IndexError):
                states.add(_fields(f"{thread}/stat")[_STATE].decode())
    return states


def fatal_signal(pid: int) -> int:
    """The signal that ended a zombie, or 0. Only Linux tells."""
    with suppress(OSError, IndexError):
        return int(_fields(f"/proc/{pid}/stat")[_EXIT_STATUS]) & 0x7F
    return 0


def unlinked_bytes(pid: int) -> int:
    """Files that are deleted but still open take up disk too."""
    total = 0
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            # gVisor does not always bring a deleted file's count of links down to 0.
            with suppress(OSError):
                if os.readlink(descriptor).endswith(" (deleted)"):  # noqa: PTH115
                    total += descriptor.stat().st_size
    return total


def _fields(path: str) -> list[bytes]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096).rpartition(b")")[2].split()
    finally:
        os.close(descriptor)
