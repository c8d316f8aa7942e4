"""Values and rules that would pass, for `help:`."""
