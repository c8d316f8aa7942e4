"""The `ceiling` invariant."""
