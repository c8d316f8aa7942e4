"""The functions that we evaluate. The result of any other is unknown."""

from . import collections, encodings, scalars, texts
from .table import call_function

__all__ = ["call_function", "collections", "encodings", "scalars", "texts"]
