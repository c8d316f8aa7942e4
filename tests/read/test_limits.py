import pytest

from benchmarks.limits import PAST_A_LIMIT, crd_bundle
from gitops_guard.read.files import read_file
from tests.support.documents import edits_between
from tests.support.repos import PERMIT_ALL


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_with_the_limit_named(repo, name):
    file, make, limit = PAST_A_LIMIT[name]
    [finding] = repo.policy(permit=PERMIT_ALL).land().write(file, make()).check().errors
    assert (finding.kind, finding.file) == ("unreadable", file)
    assert limit in finding.message


@pytest.mark.parametrize("key", ["a", '"a"'], ids=["yaml", "json"])
def test_the_deepest_document_allowed_is_compared(key):
    def nested(levels, value):
        return f"{{{key}: " * levels + str(value) + "}" * levels

    assert edits_between(nested(200, 1), nested(200, 2)) == [(".".join("a" * 200), 1, 2)]
    assert "200 levels" in read_file("a.yaml", nested(201, 1).encode()).error.problem


def test_an_edit_in_a_large_bundle_of_crds_is_reported_at_its_line(repo):
    before, after, line = crd_bundle(500_000)
    [finding] = repo.policy().write("crds.yaml", before).land().write("crds.yaml", after).check().errors
    assert (finding.kind, finding.line) == ("unlisted", line)
    assert finding.field.endswith(".maximum")
