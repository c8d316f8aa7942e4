"""Searches for values and permits that would make a change pass, for `help:` and the repair."""
