"""Imports yaml-rs so that it leaves a process with a limit on its memory able to work."""

import os
import sys

_RESERVE = "MIMALLOC_ARENA_RESERVE"

# As it is imported, its allocator reserves 1 GB, which counts against such a limit. Even a small reserve is made of
# huge pages, which take milliseconds each to clear. Renderers must not get the setting.
_is_set_by_user = _RESERVE in os.environ
os.environ.setdefault(_RESERVE, "0")
try:
    import yaml_rs as yaml_rs
finally:
    if not _is_set_by_user:
        del os.environ[_RESERVE]


def _is_memory_limited() -> bool:
    """Where an allocation fails, yaml-rs hangs or ends the process. Python would raise MemoryError, which is exit 2."""
    if sys.platform == "win32":
        return False
    import resource

    addresses, data = resource.getrlimit(resource.RLIMIT_AS)[0], resource.getrlimit(resource.RLIMIT_DATA)[0]
    return addresses != resource.RLIM_INFINITY or data != resource.RLIM_INFINITY


# A limit is inherited, as from `ulimit`, so it is known at the start.
IS_MEMORY_LIMITED = _is_memory_limited()
