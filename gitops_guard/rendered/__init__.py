"""Implements the `render` command, which shows the resources that the guard sees."""
