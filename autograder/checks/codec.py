"""Plain data as JSON, in which every object names the type that it stands for.

An array's items stand in the JSON, as a handout needs, or travel beside it as bytes, as is quick
on a pipe. Handouts are stored, so the format may not change.
"""

import json
import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.checks.plain import SCALARS, Plain

_LONGEST_AXIS = 128_000_000  # An empty array takes no bytes, however long its other axes.
_CONTAINERS: dict[str, Any] = {"dict": dict, "set": set, "tuple": tuple}


def tag(value: Plain, arrays: list[bytes] | None = None) -> Any:
    """What `json.dumps` can write. Given `arrays`, it appends each array's bytes to that list."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, np.ndarray):
        layout = [_tagged_dtype(value.dtype), {"tuple": list(value.shape)}]
        if arrays is None:
            return {"array": [*layout, tag(value.ravel().tolist())]}
        arrays.append(value.tobytes())
        return {"array": layout}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return _each(value, arrays)
    if isinstance(value, dict):
        # Keys can hold no array, so the arrays' bytes are in the order in which they are read.
        return {"dict": list(zip(_each(value), _each(value.values(), arrays), strict=True))}
    if isinstance(value, tuple):
        return {"tuple": _each(value, arrays)}
    if isinstance(value, set):
        # Sorted, so that a release is the same each time that it is made.
        return {"set": tag(sorted(value, key=repr) if arrays is None else list(value))}
    return value


def _each(items: Collection[Plain], arrays: list[bytes] | None = None) -> list[Any]:
    if SCALARS.issuperset(map(type, items)):
        return list(items)
    return [item if type(item) in SCALARS else tag(item, arrays) for item in items]


@lru_cache(maxsize=64)
def _tagged_dtype(dtype: np.dtype) -> Any:
    return tag(np.lib.format.dtype_to_descr(dtype))


def loads(text: str | bytes, arrays: bytes | None = None) -> Plain:
    """The value that was tagged. Given `arrays`, no array is larger than they, or holds objects."""
    offset = 0

    def untag(tagged: dict[str, Any]) -> Plain:
        nonlocal offset
        [(kind, content)] = tagged.items()
        if kind != "array":
            return _CONTAINERS[kind](content)
        described, shape = content[0], content[1]
        dtype = (np.dtype if type(described) is str else np.lib.format.descr_to_dtype)(described)
        if arrays is None:
            return np.array(content[2], dtype).reshape(shape)
        for length in shape:
            if type(length) is not int or not 0 <= length <= _LONGEST_AXIS:
                raise ValueError("impossible shape")
        # frombuffer refuses a dtype that holds objects, and a count beyond the buffer.
        array = np.frombuffer(arrays, dtype, math.prod(shape), offset)
        offset += array.nbytes
        return array.reshape(shape).copy()

    return json.loads(text, object_hook=untag)
