"""The Terraform functions that the guard evaluates. The result of any other function is unknown."""

from . import collections, encodings, scalars, texts
from .table import call_function

__all__ = ["call_function", "collections", "encodings", "scalars", "texts"]
