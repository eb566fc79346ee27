"""The fork server (Linux): a fresh interpreter, with no keys, that forks once per notebook."""

import gc
import json
import os
import pkgutil
import signal
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import dp_lib
from autograder import extras
from autograder.sandbox.inside import kernel
from autograder.sandbox.inside.confine import KINDS, Confinement
from autograder.sandbox.inside.pools import allow_pools
from autograder.sandbox.inside.shell import Shell
from autograder.sandbox.limits import Limits
from autograder.sandbox.scratch import remove_tree
from autograder.sandbox.visible import Visible, find_visible

_WARM_UP = """
import matplotlib.pyplot as plt
plt.plot([0, 1], label="$x$"); plt.legend(); plt.show()
from dp_lib import datasets
datasets.load_health(); datasets.load_digits()
%reset -f
"""


def main(control: socket.socket, base: Path) -> None:
    with control.makefile("rb") as lines:
        setup = json.loads(lines.readline())
    visible, kinds, problems = Visible([], [], []), {}, {}
    if setup["sandbox"]:
        # Beside `base` lie the folders of the notebooks that other servers run.
        visible = find_visible([*map(Path, setup["hidden"]), base.parent])
        for name, kind in KINDS.items():
            try:
                kinds[name] = kind(visible, Limits(**setup["limits"]), base)
            except Exception as error:
                problems[name] = str(error)
    control.sendall(_line([visible, list(kinds), problems]))
    if setup["sandbox"]:
        if not kinds:
            return
        allow_pools()
    gc.disable()  # Importing makes many objects, and little garbage.
    library = [module.name for module in pkgutil.walk_packages(dp_lib.__path__, "dp_lib.")]
    # Few notebooks need an extra, and every fork would carry it. Those few import it themselves.
    modules = ["scipy.stats", *library, *setup["modules"]]
    shell = kernel.prepare(module for module in modules if not extras.is_optional(module))
    shell.run(_WARM_UP, 0, is_test=False)
    gc.freeze()  # Or each child's first collection would copy every page.
    gc.enable()

    child = 0
    try:
        while True:
            order, descriptors, _, _ = socket.recv_fds(control, 4096, 1)
            if not order:
                return
            if not descriptors:  # The grader asks how the last child ended.
                end = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
                assert end
                status = end.si_status if end.si_code == os.CLD_EXITED else -end.si_status
                control.sendall(str(status).encode())
                continue
            # Reaped only now, so that its id was not reused while the grader might signal it.
            if child:
                os.waitpid(child, 0)
            with socket.socket(fileno=descriptors[0]) as channel:
                if (child := os.fork()) == 0:
                    control.close()
                    _be_kernel(shell, channel, kinds)
    finally:
        if child:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _be_kernel(shell: Shell, channel: socket.socket, kinds: Mapping[str, Confinement]) -> NoReturn:
    try:
        os.setsid()
        channel.set_inheritable(False)
        kernel.silence_standard_streams()
        requests = channel.makefile("rb")
        channel.sendall(_line(os.getpid()))
        kind, root, scratch, user = json.loads(requests.readline())
        try:
            listeners = kinds[kind].enter(Path(root), Path(scratch), user) if kind else []
        except Exception as error:
            channel.sendall(_line(str(error)))
            raise
        socket.send_fds(channel, [_line(None)], listeners)
        for listener in listeners:
            os.close(listener)
        kernel.serve(shell, requests, channel.makefile("wb"))
    finally:
        os._exit(0)


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


if __name__ == "__main__":
    try:
        with suppress(ConnectionError):
            main(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
    finally:
        # The grader may have been killed, and then nobody else would.
        remove_tree(Path(sys.argv[2]))
    os._exit(0)
