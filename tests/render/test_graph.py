"""A build yields documents, and documents yield further builds."""

import os
from dataclasses import dataclass
from itertools import pairwise

import pytest

from gitops_guard.errors import GuardError
from gitops_guard.model.findings import Source
from gitops_guard.policy.rules import Environment
from gitops_guard.render import graph as graphs
from gitops_guard.render.builder import Builder
from gitops_guard.render.controller import Controller
from gitops_guard.render.inputs import BuildInputs
from gitops_guard.render.plans import Plan
from gitops_guard.render.remote.fetcher import Fetcher
from gitops_guard.render.remote.settings import FetchSettings
from gitops_guard.render.renderer import Renderer
from gitops_guard.render.sources import BUILDERS, CONTROLLERS
from gitops_guard.repo.trees import Blobs, Tree


@dataclass(frozen=True)
class Link:
    file: str


class LinkBuilder(Builder):
    def inputs(self, build, layout):
        return BuildInputs({build.file})

    def run(self, build, inputs, sandbox):
        with open(sandbox.path(build.file), "rb") as file:
            return file.read()


class LinkController(Controller):
    def roots(self, source, view):
        return [Plan(source, view.layout)]

    def is_parent(self, source, doc):
        return doc.kind == "Link"

    def children(self, source, doc, view):
        return [Plan(Link(doc.name), view.layout)]

    def may_name_parent(self, source, text, layout):
        return "kind: Link" in text


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setitem(BUILDERS, "Link", LinkBuilder)
    monkeypatch.setitem(CONTROLLERS, "Link", LinkController)

    def settle(**leads_to):
        blobs = Blobs()
        link = "---\n{{apiVersion: v1, kind: Link, metadata: {{name: {}}}}}\n".format
        files = {name: blobs.add("".join(map(link, targets)).encode()) for name, targets in leads_to.items()}
        renderer = Renderer(os.environ, Fetcher(FetchSettings(), os.environ), None)
        graph = renderer.graph(Environment("prod", (Link("a"),), (), Source("policy.yaml")), Tree(blobs, lambda: files))
        renderer.settle([graph])
        return graph

    return settle


def test_each_build_has_its_parent_and_its_inputs_and_a_cycle_ends(settled):
    first, second, third, fourth = settled(a="b", b="c", c="a").nodes
    assert (first.parent, third.parent, fourth.chain) == (None, second, ("Link/b", "Link/c", "Link/a"))
    assert [node.files.paths for node in (first, second, third)] == [{"a"}, {"b"}, {"c"}]


def test_a_build_that_can_yield_no_parent_is_not_run_to_find_the_inputs(settled, builds):
    assert [node.files.paths for node in settled(a="bc", b="", c="").nodes] == [{"a"}, {"b"}, {"c"}]
    assert builds == [Link("a")]


def test_more_than_twenty_levels_are_refused(settled):
    names = ["a", *(f"n{level}" for level in range(22))]
    assert len(settled(**{name: [below] for name, below in pairwise(names[:21])}, n19=[]).nodes) == 21
    with pytest.raises(GuardError, match="limit of 20 levels"):
        settled(**{name: [below] for name, below in pairwise(names)})


def test_too_many_builds_are_refused_before_they_run(settled, builds):
    with pytest.raises(GuardError, match="limit of 5,000 builds"):
        settled(a=[f"n{number}" for number in range(graphs.MOST_BUILDS)])
    assert len(builds) == 1
