"""Watches a student's processes from outside, and stops them at a limit."""

import errno
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import psutil

from autograder.sandbox import processes
from autograder.sandbox.backend import ENDED
from autograder.sandbox.gate import Gate
from autograder.sandbox.inside.witness import KILLS, NETWORK, lost_process
from autograder.sandbox.limits import MB, Limits
from autograder.sandbox.scratch import room_left

POLL_SECONDS = 0.1
GRACE_SECONDS = 0.5
# The last resort, for a process that neither computes nor sleeps.
WALL_TIME_FACTOR = 50
_CLONE_THREAD = 0x10000
# About the most that one process can write in a second, even to memory.
_FASTEST_WRITING = 4_000 * MB


class Watchdog:
    """The `Control` of local processes. It charges them to compute or sleep, but not to wait."""

    def __init__(
        self,
        pid: int,
        wait: Callable[[], int],
        gate: Gate | None,
        scratch: Path,
        given: int,
        limits: Limits,
    ) -> None:
        """`given` is the size of the files that `scratch` starts with."""
        self._main, self._wait, self._gate = pid, wait, gate
        self._scratch = scratch
        self._disk = given + limits.disk_mb * MB
        self._full_at_earliest = 0.0
        self._limits = limits
        self._alone = gate is not None  # Without a gate, a fork would go unseen.
        self._mapped_at_start = psutil.Process(pid).memory_info().vms
        self._gauge = processes.Gauge(pid) if gate else None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._allowed = self._deadline = self._give_up_at = float("inf")
        self._interrupted = False
        self.seconds = 0.0
        self.waiting_for: object = None
        self.breach: str | None = None
        self.obstacle = ""
        self.killed = self._was_full = False
        self._own_signals: set[tuple[int, int]] = set()
        """Each process and signal that the notebook or this watchdog has accounted for."""
        self._ended: set[int] = set()
        if gate:
            gate.decide = self._decide
        threading.Thread(target=self._watch, daemon=True).start()

    def allow(self, seconds: float) -> None:
        with self._lock:
            self._allowed, self._deadline = seconds, self.seconds + seconds
            self._give_up_at = time.monotonic() + WALL_TIME_FACTOR * seconds
            self._interrupted = self._was_full = False
            if not self.killed:
                self.breach = None

    def settle(self, workers: Collection[int]) -> None:
        """No later cell should take the blame for what this request left behind."""
        with self._lock:
            if self._is_plainly_within_limits():
                return
            found = self._look()
            self._note_losses(found)
            for pid, usage in found.items():
                if pid != self._main and (self.breach or pid not in workers):
                    # On a busy machine, one that was ended earlier may not have gone yet.
                    is_over = usage.is_zombie or pid in self._ended
                    if not (is_over or self.breach or self._was_full):
                        self.obstacle = "left a process running, which the sandbox ends"
                    self._end(pid)
            self._enforce_limits(found if len(found) == 1 else self._look())
            self._enforce_disk_limit(found)

    def _is_plainly_within_limits(self) -> bool:
        """Most requests are too short to have filled the disk, and a full look takes longer."""
        if not (self._gate and self._gauge and self._alone) or self._gate.failure:
            return False
        mapped, resident = self._gauge.read()
        fits = 0 < max(resident, mapped - self._mapped_at_start) <= self._limits.memory_mb * MB
        return fits and time.monotonic() < self._full_at_earliest

    def wait(self) -> None:
        number = -self._wait()
        is_unexplained = (self._main, number) not in self._own_signals
        if self.breach in (None, ENDED) and is_unexplained and number in KILLS:
            self.obstacle = f"was ended from outside by {KILLS[number]}, as when memory runs short"

    def interrupt(self) -> None:
        with suppress(OSError):
            os.killpg(self._main, signal.SIGINT)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        self.kill()
        if self._gate and self._gauge:
            self._gate.close()
            self._gauge.close()

    def _watch(self) -> None:
        cpu, then, request = 0.0, time.monotonic(), None
        while not self._closed.wait(POLL_SECONDS):
            with self._lock:
                if self._closed.is_set():
                    break
                now, found = time.monotonic(), self._look()
                self._enforce_limits(found)
                self._enforce_disk_limit(found)
                used = sum(usage.cpu_seconds for usage in found.values())
                runnable = self._is_kept_waiting(found)
                # Sleep counts only if one request was open throughout: else it waited for us.
                stalled = request is not None and request is self.waiting_for and not runnable
                # A long gap means that the grader itself was paused, as by Ctrl+Z.
                asleep = min(now - then, GRACE_SECONDS) * stalled
                self.seconds += used - cpu if used > cpu else asleep
                cpu, then, request = used, now, self.waiting_for
                if request is not None and (
                    self.seconds > self._deadline or now > self._give_up_at
                ):
                    self._note_losses(found)
                    self._time_is_up(now)

    def _is_kept_waiting(self, pids: Iterable[int]) -> bool:
        """Whether any thread waits for a core, the disk or the gate.

        Only Linux tells. Elsewhere, a process that made no progress counts as asleep.
        """
        states = {state for pid in pids for state in processes.thread_states(pid)}
        return bool(states & {"R", "D"} or (self._gate and self._gate.is_holding(states)))

    def _decide(self, call: str, arguments: list[int]) -> int:
        """The errno with which a call fails, or 0 to let it through."""
        with self._lock:
            if call in ("fork", "vfork", "clone"):
                self._alone &= call == "clone" and bool(arguments[0] & _CLONE_THREAD)
                tasks = sum(usage.threads for usage in self._look().values())
                full = self.waiting_for is None or tasks >= self._limits.processes
                self._was_full |= full
                return errno.EAGAIN if full else 0
            if call in ("kill", "tgkill") and arguments[0] > 0:
                try:
                    group = os.getpgid(arguments[0])
                except ProcessLookupError:
                    return errno.ESRCH
                if group == self._main:
                    self._own_signals.add((arguments[0], arguments[1 if call == "kill" else 2]))
                    return 0
            if call != "socket":
                self.obstacle = f"made the system call {call}, which the sandbox refuses"
            elif arguments[0] == socket.AF_INET:  # Libraries try the other families unasked.
                self.obstacle = NETWORK
            return errno.EPERM

    def _look(self) -> dict[int, processes.Usage]:
        pids = [self._main] if self._alone else [self._main, *processes.others_with(self._main)]
        return {pid: usage for pid in pids if (usage := processes.usage(pid))}

    def _note_losses(self, found: dict[int, processes.Usage]) -> None:
        """A killed process stays a zombie until the notebook reaps it, which the witness sees."""
        fatal_signal = self._gate.fatal_signal if self._gate else processes.fatal_signal
        for pid, usage in found.items():
            if usage.is_zombie and pid != self._main:
                number = fatal_signal(pid)
                if number in KILLS and (pid, number) not in self._own_signals:
                    self._own_signals.add((pid, number))
                    self.obstacle = lost_process(KILLS[number])

    def _enforce_limits(self, found: dict[int, processes.Usage]) -> None:
        """Those on memory and processes."""
        gate, limits, main = self._gate, self._limits, found.get(self._main)
        if gate and gate.failure:
            self.obstacle, gate.failure = gate.failure, ""
        if not main or main.is_zombie:
            if not self.killed:
                self._stop(ENDED)  # Its children may hold the pipe open.
            return
        memory = max(main.resident, main.mapped - self._mapped_at_start if gate else 0)
        for pid in found.keys() - {self._main}:
            with self._as_owner():
                memory += processes.added_memory(pid, found[pid], main)
        if not gate and len(found) > limits.processes:
            self._stop(f"started more than {limits.processes} processes")
        elif memory > limits.memory_mb * MB:
            self._stop(f"used more than {limits.memory_mb:g} MB of memory")

    def _enforce_disk_limit(self, pids: Iterable[int]) -> None:
        if self.killed:
            return
        now = time.monotonic()
        with self._as_owner():
            unlinked = sum(map(processes.unlinked_bytes, pids))
        room = room_left(self._scratch, self._disk - unlinked)
        self._full_at_earliest = now + room / _FASTEST_WRITING
        if room < 0:
            self._stop(f"wrote more than {self._limits.disk_mb:g} MB of files")

    def _as_owner(self) -> AbstractContextManager[None]:
        return self._gate.as_owner() if self._gate else nullcontext()

    def _time_is_up(self, now: float) -> None:
        """Interrupt first, which keeps what the notebook has defined so far."""
        reason = f"ran for more than {self._allowed:g} seconds"
        if self.seconds <= self._deadline and not self._interrupted:
            self.obstacle = "was kept waiting too long by the grading machine"
        if self._interrupted or sys.platform == "win32":
            self._stop(reason)
            return
        self.breach, self._interrupted = reason, True
        self._deadline = self.seconds + GRACE_SECONDS
        self._give_up_at = now + WALL_TIME_FACTOR * GRACE_SECONDS
        self.interrupt()

    def _stop(self, reason: str) -> None:
        self.breach, self.killed = self.breach or reason, True
        self.kill()

    def _end(self, pid: int) -> None:
        self._ended.add(pid)
        self._own_signals.update((pid, number) for number in KILLS)
        with suppress(psutil.Error):
            psutil.Process(pid).kill()

    def kill(self) -> None:
        if sys.platform == "win32":
            for pid in self._look():
                self._end(pid)
        else:
            with suppress(OSError):
                os.killpg(self._main, signal.SIGKILL)
