"""Reads git repositories and folders as trees of files, and searches them for words."""
