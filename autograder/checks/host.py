"""The student's end of the answer handle: it holds the answers and serves requests on them."""

import contextlib
import io
import linecache
import math
import random
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from autograder.checks.frames import inputs_of, is_frame, unpack_frames
from autograder.checks.landmarks import landmarks_of
from autograder.checks.library_watch import LibraryWatch, clear_library_caches
from autograder.checks.plain import SCALARS, NotPlain, Plain, pack, to_plain
from autograder.checks.seed_watch import sets_a_seed
from autograder.checks.tapes import pack_runs, unpack_jobs
from dp_lib.auditing import tapes

RNG = "<rng>"  # an argument that arrives as a seeded Generator
_Rng = Callable[[], np.random.Generator]  # Most answers take none, so it is made on first use.
# Watching doubles the time of a long call. So a batch's first call is watched to its end, and each
# of the others until it has made this many Python calls.
_WATCHED_CALLS = 1000
_FEW_ROWS = 500


class Host:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def serve(self, request: dict[str, Plain]) -> dict[str, Plain]:
        """Answer one request. Whatever the student's code raises comes back as data."""
        with leaving_no_trace():
            return self.reply(request)

    def reply(self, request: dict[str, Plain]) -> dict[str, Plain]:
        """As `serve`, for a caller that is `leaving_no_trace` around a whole run of requests."""
        answer, op = self._values.get(request["name"], ...), request["op"]
        if answer is ...:
            return {"blank": True}
        if op == "value":
            return _attempt(to_plain, answer)
        if not callable(answer):
            return {"uncallable": True}
        if op == "landmarks":
            return _attempt(landmarks_of, answer)
        is_deep = bool(request.get("afresh"))
        if is_deep:
            clear_library_caches()
        watch = LibraryWatch(bool(request.get("watch")), is_deep)
        outputs: list[Plain] = []
        operations: dict[str, Callable[..., Plain]] = {
            "call": _call,
            "each": partial(_each, outputs),
            "drive": _drive,
            "play": _play,
            "seeds": _seeds,
        }
        rng = None if op == "play" else _seeded(request["seed"])  # A tape brings its own seed.
        operation, inputs = operations[op], inputs_of(request)
        reply = _attempt(lambda: operation(answer, request | unpack_frames(inputs), rng, watch))
        if outputs and "raised" in reply:
            reply["outputs"] = outputs
        return reply | {"library": watch.entered} if watch.entered else reply


def _call(function: Callable[..., Any], request: Plain, rng: _Rng, watch: LibraryWatch) -> Plain:
    arguments = _with_rng(request["arguments"], rng)
    # Watching is slow, so of many calls on one input only the first is watched.
    with watch():
        outputs = [_finished(function(*map(_fresh, arguments)))]
        if request["times"] is None:
            return to_plain(outputs[0])
    runs: Iterable[int] = range(request["times"] - 1)
    if request["patience"]:
        out_of_time = _timer(request)
        runs = takewhile(lambda _: not out_of_time(), runs)
    if any(isinstance(a, np.ndarray | list | dict | set) or is_frame(a) for a in arguments):
        outputs += [function(*map(_fresh, arguments)) for _ in runs]
    else:
        outputs += [function(*arguments) for _ in runs]
    return pack(outputs)


def _each(
    outputs: list[Plain],
    function: Callable[..., Any],
    request: Plain,
    rng: _Rng,
    watch: LibraryWatch,
) -> Plain:
    """Fills `outputs` as it goes, so that those before an error are not lost."""
    out_of_time = _timer(request)
    for arguments in request["calls"]:
        if outputs and out_of_time():
            break
        arguments = [_fresh(argument) for argument in _with_rng(arguments, rng)]
        with watch(_WATCHED_CALLS if outputs else math.inf):
            outputs.append(to_plain(_finished(function(*arguments))))
    return outputs


