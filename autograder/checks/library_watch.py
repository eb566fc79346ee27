"""Notes, in the student's process, which of `dp_lib`'s functions an answer runs."""

import math
import sys
from types import FrameType
from typing import Any, Self

from dp_lib.auditing import tapes

_CALLERS = ("dp_lib", "__main__", __package__)


class LibraryWatch:
    """Within `with watch():`, each `dp_lib` function that the answer calls, under whatever alias.

    A deep watch also notes those that the library calls.
    """

    def __init__(self, is_on: bool, is_deep: bool) -> None:
        self._is_on, self._is_deep = is_on, is_deep
        self._previous: Any = None
        self._calls = math.inf
        self.entered: dict[str, bool] = {}
        """Each as `module:name`, with whether the answer itself called it."""

    def __call__(self, calls: float = math.inf) -> Self:
        """The watch ends early after so many Python calls."""
        self._calls = calls
        return self

    def __enter__(self) -> None:
        # A trace function that returns None hears only of Python calls. A profiler would also hear
        # of each return and each C call, and take several times as long.
        if self._is_on:
            self._previous = sys.gettrace()
            sys.settrace(self._hear)

    def __exit__(self, *_: object) -> None:
        if self._is_on:
            sys.settrace(self._previous)

    def _hear(self, frame: FrameType, event: str, argument: object) -> None:
        self._calls -= 1
        if self._calls < 0:
            sys.settrace(None)
        module = frame.f_globals.get("__name__")
        if type(module) is not str or not module.startswith("dp_lib."):
            return
        if module.startswith(tapes.__name__):  # the check's own generator
            return
        caller = frame.f_back
        while caller and not (by := str(caller.f_globals.get("__name__"))).startswith(_CALLERS):
            caller = caller.f_back
        is_direct = not (caller and by.startswith("dp_lib"))
        # To ask for a frame's code is slow, since audit hooks hear of it.
        if (is_direct or self._is_deep) and (function := frame.f_code.co_qualname) != "<module>":
            name = f"{module}:{function}"
            self.entered[name] = is_direct or self.entered.get(name, False)


def clear_library_caches() -> None:
    for module in [module for name, module in sys.modules.items() if name.startswith("dp_lib.")]:
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()
