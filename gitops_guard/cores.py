"""How many processes can run side by side."""

import os


def usable_cores() -> int:
    """Fewer than the machine has where the process is bound to some, as by `taskset` or a container's cpuset."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
