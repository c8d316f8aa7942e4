"""Implements the `fetch` command, which fills the cache for a later check with no network."""
