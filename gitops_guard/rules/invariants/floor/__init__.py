"""The `floor` invariant."""
