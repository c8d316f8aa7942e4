"""Fetches the charts and repositories outside this one that `remote` allows."""
