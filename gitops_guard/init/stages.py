"""Finds the stage, such as staging or production, in a path or a name."""

import re

# The stages are in the order in which a release passes through them.
_STAGES = (
    "sandbox|sbox",
    "dev|development",
    "integration",
    "test|testing",
    "qa",
    "demo",
    "uat",
    "staging|stage|stg",
    "preprod",
    "canary",
    "prod|production|prd|live",
    "dr",
)
_RANKS = {word: rank for rank, words in enumerate(_STAGES) for word in words.split("|")}
_STAGE = re.compile(rf"(?<![^-_./])({'|'.join(_RANKS)})(?![^-_./0-9])")


def stage_in(path: str) -> str:
    """Returns the last folder or file name in the path that names a stage, or "" if none does."""
    return next((part for part in reversed(path.split("/")) if _STAGE.search(part)), "")


def stage_word(path: str) -> str:
    return next(iter(_STAGE.findall(stage_in(path))), "")


def rank_of(path: str) -> int | None:
    """Returns the position of the path's stage. A later stage has a higher rank, and `prod` and `prd` have the same."""
    return _RANKS.get(stage_word(path))


def without_stage(path: str) -> str:
    """Blanks out the stage in the path, so that the copies of one file in several stages give the same result."""
    word = stage_word(path)
    return _STAGE.sub(lambda match: "\0" if match[0] == word else match[0], path)
