import pytest

from tests.support.documents import resource, stream
from tests.support.repos import PERMIT_ALL

A, B = resource("Service", "a", spec={"port": 1}), resource("Service", "b")
EDITED_A = A | {"spec": {"port": 2}}


@pytest.fixture
def changes(repo):
    def between(before, after):
        repo.policy(permit=PERMIT_ALL)
        for file, docs in before.items():
            repo.write(file, stream(*docs))
        repo.land()
        for file in before:
            repo.delete(file)
        for file, docs in after.items():
            repo.write(file, stream(*docs))
        return sorted(
            (change.operation, change.resource or "", change.file, change.field or "")
            for change in repo.check().changes
        )

    return between


def test_reordering_documents_is_not_a_change(changes):
    assert changes({"x.yaml": [A, {"v": 1}, B, {"v": 2}]}, {"x.yaml": [{"v": 2}, B, A, {"v": 1}]}) == []


def test_a_rename_is_a_deletion_and_a_creation(changes):
    assert changes({"x.yaml": [A]}, {"x.yaml": [A | {"metadata": {"name": "c"}}]}) == [
        ("create", "Service/c", "x.yaml", ""),
        ("delete", "Service/a", "x.yaml", ""),
    ]


@pytest.mark.parametrize("other", [{"metadata": {"name": "a", "namespace": "n"}}, {"apiVersion": "example.com/v1"}])
def test_another_namespace_or_group_is_another_resource(changes, other):
    assert [change[0] for change in changes({"x.yaml": [A]}, {"x.yaml": [A | other]})] == ["create", "delete"]


def test_another_api_version_is_a_change_of_the_same_resource(changes):
    after = {"x.yaml": [A | {"apiVersion": "v2"}]}
    assert changes({"x.yaml": [A]}, after) == [("change", "Service/a", "x.yaml", "apiVersion")]


def test_a_moved_resource_is_still_compared(changes):
    assert changes({"x.yaml": [A, B]}, {"x.yaml": [B], "z.yaml": [EDITED_A]}) == [
        ("change", "Service/a", "z.yaml", "spec.port"),
        ("move", "Service/a", "z.yaml", ""),
    ]


def test_a_resource_that_reappears_in_two_files_is_not_a_move(changes):
    found = changes({"x.yaml": [A]}, {"v.yaml": [A], "w.yaml": [A]})
    assert [change[0] for change in found] == ["create", "create", "delete"]


def test_a_document_that_is_not_a_resource_moves_only_if_its_content_is_the_same(changes):
    found = changes({"v.yaml": [{"v": 1}], "w.yaml": [{"w": 1}]}, {"x.yaml": [{"v": 1}], "z.yaml": [{"w": 2}]})
    assert [(change[0], change[2]) for change in found] == [
        ("create", "z.yaml"),
        ("delete", "w.yaml"),
        ("move", "x.yaml"),
    ]


def test_copies_of_a_resource_in_two_files_are_compared_separately(changes):
    found = changes({"x.yaml": [A], "z.yaml": [A]}, {"x.yaml": [A], "z.yaml": [EDITED_A]})
    assert found == [("change", "Service/a", "z.yaml", "spec.port")]


@pytest.mark.parametrize("after", [{"x.yaml": [A], "z.yaml": [EDITED_A]}, {"x.yaml": [A, EDITED_A]}])
def test_a_new_copy_of_a_resource_also_counts_as_the_change_that_it_would_make(changes, after):
    assert [(change[0], change[3]) for change in changes({"x.yaml": [A]}, after)] == [
        ("change", "spec.port"),
        ("create", ""),
    ]


def test_swapping_two_copies_of_a_resource_is_a_change_because_the_last_wins(changes):
    assert len(changes({"x.yaml": [A, EDITED_A]}, {"x.yaml": [EDITED_A, A]})) == 2


def test_creating_or_deleting_a_file_with_no_documents_is_not_a_change(changes):
    assert changes({"x.yaml": []}, {"z.yaml": [None, None]}) == []
