"""Compares two sets of documents, and lists the changes between them."""
