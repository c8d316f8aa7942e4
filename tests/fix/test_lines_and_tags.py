"""Repairs and `help:` for a flag in a shell line, and for a version inside a tag."""

import pytest

from tests.support.memory import Memory, workload
from tests.support.repos import NOW

API = "apps/api.yaml"


def with_args(shop, args):
    return shop.replace(API, "          env:\n", f"          {args}\n          env:\n").land()


@pytest.mark.parametrize("flag", ["--workers={}", "--workers {}", "--workers='{}'"])
def test_fix_rewrites_only_the_flags_value_in_a_shell_line(shop, flag):
    def script(workers, port):
        return "\n            ".join(["args:", "- |", "  sleep 9", f"  api {flag.format(workers)} --port {port}; true"])

    total = {"resource": "Deployment/api", "field": ["**.args[--workers]", "**.args[--spare]"]}
    shop.policy(
        permit={"id": "all", "resource": "*/*", "operation": "change"},
        invariants=[{"id": "workers", "why": "Memory.", "ceiling": {"limit": 6, "sum": total}}],
    )
    with_args(shop, script(4, 8)).replace(API, script(4, 8), script(9, 9))
    assert shop.run("fix", "--now", NOW).status == 0
    assert script(6, 9) in shop.read(API)


def test_a_forbid_tells_the_flags_of_a_line_apart_by_name(shop):
    shop.policy(
        permit={"id": "all", "resource": "*/*", "operation": "change"},
        forbid={"id": "safe", "resource": "Deployment/*", "field": "**.args[--insecure*]", "why": "TLS."},
    )
    with_args(shop, "args: [serve, --insecure-port]")
    assert shop.replace(API, "[serve, --insecure-port]", "['serve --insecure-port']").check().kinds == []
    assert shop.land().replace(API, "--insecure-port", "--insecure-auth").check().kinds == ["forbidden"]


@pytest.mark.parametrize(
    ("bound", "old", "new", "offer"),
    [
        ("extract: '^pg18-(.+)$', semver: minor", "pg18-1.4", "pg18-2.0", "1.x above 1.4"),
        ("semver: patch", "v1.33.4-k3s1", "v1.34.0-k3s1", "v1.33.x-k3sN above v1.33.4-k3s1"),
    ],
)
def test_help_names_the_versions_that_pass(bound, old, new, offer):
    shop = Memory().add(workload("Deployment/api")).set("Deployment/api", "**.image", f"example.com/api:{old}").land()
    shop.permit(f"resource: Deployment/api, operation: image, bound: {{{bound}}}")
    [error] = shop.set("Deployment/api", "**.image", f"example.com/api:{new}").check().errors
    assert offer in error.remedy
