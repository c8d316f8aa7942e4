"""The `schedule` invariant."""
