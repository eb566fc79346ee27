"""A notebook's process saves work from one request to the next, and none of that may show."""

import errno
import json
import sys
from contextlib import ExitStack, closing

import numpy as np
import pytest

from autograder.checks.handle import Answers
from autograder.sandbox.backend import Setup, Stopped
from autograder.sandbox.launcher import open_backend
from autograder.sandbox.limits import Limits
from dp_lib.auditing.tapes import Tape

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the sandbox")


@pytest.fixture(scope="module")
def backend():
    with closing(open_backend(Setup(True, Limits(), (), ()))) as opened:
        yield opened


@pytest.fixture
def kernel(backend):
    with ExitStack() as stack:
        yield backend.start(stack, {}, "", 0)


def shown(kernel, code):
    outputs = json.loads(kernel.call("run", code, 10_000, False)["outputs"])
    return "".join(output.get("text") or output.get("ename", "") for output in outputs)


def answers(kernel):
    return Answers(lambda request: kernel.call("ask", {"f": "f"}, request), seed=0)


def test_a_check_leaves_the_next_cell_its_generators_and_its_output(kernel):
    seed = "import random, numpy as np\nrandom.seed(1); np.random.seed(1)\nnp.random.normal()\n"
    draw = "print(random.random(), np.random.normal(), np.random.random())"
    expected = shown(kernel, seed + draw)
    shown(
        kernel, seed + "def f():\n    print('x')\n    return random.random() + np.random.normal()"
    )
    for _ in range(2):
        answers(kernel).call("f", [])
        answers(kernel).play("f", [([], Tape(0))])
    assert shown(kernel, draw) == expected != ""


def test_each_call_gets_its_own_copy_of_a_large_table(kernel):
    table = np.zeros(3000, [("name", "U3"), ("age", int)])[::2]
    shown(kernel, "def f(table):\n    table['age'] += 1\n    return int(table['age'].sum())")
    assert answers(kernel).call_each("f", [[table]] * 2) == [1500, 1500]


def test_a_cell_that_ignores_interrupts_does_not_keep_the_next_from_being_interrupted(kernel):
    shown(kernel, "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)")
    kernel.allow(0.2)
    with pytest.raises(Stopped, match="ran for more than"):
        shown(kernel, "time.sleep(30)")
    assert kernel.alive


@pytest.mark.parametrize(
    "line",
    [
        "%who_ls",
        "x = %who_ls",
        "x = \\\n  %who_ls",
        "x=!true",
        "!true",
        "/abs 1",
        ",str a",
        "; str a",
    ],
)
def test_ipythons_own_syntax_works_anywhere_in_a_cell(kernel, line):
    assert shown(kernel, f"if True:\n    y = 7 % 4\n    {line}\nprint(y)") == "3\n"


@pytest.mark.parametrize("deed", ["open({!r} + '/secret')", "open({!r} + '/left', 'w')"])
def test_the_folder_around_a_notebooks_own_is_closed_to_it(kernel, deed):
    around = shown(kernel, "import os; print(os.path.dirname(os.path.dirname(os.getcwd())))")
    assert shown(kernel, deed.format(around.strip())) in ("PermissionError", "FileNotFoundError")


def test_a_notebook_cannot_add_to_the_rules_that_later_ones_get(kernel):
    add_rule = "libc.syscall(445, -1, 1, None, 0)"  # The number is the same on every architecture.
    code = f"import ctypes\nlibc = ctypes.CDLL(None, use_errno=True)\n{add_rule}\n"
    assert shown(kernel, code + "print(ctypes.get_errno())") == f"{errno.ENOSYS}\n"
