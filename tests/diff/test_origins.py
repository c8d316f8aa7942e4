"""Finding the place in a file that a rendered value came from."""

import pytest

from gitops_guard.diff.origins import (
    Origins,
    RenderedResources,
    copies_of,
    overriding_values,
    sole_origin_of,
    written_places,
)
from gitops_guard.model.changes import Change
from gitops_guard.model.documents import Doc, DocOrigin, Identity, Place
from gitops_guard.values.data import ABSENT, Item

REPLICAS = ("spec", "replicas")


def deployment(name, file=None, namespace="", **spec):
    origin = DocOrigin.WRITTEN if file else DocOrigin.RENDERED
    return Doc({"spec": spec}, file, Identity("apps", "Deployment", namespace, name), origin=origin)


def change(doc, path=REPLICAS, old=1, new=2):
    return Change("change", doc, doc, path, old, new)


class TestCertainSource:
    def file_of(self, rendered, *manifests):
        source = Origins(map(change, manifests)).certain_source_of(rendered)
        return source and source.doc.file

    @pytest.mark.parametrize(
        ("name", "file"), [("api", "a"), ("prod-api", "a"), ("prod-api-worker", "b"), ("api-web", None), ("db", None)]
    )
    def test_the_source_is_the_one_manifest_with_the_longest_related_name(self, name, file):
        manifests = deployment("api", "a"), deployment("api-worker", "b"), deployment("web", "c")
        assert self.file_of(change(deployment(name)), *manifests) == file

    @pytest.mark.parametrize(("namespace", "file"), [("eu", "a"), ("us", "b"), ("asia", None)])
    def test_the_namespace_decides_between_manifests_with_the_same_name(self, namespace, file):
        manifests = deployment("api", "a", "eu"), deployment("api", "b", "us")
        assert self.file_of(change(deployment("api", None, namespace)), *manifests) == file

    @pytest.mark.parametrize("difference", [{"old": 5}, {"new": 5}, {"path": ("spec", "minReadySeconds")}])
    def test_the_source_must_make_exactly_the_same_change(self, difference):
        assert self.file_of(change(deployment("api"), **difference), deployment("api", "a")) is None


class TestLikeliestSource:
    VALUES = Doc({}, "values.yaml")

    def source_of(self, rendered, *edits):
        return Origins(edits).source_of(rendered, list(edits))

    def test_of_two_edits_with_the_same_value_the_one_that_names_the_resource_wins(self):
        web, worker = change(self.VALUES, ("web", "replicas")), change(self.VALUES, ("worker", "replicas"))
        assert self.source_of(change(deployment("shop-worker")), web, worker) is worker

    def test_the_edit_that_supplies_the_new_part_of_a_string_wins(self):
        name, tag = change(self.VALUES, ("name",), "a", "registry/shop"), change(self.VALUES, ("tag",), "v1", "v2")
        image = change(deployment("shop"), ("image",), "registry/shop:v1", "registry/shop:v2")
        assert self.source_of(image, name, tag) is tag

    def test_the_source_may_be_one_value_of_a_new_file(self):
        created = Change("create", None, Doc({"debug": True, "size": 2}, "values.yaml"))
        assert self.source_of(change(deployment("shop")), created).path == ("size",)


def test_a_copy_has_the_same_resource_path_and_value():
    patch = deployment("api", "patch", replicas=3)
    inputs = [deployment("api", "base", replicas=1), deployment("web", "other", replicas=3), patch]
    rendered = Place(deployment("prod-api", replicas=3), REPLICAS)
    assert copies_of(rendered, inputs) == [Place(patch, REPLICAS)]
    assert sole_origin_of(rendered, inputs) == Place(patch, REPLICAS)
    assert sole_origin_of(rendered, [*inputs, deployment("api", "second patch", replicas=3)]) is None


def test_a_boolean_is_found_by_its_key_in_a_values_file():
    values = Doc({"api": {"paused": True, "debug": True}, "web": {"paused": False}}, "values.yaml")
    rendered = Place(deployment("api", paused=True), ("spec", "paused"))
    assert sole_origin_of(rendered, [values]) == Place(values, ("api", "paused"))


def test_the_last_values_file_that_sets_a_value_wins():
    edit = change(Doc({"size": 2}, "a"), ("size",))
    agrees, differs, silent = Doc({"size": 2}, "b"), Doc({"size": 3}, "c"), Doc({}, "d")
    assert overriding_values(edit, [agrees, differs, silent]) == Place(differs, ("size",))
    assert overriding_values(edit, [differs, agrees, silent]) is None


def test_a_later_list_wins_over_every_item():
    edit = change(Doc({"env": [{"name": "A", "value": 2}]}, "a"), ("env", Item("A"), "value"))
    later = Doc({"env": []}, "b")
    assert overriding_values(edit, [later]) == Place(later, ("env",))


def test_a_manifest_matches_resources_with_a_related_name_only_if_none_has_its_exact_name():
    exact, prefixed = deployment("api"), deployment("prod-api")
    assert RenderedResources([prefixed, exact]).made_from(deployment("api", "a")) == [exact]
    assert RenderedResources([prefixed, deployment("web")]).made_from(deployment("api", "a")) == [prefixed]


def test_a_value_of_a_new_resource_is_found_at_the_same_path_or_at_the_only_path_with_that_value():
    source = Change("create", None, Doc({"spec": {"replicas": 2}, "also": 2, "wait": 30, "a": 7, "b": 7}, "new.yaml"))
    created = Change("create", None, deployment("api", replicas=2, minReadySeconds=30, limit=7), source=source)
    assert [(shown.path, written.path, old) for shown, written, old in written_places(created)] == [
        (REPLICAS, REPLICAS, ABSENT),
        (("spec", "minReadySeconds"), ("wait",), ABSENT),
    ]
