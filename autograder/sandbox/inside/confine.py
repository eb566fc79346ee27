"""Confines the calling process (Linux), for good: its files, its system calls and its limits."""

import ctypes
import os
import resource
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import psutil

from autograder.sandbox.limits import MB, Limits
from autograder.sandbox.visible import Visible

# The kernel's ceilings lie above the watchdog's, which can tell what was at fault.
_HEADROOM = 1.25
_CAP_DAC_READ_SEARCH = 2
_CAPABILITY_VERSION_3 = 0x20080522
_PR_SET_DUMPABLE = 4


class Confinement(ABC):
    """Worked out once in the fork server, and entered by each child."""

    def __init__(self, limits: Limits, is_traced: bool) -> None:
        # Imported here, as a system without libseccomp can still grade with --no-sandbox.
        from autograder.sandbox.inside.syscalls import Filter

        self._filter = Filter(is_traced)
        self._limits = limits

    def enter(self, root: Path, scratch: Path, user: int) -> list[int]:
        """Returns the descriptor on which watched calls wait for permission, if there is one."""
        memory = psutil.Process().memory_info().vms + self._limits.memory_mb * MB * _HEADROOM
        for kind, limit in [
            (resource.RLIMIT_AS, memory),
            (resource.RLIMIT_FSIZE, self._limits.disk_mb * MB * _HEADROOM),
            (resource.RLIMIT_NOFILE, 256),
            (resource.RLIMIT_CORE, 0),
        ]:
            ceiling = resource.getrlimit(kind)[1]
            limit = int(limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling))
            resource.setrlimit(kind, (limit, limit))
        self._shut_in(root, scratch, user)
        return self._filter.load()

    @abstractmethod
    def _shut_in(self, root: Path, scratch: Path, user: int) -> None: ...


class ByLandlock(Confinement):
    """Hundreds of rules are slow to add, so they are made once, with room for any notebook's own
    folders. Each child adds a few that narrow that room, and gets only what both sets allow.
    The system call filter keeps it from adding to the shared set.
    """

    def __init__(self, visible: Visible, limits: Limits, base: Path) -> None:
        import landlock

        landlock.landlock_abi_version()
        super().__init__(limits, is_traced=False)
        self._listable = visible.listable
        self._shared = self._rules(visible.readable, "/proc", base)
        self._branches = {_branch(Path(path), [base, Path("/proc")]) for path in visible.readable}

    def _shut_in(self, root: Path, scratch: Path, user: int) -> None:
        for rules in (self._rules(self._branches, "/proc/self", scratch), self._shared):
            rules.apply()
        # Root keeps only the right to read other users' files, where Landlock allows them.
        _keep_capabilities(1 << _CAP_DAC_READ_SEARCH)

    def _rules(self, readable: Iterable[str], processes: str, writable: Path) -> Any:
        from landlock import FSAccess, Ruleset

        read = FSAccess.READ_FILE | FSAccess.EXECUTE
        read_folder = read | FSAccess.READ_DIR
        ctypes.set_errno(0)  # The library takes any earlier error for its own.
        rules = Ruleset()
        for path in (*readable, processes):
            try:
                rules.allow(path, rules=read_folder if os.path.isdir(path) else read)  # noqa: PTH112
            except (FileNotFoundError, PermissionError):
                ctypes.set_errno(0)
        rules.allow(*self._listable, rules=FSAccess.READ_DIR)
        rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
        rules.allow(writable, rules=FSAccess.all() & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK))
        return rules


def _branch(path: Path, avoided: list[Path]) -> str:
    """The largest folder around `path` that holds none of `avoided`, or else `path`."""
    apart = (up for up in reversed(path.parents) if not any(p.is_relative_to(up) for p in avoided))
    return str(next(apart, path))


class InJail(Confinement):
    def __init__(self, visible: Visible, limits: Limits, base: Path) -> None:
        if os.getresuid() != (0, 0, 0):
            raise OSError("it is only for root")
        super().__init__(limits, is_traced=True)

    def _shut_in(self, root: Path, scratch: Path, user: int) -> None:
        try:
            os.chroot(root)
            os.chdir("/")
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
        except OSError as error:
            raise OSError(
                f"root may not change its root folder or its user here ({error.strerror})"
            ) from None
        if os.getresuid() != (user,) * 3:
            raise OSError("a change of user has no effect here")
        _keep_capabilities(0)
        # A change of user hides the process from its tracer.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)


# In the order in which they are tried.
KINDS: dict[str, Callable[[Visible, Limits, Path], Confinement]] = {
    "Landlock": ByLandlock,
    "jail": InJail,
}


def _keep_capabilities(mask: int) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[0] & mask
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
