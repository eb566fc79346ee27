"""The kinds of `Backend`, and the choice between them."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NamedTuple

from autograder.errors import CourseError
from autograder.sandbox import wire
from autograder.sandbox.backend import Backend, Kernel, NoSandbox, Setup, Stopped
from autograder.sandbox.gate import Gate
from autograder.sandbox.inside.witness import NOTE_BYTES, NOTE_FILE, can_read
from autograder.sandbox.isolation.kinds import Jail, Landlock, Unconfined
from autograder.sandbox.limits import MB, ONE_THREAD, Limits
from autograder.sandbox.scratch import remove_tree, write_files
from autograder.sandbox.visible import Visible
from autograder.sandbox.watchdog import Watchdog

# Elsewhere each notebook gets a new interpreter: forking is missing, or unsafe after imports.
CAN_FORK = sys.platform == "linux"
_STARTUP_SECONDS = 120
_NOT_STARTED = "The process that runs notebooks failed to start."
_INHERITED = """
    PATH HOME LANG LC_ALL LC_CTYPE TZ LD_LIBRARY_PATH PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE
    MPLCONFIGDIR XDG_CACHE_HOME SYSTEMROOT COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA TEMP
"""


def open_backend(setup: Setup) -> Backend:
    return ForkServer(setup) if CAN_FORK else NewInterpreters(setup)


class _Process(NamedTuple):
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    wait: Callable[[], int]
    """Gives the exit status once there is one, as `subprocess` does."""
    gate: Gate | None = None


class _Local(ABC):
    """Runs each notebook in a scratch folder on this machine, under a watchdog."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        try:
            self._base = Path(tempfile.mkdtemp(prefix="dpcourse-")).resolve()
        except OSError as error:
            raise CourseError(f"Notebooks need a temporary folder to run in: {error}") from error
        self._isolation = Unconfined(self._base)

    def is_usable(self) -> bool:
        return True

    def close(self) -> None:
        remove_tree(self._base)

    def start(self, stack: ExitStack, files: Mapping[str, bytes], folder: str, seed: int) -> Kernel:
        kernel, scratch = self._open(stack, files)
        room = self.setup.limits.disk_mb * MB
        try:
            kernel.call("start", scratch, folder, seed, self.setup.sandbox, room)
        except Stopped as stop:  # No student's code has run yet, so none is to blame.
            raise RuntimeError(f"starting a notebook {stop}") from None
        return kernel

    def _open(
        self, stack: ExitStack, files: Mapping[str, bytes], limits: Limits | None = None
    ) -> tuple[Kernel, str]:
        """A new kernel, and the name by which it knows its scratch folder."""
        scratch = self._isolation.make_scratch()
        stack.callback(remove_tree, scratch)
        write_files(scratch / "work", files)
        notes = stack.enter_context((scratch / NOTE_FILE).open("w+b", buffering=0))
        notes.write(bytes(NOTE_BYTES))
        pid, requests, replies, wait, gate = self._launch(stack, scratch)
        for pipe in (requests, replies):
            stack.callback(_close, pipe)
        given = sum(map(len, files.values()))
        watchdog = Watchdog(pid, wait, gate, scratch, given, limits or self.setup.limits)
        stack.callback(watchdog.close)
        kernel = Kernel(requests, replies, notes, watchdog)
        kernel.allow(_STARTUP_SECONDS)
        return kernel, str(self._isolation.as_seen_inside(scratch))

    @abstractmethod
    def _launch(self, stack: ExitStack, scratch: Path) -> _Process: ...

    def _python(self, arguments: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        environment = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        environment |= ONE_THREAD | {
            "PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in paths),
            "PYTHONHASHSEED": "0",
            "MALLOC_ARENA_MAX": "1",  # Or each thread would reserve 64 MB of the memory limit.
            # Or each large array's pages would be given back, and faulted in again for the next.
            "MALLOC_MMAP_THRESHOLD_": str(8 * MB),
            "MALLOC_TRIM_THRESHOLD_": str(16 * MB),
            "IPYTHONDIR": str(self._base),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "NBGRADER_EXECUTION": "autograde",
        }
        module, *rest = arguments
        command = [sys.executable, "-P", "-m", f"autograder.sandbox.inside.{module}", *rest]
        return subprocess.Popen(
            command, env=environment, cwd=self._base, start_new_session=True, **options
        )


class ForkServer(_Local):
    """Forks each notebook from a warm interpreter, confined unless the sandbox is off (Linux)."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._is_ready = False
        self._offer = b""
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._server = self._python(
                ["server", str(theirs.fileno()), str(self._base)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        self._socket.sendall(json.dumps(asdict(setup)).encode() + b"\n")

    def is_usable(self) -> bool:
        return self._server.poll() is None

    def close(self) -> None:
        self._socket.close()
        self._server.wait()
        super().close()

    def start(self, stack: ExitStack, files: Mapping[str, bytes], folder: str, seed: int) -> Kernel:
        if not self._is_ready:
            self._choose_isolation()
            self._is_ready = True
        return super().start(stack, files, folder, seed)

    def _choose_isolation(self) -> None:
        """Take the first kind that passes its probe, or say why none does."""
        with self._socket.makefile("rb") as lines:
            self._offer = self._offer or lines.readline()
        if not self._offer:
            raise CourseError(_NOT_STARTED)
        if not self.setup.sandbox:
            return
        paths, kinds, problems = json.loads(self._offer)
        visible = Visible(*paths)
        for kind in kinds:
            (secret := self._base / "secret").touch()
            secrets = [str(secret), *(f"{folder}/__init__.py" for folder in visible.hidden)]
            is_jail = kind == Jail.name
            # Each of Landlock's rules may fail by itself. The jail would only copy them all.
            allowed = [] if is_jail else list(filter(can_read, visible.readable))
            try:
                self._isolation = Jail(self._base, visible) if is_jail else Landlock(self._base)
                with ExitStack() as stack:
                    kernel, scratch = self._open(stack, {}, Limits())
                    problems[kind] = kernel.call("probe", scratch, allowed, secrets, is_jail)
            except (OSError, Stopped) as error:
                problems[kind] = str(error)
            if not problems[kind]:
                return
        raise NoSandbox("; ".join(f"{kind}: {problems[kind]}" for kind in sorted(problems)))

    def _launch(self, stack: ExitStack, scratch: Path) -> _Process:
        channel, theirs = socket.socketpair()
        stack.enter_context(channel)
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._socket, [b"+"], [theirs.fileno()])
        if not (greeting := channel.recv(64)):
            raise CourseError(_NOT_STARTED)
        isolation, pid = self._isolation, int(greeting)

        def confine(user: int | None) -> list[int]:
            order = isolation.name, str(isolation.root), str(scratch), user
            channel.sendall(json.dumps(order).encode() + b"\n")
            reply, descriptors, _, _ = socket.recv_fds(channel, 4096, 1)
            if problem := json.loads(reply) if reply else "the confined process ended at once":
                raise OSError(problem)
            return descriptors

        gate = isolation.enclose(stack, pid, scratch, confine)
        return _Process(pid, channel.makefile("wb"), channel.makefile("rb"), self._wait, gate)

    def _wait(self) -> int:
        with suppress(OSError, ValueError):
            self._socket.sendall(b"?")
            return int(self._socket.recv(16))
        return -signal.SIGKILL  # The fork server is gone too.


class NewInterpreters(_Local):
    """Starts Python afresh for each notebook, with no isolation."""

    def __init__(self, setup: Setup) -> None:
        if setup.sandbox:
            raise NoSandbox("the sandbox needs Linux")
        super().__init__(setup)

    def _launch(self, stack: ExitStack, scratch: Path) -> _Process:
        process = self._python(["kernel"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.callback(process.wait)
        assert process.stdin and process.stdout
        # On Windows a virtual environment's python.exe only launches the real one.
        return _Process(wire.read(process.stdout), process.stdin, process.stdout, process.wait)


def _close(pipe: IO[bytes]) -> None:
    with suppress(OSError):  # A last flush finds the other end gone.
        pipe.close()
