"""`fetch`: fills the cache, for a later check with no network."""
