"""Runs inside the sandbox: sets the limits, then runs one case. It is handed no expected value.

The submission shares this process, so nothing that happens after the ready signal is trusted.
"""

# ruff: noqa: PTH123 - pathlib is slow to import, and this starts once for each case

import ctypes
import marshal
import os
import resource
import site
import sys

OUT_OF_MEMORY = 99
_PR_SET_SECCOMP, _FILTER, _INSTRUCTION_BYTES = 22, 2, 8


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def allow_only(calls: bytes) -> None:
    """Loaded here, since a filter that bubblewrap loads would have to allow the execve that starts Python."""
    program = _Program(len(calls) // _INSTRUCTION_BYTES, calls)
    if ctypes.CDLL(None).prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_FILTER), ctypes.byref(program)):
        sys.exit("the kernel refused the seccomp filter")


def main() -> None:
    request, ready, result = map(int, sys.argv[1:])
    with open(request, "rb") as stream:
        entry, function, args, kwargs, limits, calls = marshal.load(stream)
    for kind, wanted in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    if function:
        from json import dumps  # slow to import, and not needed for stdin and stdout
    allow_only(calls)
    os.write(ready, b"!")
    os.close(ready)

    site.setquit()
    folder, _, filename = entry.rpartition("/")
    sys.argv, sys.path[:0] = [entry], [folder, "/submission"]
    module = type(sys)(filename.removesuffix(".py") if function else "__main__")
    module.__file__ = entry
    sys.modules[module.__name__] = module
    with open(entry, "rb") as source:
        exec(compile(source.read(), entry, "exec"), vars(module))
    if function:
        owner, _, name = function.rpartition(".")
        value = getattr(getattr(module, owner)() if owner else module, name)(*args, **kwargs)
        with open(result, "w") as output:
            output.write(dumps(value, allow_nan=False))


if __name__ == "__main__":
    own_module = sys.modules[__name__]  # kept alive while the submission takes its name
    try:
        main()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
