"""`init`: drafts a first policy from the repository's files and its last commits."""
