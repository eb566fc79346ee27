"""A pandas DataFrame or Series among a key's inputs, as plain data and back.

Only the answer's process rebuilds one, so the grader never runs pandas on what a student sends.
"""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_FRAME = "<pandas>"  # starts a tuple that stands for a DataFrame or Series
_NO_FRAMES = frozenset({type(None), bool, int, float, str, np.ndarray})


def is_frame(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def describe_frame(value: Any) -> str | None:
    """What a message calls a frame, packed or not. None for any other value."""
    if is_frame(value):
        return f"a {type(value).__name__} of {len(value)} row{'' if len(value) == 1 else 's'}"
    return value[1][:50] if _is_packed(value) else None


def inputs_of(request: dict[str, Any]) -> dict[str, Any]:
    """The parts of a request that may hold a frame."""
    return {key: request[key] for key in ("arguments", "calls", "steps") if key in request}


def pack_frames(value: Any) -> Any:
    return _replace(value, is_frame, _pack) if "pandas" in sys.modules else value


def unpack_frames(value: Any) -> Any:
    return _replace(value, _is_packed, _unpack)


def _is_packed(value: Any) -> bool:
    if not isinstance(value, tuple) or len(value) != 5:
        return False
    return isinstance(value[0], str) and value[0] == _FRAME and isinstance(value[1], str)


def _replace(value: Any, wanted: Callable[[Any], bool], convert: Callable[[Any], Any]) -> Any:
    if wanted(value):
        return convert(value)
    kind = type(value)
    items = value.values() if kind is dict else value if kind in (list, tuple) else ()
    if _NO_FRAMES.issuperset(map(type, items)):
        return value
    replaced = [_replace(item, wanted, convert) for item in items]
    return kind(zip(value, replaced, strict=True) if kind is dict else replaced)


def _pack(frame: Any) -> tuple[Any, ...]:
    def axis(index: Any) -> list[Any]:
        levels = map(index.get_level_values, range(index.nlevels))
        return [(level.name, _pack_column(level)) for level in levels]

    columns = [frame] if frame.ndim == 1 else [column for _, column in frame.items()]
    name = frame.name if frame.ndim == 1 else None
    axes = list(map(axis, frame.axes))
    return _FRAME, describe_frame(frame), name, axes, list(map(_pack_column, columns))


def _unpack(packed: tuple[Any, ...]) -> Any:
    pandas = importlib.import_module("pandas")

    def axis(packed_levels: list[Any]) -> Any:
        levels = [_unpack_column(pandas, column).rename(name) for name, column in packed_levels]
        return pandas.MultiIndex.from_arrays(levels) if levels[1:] else levels[0]

    name, axes = packed[2], list(map(axis, packed[3]))
    columns = [_unpack_column(pandas, column) for column in packed[4]]
    series = [pandas.Series(column, dtype=column.dtype) for column in columns]
    if len(axes) == 1:
        return series[0].set_axis(axes[0]).rename(name)
    frame = pandas.DataFrame(dict(enumerate(series)), index=range(len(axes[0])))
    return frame.set_axis(axes[0]).set_axis(axes[1], axis=1)


def _pack_column(column: Any) -> tuple[Any, ...]:
    kind, array = str(column.dtype), column.array
    if kind == "category":
        return kind, array.codes, _pack_column(array.categories), bool(array.ordered)
    if kind.startswith("interval"):
        return "interval", _pack_column(array.left), _pack_column(array.right), array.closed
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return kind, column.to_numpy()

    def cell(value: Any, missing: bool) -> Any:
        if isinstance(value, bool | int | float | str | list | tuple | dict | np.number | np.bool_):
            return value
        if kind == "object" and not missing:
            raise TypeError(
                f"A column of dtype object holds a {type(value).__name__}, which an answer cannot "
                "be given. Convert the column to numbers, text or a pandas dtype."
            )
        return None if missing else str(value)  # pandas reads a date or period back from its text.

    return kind, list(map(cell, column.tolist(), column.isna()))


def _unpack_column(pandas: Any, packed: tuple[Any, ...]) -> Any:
    match packed:
        case "category", codes, categories, ordered:
            labels = _unpack_column(pandas, categories)
            return pandas.Index(pandas.Categorical.from_codes(codes, labels, ordered))
        case "interval", left, right, closed:
            ends = (_unpack_column(pandas, end) for end in (left, right))
            return pandas.IntervalIndex.from_arrays(*ends, closed)
    return pandas.Index(packed[1], dtype=packed[0], tupleize_cols=False)
