"""The student's process: runs cells and hands over answers, as the grader asks.

Run as a module, it serves one notebook on its standard input and output, with no isolation.
"""

import importlib
import inspect
import multiprocessing
import os
import pkgutil
import random
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import IO, Any

import numpy as np

import autograder
from autograder.checks.host import Host, leaving_no_trace
from autograder.sandbox import wire
from autograder.sandbox.inside.probe import find_flaw
from autograder.sandbox.inside.shell import Shell
from autograder.sandbox.inside.witness import Witness

# No student's file stands in for these: the checker's own, and what Jupyter too has loaded first.
_RESERVED = {name.partition(".")[0] for name in sys.modules} | {"dp_lib"}


def prepare(modules: Iterable[str] = ()) -> Shell:
    """Do the work that is the same for every notebook."""
    for name in autograder.__all__:
        setattr(autograder, name, lambda *args, **kwargs: None)
    shell = Shell.create()
    shell.enable_matplotlib()
    for module in modules:
        # Only a head start: a module that cannot be imported fails again in the notebook.
        with suppress(Exception):
            importlib.import_module(module)
    return shell


class _Answers(Mapping[str, object]):
    """The expressions in a `check` call, evaluated in the notebook."""

    def __init__(self, expressions: dict[str, str], namespace: dict[str, Any]) -> None:
        self._expressions = expressions
        self._namespace = namespace

    def __getitem__(self, name: str) -> object:
        try:
            return eval(_compiled(self._expressions[name]), self._namespace)
        except (NameError, NotImplementedError):
            return ...

    def __iter__(self) -> Iterator[str]:
        return iter(self._expressions)

    def __len__(self) -> int:
        return len(self._expressions)


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<string>", "eval")


class _Kernel:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._witness: Witness | None = None
        self._asking: ExitStack | None = None
        """Open from a check's first request until the next cell."""

    probe = staticmethod(find_flaw)

    def start(self, scratch: str, folder: str, seed: int, sandboxed: bool, room: float) -> None:
        """`folder` is where the notebook lies, within the scratch folder's work/."""
        root = Path(scratch).resolve()
        os.chdir(root / "work" / folder)
        for name in ("home", "temporary"):
            (root / name).mkdir()
        tempfile.tempdir = str(root / "temporary")
        os.environ.update(HOME=str(root / "home"), TMPDIR=tempfile.tempdir)
        _import_first_from(str(Path.cwd()))
        self._witness = Witness(root, root / "work", sandboxed, room)
        self._witness.install()
        self._shell.on_failed_command = self._witness.note
        # Every fork would otherwise draw the same noise, and a regrade different noise.
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        vars(np.random.bit_generator)["randbits"] = random.Random(seed + 1).getrandbits
        self._shell.capture()

    def run(self, source: str, characters: int, is_test: bool) -> dict[str, Any]:
        if self._asking:
            self._asking.close()
            self._asking = None
        return self._shell.run(source, characters, is_test)

    def ask(self, expressions: dict[str, str], request: Any) -> Any:
        if not self._asking:
            self._asking = ExitStack()
            self._asking.enter_context(leaving_no_trace())
        return Host(_Answers(expressions, self._shell.user_ns)).reply(request)

    def fixed_names(self) -> tuple[list[str], list[str]]:
        """The names of what was imported, and of what no use can change."""
        imported, unchangeable = [], []
        for name, value in self._shell.user_ns.items():
            is_code = inspect.isroutine(value) or inspect.isclass(value)
            if inspect.ismodule(value) or (
                is_code and inspect.getmodule(value) is not self._shell.user_module
            ):
                imported.append(name)
            elif is_code or isinstance(value, int | float | str):
                unchangeable.append(name)
        return imported, unchangeable

    def report(self) -> tuple[object, ...]:
        met = self._witness.report() if self._witness else ("", False)
        return *met, [child.pid for child in multiprocessing.active_children()]


def _import_first_from(folder: str) -> None:
    """The student's modules also win over those that were loaded only to save time."""
    sys.path.insert(0, folder)
    own = {module.name for module in pkgutil.iter_modules([folder])} - _RESERVED
    for name in [name for name in sys.modules if name.partition(".")[0] in own] if own else ():
        del sys.modules[name]


def serve(shell: Shell, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer each request with True and its result, or False and what went wrong, and a report."""
    kernel, own_pid, is_busy = _Kernel(shell), os.getpid(), False

    def interrupt(*_: object) -> None:
        if is_busy:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    with suppress(EOFError):
        while True:
            method, *arguments = wire.read_request(requests)
            try:
                is_busy = True
                reply = wire.encode([True, getattr(kernel, method)(*arguments), *kernel.report()])
                is_busy = False
            except BaseException as error:
                is_busy, problem = False, f"{type(error).__name__}: {error}"[:500]
                reply = wire.encode([False, problem, *kernel.report()])
            if os.getpid() != own_pid:
                os._exit(0)  # The notebook forked, and only one process may reply.
            if method != "ask":  # Any cell may have set a handler of its own.
                signal.signal(signal.SIGINT, interrupt)
            wire.write(replies, reply)


def silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)


if __name__ == "__main__":
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence_standard_streams()
    wire.write(pipes[1], wire.encode(os.getpid()))
    serve(prepare(), *pipes)
