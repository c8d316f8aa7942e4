"""The seeds of generated tests. CI always uses the same ones, and `.ci/fuzz` chooses others."""

import os

import pytest

FIRST_SEED = int(os.environ.get("GITOPS_GUARD_FIRST_SEED", "0"))
_TIMES = int(os.environ.get("GITOPS_GUARD_SEEDS", "1"))


def seed_numbers(count):
    return range(FIRST_SEED, FIRST_SEED + count * _TIMES)


def seeds(count):
    """Runs a test once for each seed, and marks it for `.ci/fuzz`."""
    return lambda test: pytest.mark.generated(pytest.mark.parametrize("seed", seed_numbers(count))(test))
