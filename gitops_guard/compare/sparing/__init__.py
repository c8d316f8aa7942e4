"""Spares the clusters of a fleet that cannot read any edited file, so that none of their builds runs."""