def _play(function: Callable[..., Any], request: Plain, _: _Rng, watch: LibraryWatch) -> Plain:
    """A call that raises has no output: an extreme draw may overflow in a right answer."""
    values, out_of_time = request["arguments"], _timer(request)
    rng_places = {at for at, value in enumerate(values) if type(value) is str and value == RNG}
    watched: set[tuple[int, ...]] = set()

    def call(places: tuple[int, ...], rng: np.random.Generator) -> Plain:
        arguments = [rng if at in rng_places else _fresh(values[at]) for at in places]
        try:
            if places in watched:
                return to_plain(function(*arguments))
            watched.add(places)
            with watch():
                return to_plain(function(*arguments))
        except (Exception, SystemExit):
            return None

    with tapes.deck() as deck:
        jobs = takewhile(lambda _: not out_of_time(), unpack_jobs(request))
        return pack_runs([deck.play(partial(call, at), tape) for at, tape in jobs])


def _seeds(function: Callable[..., Any], request: Plain, rng: _Rng, _: LibraryWatch) -> bool:
    return sets_a_seed(partial(function, *map(_fresh, _with_rng(request["arguments"], rng))))


def _timer(request: Plain) -> Callable[[], bool]:
    """Says if the request's `patience` is used up. In CPU time, which a busy machine leaves be."""
    if not request["patience"]:
        return lambda: False
    end = time.thread_time() + request["patience"]
    return lambda: time.thread_time() > end


def _drive(factory: Callable[..., Any], request: Plain, rng: _Rng, watch: LibraryWatch) -> Plain:
    def take(member: str, *arguments: Plain) -> Plain:
        if member == request["name"]:  # Another object, which must leave this one as it was.
            factory(*arguments)
            return None
        found = getattr(instance, member)
        return to_plain(found(*map(_fresh, arguments)) if callable(found) else found)

    with watch():
        instance = factory(*map(_fresh, _with_rng(request["arguments"], rng)))
        return [_attempt(take, *_with_rng(step, rng)) for step in request["steps"]]


def _with_rng(arguments: Sequence[Plain], rng: _Rng) -> list[Any]:
    return [rng() if type(item) is str and item == RNG else item for item in arguments]


def _fresh(argument: Any) -> Any:
    """A copy, so that an answer that works in place cannot change its next input."""
    if type(argument) in SCALARS:
        return argument
    if isinstance(argument, np.ndarray):
        if argument.size > _FEW_ROWS and argument.dtype.names and not argument.dtype.hasobject:
            # NumPy would copy a table field by field, which takes five times as long.
            return argument.view(f"V{argument.itemsize}").copy().view(argument.dtype)
        return argument.copy()
    if isinstance(argument, (list, tuple)):
        is_flat = SCALARS.issuperset(map(type, argument))
        return type(argument)(argument if is_flat else map(_fresh, argument))
    if isinstance(argument, dict):
        if SCALARS.issuperset(map(type, argument.values())):
            return dict(argument)
        return {key: _fresh(item) for key, item in argument.items()}
    return argument.copy() if isinstance(argument, set) or is_frame(argument) else argument


def _finished(output: Any) -> Any:
    if output is ...:
        raise NotImplementedError
    return output


def _attempt(action: Callable[..., Plain], *arguments: Any) -> dict[str, Plain]:
    try:
        return {"value": action(*arguments)}
    except NotImplementedError:
        return {"blank": True}
    except NotPlain as error:
        return {"unreadable": str(error)}
    except (Exception, SystemExit) as error:
        return {
            "raised": [kind.__name__ for kind in type(error).__mro__],
            "text": str(error)[:300],
            "line": _students_line(error),
        }


def _students_line(error: BaseException) -> str:
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "__main__"
    ]
    return lines[-1][:300] if lines else ""


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Answers print nothing within it, and the global generators are put back after it.

    nbgrader scores any stderr as failure, and a print would repeat thousands of times.
    """
    sink: Any = _Sink()
    with (
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(sink),
        warnings.catch_warnings(action="ignore"),
        tapes.globals_restored(),
        contextlib.ExitStack() as undo,
    ):
        if generator := _torch_generator():
            undo.callback(generator.set_state, generator.get_state())
        yield


def _seeded(seed: int) -> _Rng:
    """Seeds the global generators too, so that a regrade repeats."""
    np.random.seed(seed % 2**32)
    random.seed(seed + 1)
    if generator := _torch_generator():
        generator.manual_seed(seed + 2)
    made: list[np.random.Generator] = []

    def rng() -> np.random.Generator:
        if not made:
            made.append(np.random.default_rng(seed))
        return made[0]

    return rng


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)
