"""The check's end of the answer handle.

`send` is a local Host in a notebook and a pipe to the sandbox in grading. Replies come from the
student's process, so nothing about them is taken on trust.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from autograder.checks.frames import inputs_of, pack_frames
from autograder.checks.landmarks import MOST_LANDMARKS, is_landmark
from autograder.checks.plain import Plain, is_sequence
from autograder.checks.tapes import pack_jobs, unpack_runs
from autograder.checks.verdict import AnswerFailed, NotAttempted
from dp_lib.auditing.tapes import Run, Tape

Send: TypeAlias = Callable[[dict[str, Plain]], Plain]

_GARBLED = "Your code changed how answers are read, so this one could not be checked."


@dataclass(frozen=True)
class Raised:
    """An exception in the student's code, as data."""

    kinds: tuple[str, ...]  # its class, then that class's bases
    text: str
    line: str

    def __str__(self) -> str:
        error = f"{self.kinds[0]}: {self.text}" if self.text else self.kinds[0]
        error, line = (" ".join(text.replace("`", "'").split()) for text in (error, self.line))
        return f"`{error}`" + (f" in your line `{line}`" if line else "")


class CodeRaised(AnswerFailed):
    def __init__(self, name: str, raised: Raised) -> None:
        super().__init__(f"`{name}` raised {raised}.", misconception=f"Raises {raised.kinds[0]}")
        self.raised = raised
        self.outputs: list[Plain] = []  # of the calls before this one, in the same request

    @property
    def is_exhaustion(self) -> bool:
        """It ran out of memory or stack, as a right answer may on a large input."""
        return not {"MemoryError", "RecursionError"}.isdisjoint(self.raised.kinds)


class Answers:
    def __init__(self, send: Send, seed: int) -> None:
        self._send = send
        self._seed = seed
        self._requests = count()
        self.given: dict[str, str] = {}  # each value that a Form has read, as a report shows it
        self._deeply_watched: set[str] = set()
        self._landmarks: dict[str, list[float]] = {}
        self._watchers: dict[str, Callable[[dict[str, bool]], None]] = {}

    def value(self, name: str) -> Plain:
        return self._ask("value", name)

    def landmarks(self, name: str) -> list[float]:
        """The numbers in the answer's code. They are a hint, for choosing inputs."""
        if name not in self._landmarks:
            numbers = _sized(self._ask("landmarks", name))[:MOST_LANDMARKS]
            self._landmarks[name] = [n for n in numbers if type(n) is float and is_landmark(n)]
        return self._landmarks[name]

    def call(self, name: str, arguments: Sequence[Plain]) -> Plain:
        return self._ask("call", name, arguments=list(arguments), times=None, patience=None)

    def call_each(
        self, name: str, calls: Sequence[Sequence[Plain]], patience: float | None = None
    ) -> list[Plain]:
        """The output of each call, in one request. The first to raise ends them with CodeRaised.

        They also end, with fewer outputs, once they have taken `patience` CPU seconds.
        """
        outputs = self._ask("each", name, calls=list(map(list, calls)), patience=patience)
        return list(_sized(outputs, None if patience else len(calls))[: len(calls)])

    def sample(
        self, name: str, arguments: Sequence[Plain], times: int, patience: float | None = None
    ) -> Plain:
        """The outputs of `times` calls: an array if they are numbers or arrays, else a list.

        They end, with fewer outputs, once they have taken `patience` CPU seconds.
        """
        outputs = self._ask("call", name, arguments=list(arguments), times=times, patience=patience)
        return _sized(outputs, None if patience and len(_sized(outputs)) else times)[:times]

    def play(
        self, name: str, jobs: Sequence[tuple[Sequence[Plain], Tape]], patience: float | None = None
    ) -> list[Run]:
        """One call for each (arguments, tape), all in one request. One that raises gives None.

        They end, with fewer runs, once they have taken `patience` CPU seconds.
        """
        if not jobs:
            return []
        runs = unpack_runs(self._ask("play", name, **pack_jobs(jobs), patience=patience))
        return list(_sized(runs, None if patience else len(jobs))[: len(jobs)])

    def sets_a_seed(self, name: str, arguments: Sequence[Plain]) -> bool:
        """Whether this call gives a seed to one of PyTorch's generators."""
        return self._ask("seeds", name, arguments=list(arguments)) is not False

    def watch_library(
        self, name: str, watcher: Callable[[dict[str, bool]], None], *, deep: bool
    ) -> None:
        """After each later request on this answer, tell `watcher` which `dp_lib` functions ran.

        It gets each as `module:name`, with True if the answer called it, and not the library.
        Only a `deep` watch tells of the latter, and makes the library work each result out again.
        """
        self._deeply_watched |= {name} if deep else set()
        self._watchers[name] = watcher

    def drive(
        self,
        name: str,
        arguments: Sequence[Plain],
        steps: Sequence[Sequence[Plain]],
        *,
        any_result: bool = False,
    ) -> list[Plain | Raised]:
        """Make one object, then take each step `(method or attribute, *arguments)` on it.

        With `any_result`, a result that is not plain data comes back as a description of it.
        """
        replies = self._ask("drive", name, arguments=list(arguments), steps=list(steps))
        return [_open(name, reply, any_result) for reply in _sized(replies, len(steps))]

    def _ask(self, op: str, name: str, **request: Plain) -> Plain:
        # Hashed, so that the seeds the student sees say nothing of the hidden inputs.
        digest = hashlib.sha256(f"{self._seed}/{next(self._requests)}".encode()).digest()
        seed = int.from_bytes(digest[:7])
        request |= {"op": op, "name": name, "seed": seed, "watch": name in self._watchers}
        request["afresh"] = name in self._deeply_watched
        reply = self._send(request | pack_frames(inputs_of(request)))
        match reply:
            case {"library": dict(entered)} if name in self._watchers:
                self._watchers[name]({str(f): direct is True for f, direct in entered.items()})
        result = _open(name, reply)
        if isinstance(result, Raised):
            failure = CodeRaised(name, result)
            if isinstance(outputs := reply.get("outputs"), list):
                failure.outputs = outputs[: max(len(request.get("calls", ())) - 1, 0)]
            raise failure
        return result


def _open(name: str, reply: Plain, any_result: bool = False) -> Plain | Raised:
    match reply:
        case {"value": value}:
            return value
        case {"blank": _}:
            raise NotAttempted
        case {"uncallable": _}:
            raise AnswerFailed(f"`{name}` should be something to call. Keep its `def` or `class`.")
        case {"unreadable": str(what)}:
            what = re.sub(r"[^\w ,]", "", what)[:100]
            if any_result:
                return what
            raise AnswerFailed(
                f"`{name}` gives {what}. A check reads numbers, text, lists, dicts and "
                "arrays: give the form that the prompt asks for."
            )
        case {"raised": [kind, *bases], "text": str(text), "line": str(line)}:
            return Raised(
                tuple(re.sub(r"\W", "", str(k))[:80] for k in (kind, *bases)),
                text[:300],
                line[:300],
            )
    raise AnswerFailed(_GARBLED)


def _sized(items: Plain, size: int | None = None) -> Plain:
    if not is_sequence(items) or getattr(items, "ndim", 1) == 0 or size not in (None, len(items)):
        raise AnswerFailed(_GARBLED)
    return items
