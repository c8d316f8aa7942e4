"""Applies the rules to changes and states, and returns findings. Nothing in this package does I/O."""
