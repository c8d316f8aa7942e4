"""Tests of builds that do not render, and of builds that must not be run."""

import os
import shutil

import pytest

from gitops_guard.render import processes, runner
from tests.support.documents import resource

pytestmark = pytest.mark.needs("kustomize", "helm")

PROD, SIZE = "overlays/prod/kustomization.yaml", "overlays/prod/size.yaml"


def refusal(repo, *args):
    [finding] = repo.check("--environment", "prod", *args).errors
    assert (finding.kind, finding.environment) == ("unreadable", "prod")
    return finding


def path_with(tmp_path, *programs):
    (tmp_path / "bin").mkdir()
    for program in programs:
        os.symlink(shutil.which(program), tmp_path / "bin" / program)
    return {"PATH": str(tmp_path / "bin")}


def test_a_failed_build_shows_the_message_of_kustomize_without_the_temporary_folder(overlays):
    finding = refusal(overlays.replace(PROD, "path: size.yaml", "path: sise.yaml"))
    assert (finding.file, finding.line) == (PROD, 8)
    assert "overlays/prod/sise.yaml" in finding.message
    assert "gitops-guard-" not in finding.message


def test_a_broken_template_gets_one_finding_at_its_line(chart):
    template = "charts/search/templates/config.yaml"
    finding = refusal(chart.replace(template, "| int", "| whole"))
    assert (finding.file, finding.line) == (template, 8)
    assert '"whole" not defined' in finding.message


def test_a_missing_dependency_is_the_only_finding_and_with_staged_the_edit_is_still_judged(chart):
    chart.append("charts/search/Chart.yaml", "dependencies: [{name: a, repository: 'http://127.0.0.1:1'}]\n")
    assert "--allow-remote" in refusal(chart).remedy
    chart.git("add", "--all")
    assert set(chart.check("--staged").kinds) == {"unlisted"}


def test_an_unreadable_input_is_the_only_finding(overlays):
    assert refusal(overlays.append(SIZE, "  replicas: 50\n")).line == 7


def test_a_change_that_fixes_a_base_that_does_not_render_is_judged_as_written(overlays):
    overlays.replace(PROD, "size.yaml", "sise.yaml").land()
    result = overlays.replace(PROD, "sise.yaml", "size.yaml").check()
    assert [(each.kind, each.field) for each in result.errors] == [("unlisted", "patches[0].path")]
    assert "unreadable" in [each.kind for each in result.warnings]


def test_a_broken_environment_that_the_change_does_not_reach_blocks_nothing(overlays):
    overlays.append("overlays/staging/kustomization.yaml", "oops: [\n").land()
    assert overlays.replace(SIZE, "replicas: 4", "replicas: 5").check().findings == []


@pytest.mark.parametrize("way", ["absolute", "dots", "link", "folder link"])
def test_a_build_reads_nothing_outside_the_repository(overlays, tmp_path, builds, way):
    (tmp_path / "outside.env").write_text("A=kept-outside\n")
    written = {"absolute": str(tmp_path / "outside.env"), "dots": "../../../outside.env", "link": "link.env"}
    overlays.link("overlays/prod/link.env", tmp_path / "outside.env").link("overlays/prod/up", "../../..").land()
    overlays.append(PROD, f"configMapGenerator: [{{name: a, envs: ['{written.get(way, 'up/outside.env')}']}}]\n")
    assert "leads out of the repository" in refusal(overlays).message
    assert len(builds) == 1  # only the base was built


def test_a_chart_reads_nothing_outside_the_repository(chart, tmp_path):
    (tmp_path / "outside.txt").write_text("kept outside")
    assert "leads out" in refusal(chart.link("charts/search/files/a.txt", tmp_path / "outside.txt")).message


def test_no_plugin_is_run(overlays, tmp_path):
    plugin = resource("Plugin", "a", "example.com/v1")
    plugin["metadata"]["annotations"] = {"config.kubernetes.io/function": "exec: {path: ./plugin.sh}"}
    overlays.write("overlays/prod/plugin.yaml", plugin).append(PROD, "generators: [plugin.yaml]\n")
    overlays.write("overlays/prod/plugin.sh", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (overlays.path / "overlays/prod/plugin.sh").chmod(0o755)
    [finding] = [each for each in overlays.check().errors if each.kind == "unreadable"]
    assert "`files` environment" in finding.remedy
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "extra", ["releaseName: --post-renderer=x", "configHome: x", "nameTemplate: '{{ env \"A\" }}'"]
)
def test_helm_charts_cannot_steer_helm(overlays, extra):
    assert "helmCharts holds" in refusal(overlays.append(PROD, f"helmCharts: [{{name: a, {extra}}}]\n")).message


def test_a_missing_renderer_is_exit_2_and_only_a_warning_in_the_hook(overlays, tmp_path):
    env = path_with(tmp_path, "git")
    result = overlays.replace(SIZE, "replicas: 4", "replicas: 5").check(env=env)
    assert result.status == 2
    assert "needs kustomize" in result.err
    overlays.git("add", "--all")
    assert [each.severity for each in overlays.check("--staged", env=env).findings] == ["warning"]


@pytest.mark.needs("kubectl")
def test_kubectl_is_used_if_kustomize_is_missing(overlays, tmp_path):
    overlays.replace(SIZE, "replicas: 4", "replicas: 5")
    assert [each.new for each in overlays.check(env=path_with(tmp_path, "git", "kubectl")).changes] == [5]


def test_a_render_past_the_limit_of_output_is_refused(chart, monkeypatch):
    monkeypatch.setattr(processes, "MOST_OUTPUT", 10_000)
    assert "limit of 200 MB" in refusal(chart.replace("values/prod.yaml", "2Gi", "x" * 10_000)).message


def test_inputs_past_the_limit_are_not_rendered(chart, monkeypatch, builds):
    monkeypatch.setattr(runner, "MOST_OUTPUT", 10_000)
    assert "limit of 200 MB" in refusal(chart.write("charts/search/big.txt", "x" * 10_000)).message
    assert len(builds) == 1  # only the base was built


def test_a_render_past_the_limit_of_time_is_ended(chart, monkeypatch):
    monkeypatch.setattr(processes, "MOST_SECONDS", 0.3)
    chart.write("charts/search/templates/a.yaml", "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}")
    assert "limit of 0.3 s" in refusal(chart).message


@pytest.mark.parametrize(
    ("example", "program", "old", "needs"),
    [("chart", "helm", "v3.11.3+g3232", "3.12"), ("overlays", "kustomize", "{Version:kustomize/v4.5.7}", "5.0")],
)
def test_a_renderer_that_is_too_old_is_named(request, tmp_path, example, program, old, needs):
    wrapper = tmp_path / "old" / program
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = version ] && echo "{old}" && exit\nexec {shutil.which(program)} "$@"\n')
    wrapper.chmod(0o755)
    repo = request.getfixturevalue(example).append("values/prod.yaml" if program == "helm" else SIZE, "a: b\n")
    result = repo.check(env={"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"})
    assert (result.status, f"the guard needs {needs}" in result.err) == (2, True)
