"""The inputs of `judge` alone: a policy, a Deployment and a context, with no git and no files."""

from datetime import datetime

import yaml

from gitops_guard.model.context import Approval, Context
from gitops_guard.model.documents import Doc, identity_of
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS
from tests.support.memory import workload
from tests.support.repos import NOW, POLICY

_RULES = {
    "version": 1,
    "permit": [{"id": "scale", "resource": "Deployment/*", "operation": "scale", "bound": {"max": 50}}],
    "invariants": [
        {
            "id": "connections",
            "why": "The database refuses more.",
            "approvers": "kim",
            "ceiling": {"limit": 100, "sum": {"resource": "Deployment/*", "env": "POOL", "times": "pods"}},
        }
    ],
}


def scaling_policy():
    return load_policy(POLICY, yaml.safe_dump(_RULES).encode(), KINDS)


def api_with(pods):
    body = workload("Deployment/api", pods, POOL="10")
    return Doc(body, identity=identity_of(body))


def agents_context(base_of, approvers=()):
    return Context(
        now=datetime.fromisoformat(NOW),
        author=None,
        is_agent=True,
        branch=None,
        head=None,
        commits=(),
        variables=frozenset(),
        approvals=[Approval(name) for name in approvers],
        past=lambda seconds, environment: (),
        base_of=base_of,
    )
