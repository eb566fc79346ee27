"""A batch of calls under chosen tapes, as the plain data of one request and one reply."""

from collections.abc import Iterator, Sequence

import numpy as np

from autograder.checks.plain import Plain, is_sequence, pack
from dp_lib.auditing.tapes import Run, Tape


def pack_jobs(jobs: Sequence[tuple[Sequence[Plain], Tape]]) -> dict[str, Plain]:
    """An argument that several calls share, such as a large table, is sent once."""
    values: dict[int, tuple[int, Plain]] = {}
    calls: list[tuple[int, ...]] = []
    previous = None
    for arguments, _ in jobs:
        if arguments is not previous:
            previous = arguments
            call = tuple(values.setdefault(id(v), (len(values), v))[0] for v in arguments)
        calls.append(call)
    tapes = [tape for _, tape in jobs]
    return {
        "arguments": [value for _, value in values.values()],
        "places": calls,
        "seeds": [int(tape.seed) for tape in tapes],
        "lengths": [len(tape.opening) for tape in tapes],
        "openings": np.concatenate([tape.opening for tape in tapes]),
        "settings": {at: t[2:] for at, t in enumerate(tapes) if len(t.places)},
    }


def unpack_jobs(request: Plain) -> Iterator[tuple[tuple[int, ...], Tape]]:
    """Each call's places in `request["arguments"]`, and its tape."""
    end, openings, settings = 0, request["openings"], request["settings"]
    jobs = zip(request["places"], request["seeds"], request["lengths"], strict=True)
    for at, (call, seed, length) in enumerate(jobs):
        start, end = end, end + length
        yield call, Tape(seed, openings[start:end], *settings.get(at, ()))


def pack_runs(runs: Sequence[Run]) -> Plain:
    """Most runs draw alike, so each way of drawing is sent once."""
    ways: dict[Plain, int] = {}
    chosen = [ways.setdefault((tuple(run.calls), run.opaque), len(ways)) for run in runs]
    outputs = [run.output for run in runs]
    # One array would hide that some were `3` and others `3.0`.
    return [pack(outputs) if len(set(map(type, outputs))) == 1 else outputs, list(ways), chosen]


def unpack_runs(reply: Plain) -> list[Run] | None:
    """None if the reply is not a list of runs."""
    try:
        outputs, ways, chosen = reply
        ways = [
            ([(str(name), _count(draws)) for name, draws in calls], opaque is True)
            for calls, opaque in ways
        ]
        runs = [Run(output, *ways[way]) for output, way in zip(outputs, chosen, strict=True)]
    except (TypeError, ValueError, IndexError, OverflowError):
        return None
    return runs if is_sequence(outputs) else None


def _count(draws: Plain) -> int:
    return max(int(draws), 0)
