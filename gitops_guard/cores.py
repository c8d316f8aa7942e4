"""Counts the processes that can run in parallel."""

import os


def usable_cores() -> int:
    """Returns the number of cores that this process may use, which `taskset` or a container's cpuset may reduce."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
