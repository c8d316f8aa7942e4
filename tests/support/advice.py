"""Follows a report's advice, so that a test can see whether the advice works."""

import yaml

from tests.support.repos import POLICY


def with_suggested_rules(repo, result):
    """Lands the rules that a report asks for, and returns the check of the same change after that."""
    rules = [yaml.safe_load(error.detail["row"]) for error in result.errors]
    permits = yaml.safe_load(repo.read(POLICY)).get("permit", [])
    repo.policy(permit=[*permits, *rules]).git("commit", "--quiet", "--message", "More permits", POLICY)
    return repo.check()
