"""Reads the files that the package brings along: the JSON Schemas, and the manual's page on findings."""

import os


def read_shipped(path: str) -> str:
    """Returns the text of a file, named by its path in the project's repository."""
    package = os.path.dirname(__file__)
    # A wheel has these files inside the package. A checkout has them beside it.
    folder = package if os.path.isdir(os.path.join(package, "schemas")) else os.path.dirname(package)
    with open(os.path.join(folder, path), encoding="utf-8") as file:
        return file.read()
