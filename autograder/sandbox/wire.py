"""Plain data over a pipe.

What a notebook sends is JSON, followed by the bytes of its arrays, so the grader unpickles nothing.
The grader's requests are far larger and can be trusted, so they are pickled, which is quicker.
"""

import io
import json
import pickle
import struct
from functools import lru_cache
from itertools import repeat
from typing import IO, Any

import numpy as np

from autograder.checks import codec

MAX_MESSAGE_BYTES = 128_000_000

_SIZES = struct.Struct("<QQ")
_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_BUILT_IN: tuple[Any, ...] = (bool, int, float, str, list, tuple, set, dict)
_MAKERS = {np.ndarray, np.dtype, *_BUILT_IN}
_ARRAYS = pickle.PickleBuffer(b"")  # stands for the bytes that follow
_ALIGNMENT = 16


class WireError(Exception):
    """The other side sent something that is no message."""


def encode(value: object) -> bytes:
    arrays: list[bytes] = []
    text = _JSON.encode(codec.tag(value, arrays)).encode()
    return _message(text, arrays, sum(map(len, arrays)))


def _message(text: bytes, arrays: list[Any], size: int) -> bytes:
    if len(text) + size > MAX_MESSAGE_BYTES:
        raise ValueError(f"it is larger than {MAX_MESSAGE_BYTES // 1_000_000} MB")
    return b"".join([_SIZES.pack(len(text), size), text, *arrays])


def encode_request(value: object) -> bytes:
    pickler = _RequestPickler(text := io.BytesIO())
    pickler.dump(value)
    return _message(text.getvalue(), pickler.arrays, pickler.size)


def read_request(pipe: IO[bytes]) -> Any:
    """Only for the notebook's process. Arrays arrive read-only."""
    text, arrays = [_exactly(pipe, size) for size in _SIZES.unpack(_exactly(pipe, _SIZES.size))]
    return pickle.loads(text, buffers=repeat(arrays))


class _RequestPickler(pickle.Pickler):
    """Each array becomes a view of the bytes that follow the pickle, which saves copying them."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, protocol=5, buffer_callback=lambda buffer: False)
        self.arrays: list[Any] = []
        self.size = 0

    def reducer_override(self, value: Any) -> Any:
        """Whatever is not exactly a built-in type arrives as the plain data that it stands for."""
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            start, padding = self.size, bytes(-value.nbytes % _ALIGNMENT)
            self.arrays += (np.ascontiguousarray(value), padding)
            self.size += value.nbytes + len(padding)
            return np.ndarray, (value.shape, _named(value.dtype), _ARRAYS, start)
        if isinstance(value, np.generic):
            value = value.item()
        elif isinstance(value, np.dtype) or (isinstance(value, type) and value in _MAKERS):
            return NotImplemented
        for kind in _BUILT_IN:
            if isinstance(value, kind):
                return kind, (kind(value),)
        raise TypeError(f"an object of type {type(value).__name__} is not plain data")


@lru_cache(maxsize=64)
def _named(dtype: np.dtype) -> str | np.dtype:
    return dtype if dtype.names else dtype.str


def write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(message)
    pipe.flush()


def read(pipe: IO[bytes]) -> Any:
    """The next message. Raises EOFError once the other side has gone."""
    text_size, array_size = _SIZES.unpack(_exactly(pipe, _SIZES.size))
    if text_size + array_size > MAX_MESSAGE_BYTES:
        raise WireError("message too large")
    text, arrays = _exactly(pipe, text_size), _exactly(pipe, array_size)
    try:
        return codec.loads(text.decode(), arrays)
    except Exception as error:
        raise WireError(str(error)) from error


def _exactly(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
