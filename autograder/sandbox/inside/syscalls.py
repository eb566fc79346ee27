"""The system calls that a notebook may make. Every other one fails, new ones included."""

import ctypes
import errno
import fcntl
import os
import socket
import tempfile
import termios
from functools import cache

import pyseccomp as seccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

# Harmless, or kept in bounds by Landlock or the jail, and by the resource limits.
_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate fadvise64 creat umask
    stat fstat lstat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 link linkat symlink symlinkat
    mmap munmap mremap mprotect madvise msync mincore brk mbind get_mempolicy membarrier
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall alarm setitimer getitimer timer_create timer_settime timer_delete pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getcpu
    execve exit exit_group wait4 waitid getpid getppid gettid getpgrp getuid geteuid getgid getegid
    getresuid getresgid getgroups getrlimit getrusage getpriority getrandom uname sysinfo
"""
# Landlock does not cover these. They succeed and do nothing, so that copying a file still works.
_IGNORED = "chmod fchmod fchmodat chown fchown fchownat lchown utime utimes utimensat flock"
_REFUSED = "connect bind"
# The watchdog decides these, or notes that they were refused.
_WATCHED = "fork vfork kill tgkill setsid setpgid socket"
_NO_ATTRIBUTES = "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr"

_IOCTLS = (termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD),
    *(fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)
# Flags of clone: new namespaces, another parent, and escape from a tracer.
_FORBIDDEN_CLONES = 0x7E020000 | 0x8000 | 0x800000
_AT_EMPTY_PATH = 0x1000
_PR_SET_NO_NEW_PRIVS, _PR_SET_SECCOMP, _MODE_FILTER = 38, 22, 2
_SET_MODE_FILTER, _FLAG_NEW_LISTENER = 1, 8
_INSTRUCTION_BYTES = 8

# The calls for which a jail must hold a path, and the argument that names it.
PATH_ARGUMENT = {
    **dict.fromkeys(["open", "creat", "stat", "lstat", "statfs", "access", "readlink"], 0),
    **dict.fromkeys(["chdir", "execve", "mkdir", "rmdir", "unlink", "rename", "link"], 0),
    **dict.fromkeys(["openat", "newfstatat", "statx", "faccessat", "faccessat2"], 1),
    **dict.fromkeys(["readlinkat", "mkdirat", "unlinkat", "renameat", "renameat2", "linkat"], 1),
}
LIBC = ctypes.CDLL(None, use_errno=True)


@cache
def name_of(number: int) -> str:
    return str(seccomp.resolve_syscall(seccomp.Arch.NATIVE, number).decode())


@cache
def number_of(name: str) -> int:
    """Negative where this architecture, or this libseccomp, has no such call."""
    return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))


class _Program(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filter:
    def __init__(self, is_traced: bool) -> None:
        """Watched calls wait for a tracer if there is one, and else for a listener."""
        self._is_traced = is_traced
        self._rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))
        watch = seccomp.TRACE(0) if is_traced else seccomp.NOTIFY
        use_path = watch if is_traced else ALLOW
        for name in _ALLOWED.split():
            self._add(use_path if name in PATH_ARGUMENT else ALLOW, name)
        # With this flag it is the C library's fstat, which names no path.
        self._add(ALLOW, "newfstatat", Arg(3, MASKED_EQ, _AT_EMPTY_PATH, _AT_EMPTY_PATH))
        self._add(use_path, "newfstatat", Arg(3, MASKED_EQ, _AT_EMPTY_PATH, 0))
        self._add(ERRNO(0), _IGNORED)
        self._add(ERRNO(errno.EPERM), _REFUSED)
        self._add(watch, _WATCHED)
        self._add(watch, "clone", Arg(0, MASKED_EQ, _FORBIDDEN_CLONES, 0))
        self._add(ERRNO(errno.ENOTSUP), _NO_ATTRIBUTES)
        for request in _IOCTLS:
            self._add(ALLOW, "ioctl", Arg(1, EQ, request))
        for command in _FCNTLS:
            self._add(ALLOW, "fcntl", Arg(1, EQ, command))
        self._add(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
        # A datagram pair could still send to any named socket.
        self._add(ALLOW, "socketpair", Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
        # Before Linux 6.2, Landlock lets a file opened for reading be truncated.
        for name, flags in (("open", 1), ("openat", 2)):
            self._add(use_path, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                mask = os.O_TRUNC | os.O_ACCMODE
                self._add(use_path, name, Arg(flags, MASKED_EQ, mask, os.O_TRUNC | mode))
        # libseccomp's own `load` would compile the rules again for each notebook.
        with tempfile.TemporaryFile(buffering=0) as file:
            self._rules.export_bpf(file)
            file.seek(0)
            code = file.read()
        self._program = _Program(len(code) // _INSTRUCTION_BYTES, code)
        self._call = number_of("seccomp")

    def load(self) -> list[int]:
        """Apply the filter. Returns the listener's descriptor, if there is to be one.

        RLIMIT_NPROC would not do: it spares root, and counts all of a user's other processes.
        """
        program = ctypes.byref(self._program)
        result = LIBC.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) or (
            LIBC.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_MODE_FILTER), program)
            if self._is_traced
            else LIBC.syscall(self._call, _SET_MODE_FILTER, _FLAG_NEW_LISTENER, program)
        )
        if result < 0:
            raise OSError(number := ctypes.get_errno(), os.strerror(number))
        return [] if self._is_traced else [result]

    def _add(self, action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            if (number := number_of(name)) >= 0:
                self._rules.add_rule(action, number, *conditions)
