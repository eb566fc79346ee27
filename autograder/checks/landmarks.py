"""The numbers written in an answer's code, beside which it may start to do something else.

They only steer the search among inputs that the key allows. A mark rests on outputs alone.
"""

import dis
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

MOST_LANDMARKS = 8
SINGLE_PRECISION = 2**24
_NUMBERS: Any = (int, float, np.integer, np.floating)
_IN_ANY_FORMULA = (0.25, 0.5, 1, 2)
_LEAST, _MOST = 1e-9, 1e12  # Beyond these a number is a guard, or stands for infinity.
# Where each narrow type stops counting, the tolerance that NumPy applies unasked, and a gap that
# rounding closes.
_IMPLIED = {
    "round": _LEAST,
    "around": _LEAST,
    "isclose": 1e-8,
    "allclose": 1e-8,
    "int8": 2**7,
    "uint8": 2**8,
    "float16": 2**11,
    "int16": 2**15,
    "uint16": 2**16,
    "float32": SINGLE_PRECISION,
    "int32": 2**31,
}


def landmarks_of(answer: Any) -> list[float]:
    """Those of the answer, then of the functions and constants of the notebook that it uses."""
    found: dict[float, None] = {}
    queue, seen = [answer], {id(answer)}
    for item in queue:
        if isinstance(item, _NUMBERS) and is_landmark(abs(item)):
            found[float(abs(item))] = None
        for part in _parts(item):
            if id(part) not in seen:
                seen.add(id(part))
                queue.append(part)
    return list(found)[:MOST_LANDMARKS]


def is_landmark(size: Any) -> bool:
    return bool(_LEAST <= size <= _MOST and size not in _IN_ANY_FORMULA)


def _parts(item: Any) -> Iterator[Any]:
    if isinstance(item, FunctionType) and item.__module__ == "__main__":
        codes = list(_nested(item.__code__))
        yield from (part for code in codes for part in (*code.co_consts, *code.co_names))
        yield from [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
        for code in codes:
            named = map(item.__globals__.get, code.co_names)
            # Bytecode is slow to read, and most code names nothing in the notebook but modules.
            if not all(value is None or isinstance(value, ModuleType) for value in named):
                loads = (
                    step for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"
                )
                yield from (item.__globals__.get(step.argval) for step in loads)
    elif isinstance(item, type) and item.__module__ == "__main__":
        yield from vars(item).values()
    elif type(item) is tuple:
        yield from item[:MOST_LANDMARKS]
    elif type(item) is str:
        yield _IMPLIED.get(item)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
