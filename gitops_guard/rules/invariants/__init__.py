"""The kinds of invariant, with one file or folder for each kind. `kinds.py` lists them."""
