import os
import pty
import subprocess

import pytest

from tests.support.repos import POLICY, clean_env


@pytest.fixture
def matches(snapshot):
    snapshot.snapshot_dir = "tests/snapshots/text"
    return lambda repo, name, *args: snapshot.assert_match(repo.check(*args, format="text").out, f"{name}.txt")


def test_many_findings_in_one_resource_are_grouped(shop, matches):
    more = "          securityContext: {privileged: true, runAsUser: 0}\n          args: [--trace]\n          env:"
    matches(shop.replace("apps/worker.yaml", "          env:", more), "grouped")


def test_the_same_edit_to_many_resources_is_reported_once(shop, matches):
    for file in ("apps/api.yaml", "apps/worker.yaml", "ops/vacuum.yaml"):
        shop.replace(file, "  namespace: shop\n", "  namespace: shop\n  annotations: {team: web}\n")
        shop.write(file.replace(".yaml", ".sh"), "echo\n")
    matches(shop, "repeated")


def test_each_kind_of_refusal_says_what_to_do(shop, matches):
    shop.replace("apps/api.yaml", "replicas: 4", "replicas: 9").replace("apps/api.yaml", "3.2.0", "3.3.0")
    shop.replace("apps/api.yaml", "              cpu: 500m\n", "").delete("data/invoices.yaml")
    shop.move("ops/vacuum.yaml", "attic/vacuum.yaml").write("broken.yaml", "a: [1\n").write(
        "CODEOWNERS", "* @example/x\n"
    )
    matches(shop, "refusals")


def test_a_refusal_says_whom_it_took_the_author_to_be(shop, matches):
    shop.append(POLICY, "people: [dana]\napprovers: [dana, sam]\n").land().replace("apps/api.yaml", "info", "debug")
    matches(shop, "held", "--author", "dana", "--branch", "codex/logs")
    matches(shop, "person", "--author", "dana")
    matches(shop, "approved", "--author", "agent", "--approved-by", "sam")


def test_a_report_with_no_changes_is_one_line(shop):
    assert shop.check(format="text").out == "PASSED: no changes\n"


def test_one_finding_in_several_environments_is_printed_once(shop):
    shop.policy(environments={name: {"files": "*/*.yaml"} for name in ("east", "west")}).land()
    result = shop.replace("apps/api.yaml", "info", "debug").check(format="text")
    assert (result.out.count("error[unlisted]"), "apps/api.yaml:27 (in east, west)" in result.out) == (1, True)


def test_a_long_line_is_cut_around_the_value(shop):
    wide = '{"pad": "%s", "value": %d, "end": "%s"}'
    shop.write("wide.json", wide % ("x" * 5000, 1, "y" * 5000)).land().write(
        "wide.json", wide % ("x" * 5000, 2, "y" * 5000)
    )
    line, carets = shop.check(format="text").out.splitlines()[3:5]
    assert (len(line) < 200, line[carets.index("^")]) == (True, "2")


def on_terminal(repo, **env):
    screen, terminal = pty.openpty()
    with subprocess.Popen(["gitops-guard", "check"], cwd=repo.path, env=clean_env(**env), stdout=terminal):
        pass
    os.close(terminal)
    with open(screen, "rb", buffering=0) as file:
        return file.read(1 << 16).decode()


def test_colour_is_for_terminals_and_no_color_turns_it_off(shop):
    shop.replace("apps/api.yaml", "info", "debug")
    assert "\x1b[1;31merror[unlisted]" in on_terminal(shop)
    for plain in (on_terminal(shop, NO_COLOR="1"), shop.check(format="text").out):
        assert ("error[unlisted]" in plain, "\x1b" in plain) == (True, False)
