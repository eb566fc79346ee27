"""Notes, in the student's process, whether an answer gives PyTorch a seed.

Outputs cannot show this: a seed taken from the clock differs in every run, and is easily guessed.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# Other modules of PyTorch seed generators of their own, from fresh randomness.
_SEEDERS = ("__main__", "torch.random")


def sets_a_seed(run: Callable[[], object]) -> bool:
    seeders: set[object] = set()

    def hear(frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and function.__name__ == "manual_seed":
            seeders.add(frame.f_globals.get("__name__"))

    previous = sys.getprofile()
    sys.setprofile(hear)
    try:
        run()
    finally:
        sys.setprofile(previous)
    return not seeders.isdisjoint(_SEEDERS)
