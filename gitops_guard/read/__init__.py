"""Reads the bytes of a file into documents, and edits fields in those bytes."""
