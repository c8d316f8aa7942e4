"""Imports yaml-rs in a way that still works in a process with a memory limit."""

import os
import sys

_RESERVE = "MIMALLOC_ARENA_RESERVE"

# On import, the allocator of yaml-rs reserves 1 GB, which counts against a memory limit. Even a small reserve uses huge
# pages, which take milliseconds each to clear. The setting is removed afterwards, so that renderers do not inherit it.
_is_set_by_user = _RESERVE in os.environ
os.environ.setdefault(_RESERVE, "0")
try:
    import yaml_rs as yaml_rs
finally:
    if not _is_set_by_user:
        del os.environ[_RESERVE]


def _is_memory_limited() -> bool:
    """Returns whether the process has a memory limit, in which case yaml-rs is not used.

    When an allocation fails, yaml-rs hangs or ends the process. Python raises MemoryError, which gives exit code 2.
    """
    if sys.platform == "win32":
        return False
    import resource

    addresses, data = resource.getrlimit(resource.RLIMIT_AS)[0], resource.getrlimit(resource.RLIMIT_DATA)[0]
    return addresses != resource.RLIM_INFINITY or data != resource.RLIM_INFINITY


# A limit is inherited, as from `ulimit`, so it is known at the start.
IS_MEMORY_LIMITED = _is_memory_limited()
