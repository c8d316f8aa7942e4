"""Finds the clusters of a fleet that cannot read any edited file. These are *spared*: none of their builds runs."""
