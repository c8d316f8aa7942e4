"""The name under which `repairs.py` imports `Origins`."""

from ..diff.origins import Origins

__all__ = ["Origins"]
