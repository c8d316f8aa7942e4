"""The shortcuts by which the guard skips a build or part of one, and how to turn each shortcut off."""

from gitops_guard.compare import comparer, local_edits, rendered_state, rendering
from gitops_guard.model import states
from gitops_guard.render import capabilities, renderer
from gitops_guard.render.flux.substitution import PostBuild
from gitops_guard.render.inputs import Layout
from gitops_guard.render.kustomize_program import KustomizeProgram
from gitops_guard.render.nodes import Node

_work_out = rendering.work_out

# For each shortcut: the module or class that holds it, its name there, and the plain code that replaces it.
SHORTCUTS = {
    "only builds that may hold a parent run first": (renderer, "_may_lead_further", lambda graph, node: True),
    "only builds that the change reaches are compared": (
        rendering,
        "work_out",
        lambda renders, builder, everything: _work_out(renders, builder, True),
    ),
    "a variable reaches only builds that name it": (PostBuild, "narrowed", lambda finish, text: finish),
    "an invariant runs only builds that have its words": (
        rendered_state,
        "may_hold",
        lambda graph, node, clauses, reach: node.plan.is_bound,
    ),
    "a kind or a name is read from a build's manifests": (Node, "may_yield_named", lambda node, clauses: True),
    "a definition reaches only charts that ask for APIs": (capabilities, "_may_ask_for_apis", lambda *args: True),
    "a cluster that cannot read the edit is spared": (comparer, "_spared", lambda *args: None),
    "a past edit to a plain resource is not rendered": (local_edits, "edited_in_place", lambda files, blobs: []),
    "kustomize gets a small schema": (KustomizeProgram, "_has_known_schema", lambda program: False),
    "plans share what they read from the same files": (Layout, "once_per_run", lambda layout, key, work: work()),
    "a name is searched for, and not looked up among all": (states, "_SEARCHES_BEFORE_INDEX", 0),
}


def turn_off(monkeypatch, names=SHORTCUTS):
    for name in names:
        monkeypatch.setattr(*SHORTCUTS[name])
