"""Reads facts about the repository that a CI job is given, and that the job's clone does not record."""

import json
from collections.abc import Mapping


def default_branch_of_job(environ: Mapping[str, str]) -> str | None:
    """Returns the default branch, which GitLab names in a variable and GitHub in the event's file."""
    if name := environ.get("CI_DEFAULT_BRANCH"):
        return name
    try:
        with open(environ["GITHUB_EVENT_PATH"], "rb") as file:
            name = json.load(file)["repository"]["default_branch"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return name if isinstance(name, str) else None
