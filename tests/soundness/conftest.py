import pytest

from gitops_guard.diff import documents
from tests.soundness.second_opinion import disagreements


@pytest.fixture(autouse=True)
def compared(monkeypatch):
    """Records each pair of documents that the guard compares in a test, and checks that DeepDiff agrees on it."""
    seen, differences = [], documents.differences

    def recorded(old, new, *options):
        found = differences(old, new, *options)
        seen.append((old, new, [difference.path for difference in found]))
        return found

    monkeypatch.setattr(documents, "differences", recorded)
    yield seen
    for old, new, paths in seen:
        assert disagreements(old, new, paths) == [], (old, new)
