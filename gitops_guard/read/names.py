"""Chooses the syntax of a file from its name."""

from .manifests import BARE as BARE
from .manifests import MANIFEST as MANIFEST
from .manifests import is_json as is_json
from .syntaxes import SYNTAXES

TERRAFORM_ENDINGS = (".tf", ".tf.json", ".tofu", ".tofu.json")


def syntax_of(path: str) -> str | None:
    """Returns the file's key in SYNTAXES, or None for a plain file."""
    start, dot, ending = path.rpartition("/")[2].lower().rpartition(".")
    if not dot:
        return BARE
    double_ending = f"{start.rpartition('.')[2]}.{ending}"
    for syntax in SYNTAXES.values():
        if ending in syntax.endings or double_ending in syntax.endings:
            return syntax.name
    return None
