"""The system calls that a submission may make, as a seccomp filter built by libseccomp.

Left out are new processes (so one process's limits bound the whole), execve (from a thread, it cancels the signal
that ends the sandbox with its parent), network sockets, shared memory (which no limit counts), and changes of mode
or owner (under root, the sandbox's user owns the host's /dev/null).
"""

import ctypes
import errno
import tempfile
from functools import cache

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek open openat close close_range dup dup2 dup3 fcntl flock ioctl
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync umask
    sendfile pipe pipe2 socketpair sendto recvfrom getsockname eventfd2
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    brk mmap munmap mremap mprotect madvise futex set_robust_list set_tid_address rseq arch_prctl membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall tgkill pause alarm
    getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid getppid gettid getuid geteuid getgid getegid getrandom getrusage getrlimit setrlimit prlimit64
    uname sysinfo sched_getaffinity sched_yield exit exit_group
"""
_PRETENDED = "chmod fchmod fchmodat utimensat listxattr llistxattr flistxattr"
"""These succeed and do nothing, so that `shutil.copy` works."""
_ALLOW = 0x7FFF0000
_FAIL_WITH = 0x00050000
_MASKED_EQUAL = 7
_CLONE_THREAD = 0x10000
_UNKNOWN = -1


class _Condition(ctypes.Structure):
    _fields_ = (("argument", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


@cache
def allowed_calls() -> bytes:
    """Other calls fail with ENOSYS, on which the C library falls back to older ones. Raises OSError."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_FAIL_WITH | errno.ENOSYS))

    def add(name: str, action: int, condition: _Condition | None = None) -> None:
        if (number := library.seccomp_syscall_resolve_name(name.encode())) != _UNKNOWN:
            conditions = (1, ctypes.byref(condition)) if condition else (0, None)
            _check(library.seccomp_rule_add_array(rules, action, number, *conditions))

    try:
        for name in _ALLOWED.split():
            add(name, _ALLOW)
        for name in _PRETENDED.split():
            add(name, _FAIL_WITH | 0)
        add("clone", _ALLOW, _Condition(0, _MASKED_EQUAL, _CLONE_THREAD, _CLONE_THREAD))
        with tempfile.TemporaryFile() as program:
            _check(library.seccomp_export_bpf(rules, program.fileno()))
            program.seek(0)
            return program.read()
    finally:
        library.seccomp_release(rules)


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, "libseccomp could not build the filter")
