import io
import pickle
import struct
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.sandbox import wire
from dp_lib.auditing.tapes import Run

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
dtypes = st.sampled_from(["?", "i8", ">f4", "U3", [("age", "i8"), ("name", "U4"), ("xy", "f8", 2)]])
tables = arrays.arrays(
    dtypes.map(np.dtype), arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
)
plain = st.recursive(
    scalars | tables | st.sets(st.integers(0, 7)),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers() | st.sampled_from(["array", "set"]), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(plain)
def test_plain_data_arrives_as_it_was_sent(value):
    assert repr(wire.read(io.BytesIO(wire.encode(value)))) == repr(value)
    assert repr(wire.read_request(io.BytesIO(wire.encode_request(value)))) == repr(value)


def test_a_request_holds_nothing_but_plain_data():
    special = [np.float32(0.5), np.True_, np.str_("a"), Counter("aa"), Run(1), np.eye(2).T[0]]
    arrived = wire.read_request(io.BytesIO(wire.encode_request(special)))
    assert repr(arrived) == repr([0.5, True, "a", {"a": 2}, (1, (), False), np.array([1.0, 0])])
    for other in (print, np.array([None]), range(3), Counter):
        with pytest.raises(TypeError, match="not plain data"):
            wire.encode_request([other])


@pytest.mark.parametrize(
    "text",
    [
        b'{"array":["|O",[1]]}',
        b'{"array":[[{"tuple":["x","|O"]}],[1]]}',
        b'{"array":["<f8",[99999999]]}',
        b'{"array":["<f8",[-1]]}',
        b'{"eval":"1"}',
        b"[" * 100_000,
        pickle.dumps(print),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_anything_else_is_refused(text):
    with pytest.raises(wire.WireError):
        wire.read(io.BytesIO(struct.pack("<QQ", len(text), 8) + text + bytes(8)))
