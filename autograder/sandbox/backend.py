"""What grading asks of anything that runs notebooks. `launcher.py` has the kinds of `Backend`."""

import re
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, Protocol

from autograder.errors import CourseError
from autograder.sandbox import wire
from autograder.sandbox.inside.witness import LOST, NOTE_BYTES
from autograder.sandbox.limits import Limits

ENDED = "ended the Python process"
# Errors that the sandbox or the machine causes, also in compiled code that the witness cannot see.
_OUR_ERRORS = re.compile(
    r"Permission denied|Operation not permitted|Function not implemented|No space left on device"
    r"|Disk quota exceeded|Too many open files|Input/output error|Missing optional dependency"
    r"|No module named '\w+'|cannot open shared object|^BrokenProcessPool|^KeyboardInterrupt"
    r"|^CalledProcessError|No such file.*\.\./"
)


@dataclass(frozen=True)
class Setup:
    sandbox: bool
    limits: Limits
    hidden: tuple[str, ...]
    """Folders that stay unreadable even if they lie inside the Python environment."""
    modules: tuple[str, ...]
    """Worth importing once, before any notebook."""


class NoSandbox(CourseError):
    """Its argument is the reason."""

    def __str__(self) -> str:
        return (
            f"Submissions were not run, because this system cannot isolate them: {self.args[0]}\n"
            "The sandbox needs Linux and libseccomp 2.5 or later, with Landlock (from Linux 5.13) "
            "or as root. "
            "To run students' code with all your own rights instead, pass --no-sandbox or "
            "set c.Grading.sandbox = False in nbgrader_config.py."
        )


class Stopped(Exception):
    """A request got no answer. The message completes "Your code …"."""


@dataclass
class Met:
    """What one request ran into."""

    obstacle: str = ""
    """The doing of the sandbox or the machine. It completes "Your code …"."""
    missing: str = ""
    """A file that was looked for in the notebook's own folder, in vain."""
    fell_back: bool = False
    """After the obstacle, the code read a file from its own folder."""

    def add_error(self, error: str) -> None:
        if not self.obstacle and _OUR_ERRORS.search(error):
            self.obstacle = f"raised {error[:200]}"


class Backend(Protocol):
    """Starts kernels, one at a time."""

    setup: Setup

    def start(
        self, stack: ExitStack, files: Mapping[str, bytes], folder: str, seed: int
    ) -> "Kernel":
        """A kernel that works in `folder` of a copy of `files`, until `stack` is closed."""

    def is_usable(self) -> bool: ...

    def close(self) -> None: ...


class Control(Protocol):
    """A backend's hold on one kernel's processes, which keeps them within their limits."""

    seconds: float
    waiting_for: object
    """The request that is open, if any. Sleep is charged only during one."""
    breach: str | None
    """The limit that was broken, or ENDED."""
    obstacle: str
    """What the sandbox or the machine did to the request, through no fault of the code."""
    killed: bool

    def allow(self, seconds: float) -> None:
        """Start a new allowance of time, after which the code is interrupted and then killed."""

    def interrupt(self) -> None: ...

    def kill(self) -> None: ...

    def settle(self, workers: Collection[int]) -> None:
        """End the processes that a request left behind, apart from a pool's `workers`."""

    def wait(self) -> None:
        """Wait for the end, and note the obstacle if something outside brought it about."""


class Kernel:
    """One running notebook, at the other end of two pipes."""

    def __init__(
        self, requests: IO[bytes], replies: IO[bytes], notes: IO[bytes], control: Control
    ) -> None:
        """`notes` is the file in which the notebook's witness notes an obstacle."""
        self._requests, self._replies, self._control = requests, replies, control
        self._notes = notes
        self._is_broken = False
        self._loss = ""
        self.allow = control.allow
        self.met = Met()

    @property
    def alive(self) -> bool:
        return not self._is_broken and not self._control.killed

    @property
    def seconds(self) -> float:
        return self._control.seconds

    def call(self, *request: object) -> Any:
        """Raises Stopped if there is no result. Either way, `met` then tells what it ran into."""
        control, message = self._control, wire.encode_request(request)
        self.met, control.obstacle, control.waiting_for = Met(), "", request
        try:
            wire.write(self._requests, message)
            succeeded, result, missing, fell_back, workers = wire.read(self._replies)
            self.met = Met("", str(missing), fell_back is True)
            control.waiting_for = None
            control.settle(set(workers))
            if control.breach == ENDED:
                raise EOFError
        except (EOFError, OSError):
            self._is_broken = True
            control.wait()
            raise Stopped(control.breach or ENDED) from None
        except (wire.WireError, TypeError, ValueError):
            self._is_broken = True
            raise Stopped("wrote to the grader's pipe") from None
        finally:
            control.waiting_for = None
            self.met.obstacle = self._take_note() or control.obstacle
            if self.met.obstacle.startswith(LOST):
                self._loss = self.met.obstacle
            elif control.breach:  # A pool that was kept may wait for a worker that it lost earlier.
                self.met.obstacle = self.met.obstacle or self._loss
        if control.breach:
            raise Stopped(control.breach)
        if succeeded is not True:
            self.met.add_error(str(result))
            raise Stopped(f"gave no usable result ({str(result)[:500]})")
        return result

    def _take_note(self) -> str:
        self._notes.seek(0)
        if note := self._notes.read(NOTE_BYTES).rstrip(b"\0"):
            self._notes.seek(0)
            self._notes.write(bytes(NOTE_BYTES))
        return note.decode(errors="replace")
