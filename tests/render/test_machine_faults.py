"""A build ends with documents, a fault of its input, or a fault of the machine.

Only a fault of the input can be excused because the base has it too.
"""

import errno
import os
import shutil
import sys

import pytest

from gitops_guard.render import processes, runner
from gitops_guard.render.sandbox import Sandbox
from tests.support.documents import resource
from tests.support.repos import EXAMPLES, PERMIT_ALL, POLICY

pytestmark = pytest.mark.needs("kustomize", "helm")

RELEASE, TEMPLATE = "apps/booking/release.yaml", "charts/service/templates/extra.yaml"
ENDLESS = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}"
# For each fault, the script that a wrapper runs instead of the build, and the words in the guard's error.
FAULTS = {
    "killed": ("kill -KILL $$", "ended by signal 9"),
    "crashed": ("kill -SEGV $$", "ended by signal 11"),
    "past the size of a file": ("exit 153", "status 153"),
    "killed below a shell": ("echo Killed >&2; exit 137", "status 137"),
    "full disk": ("echo 'Error: write /tmp/a: no space left on device' >&2; exit 1", "no space left on device"),
    "no descriptors": ("echo 'Error: open a: too many open files' >&2; exit 1", "too many open files"),
    "no memory": ("echo 'fatal error: runtime: out of memory' >&2; exit 2", "out of memory"),
    "silent failure": ("exit 1", "named no fault"),
    "failure with nonsense": ("echo 'lorem ipsum' >&2; exit 1", "named no fault"),
    "no YAML": ("echo '}{ :'; exit", "did not print what it should"),
    "no YAML after a kind": ("echo 'kind: ['; exit", "did not print what it should"),
    "no resources": ("echo 'hello: world'; exit", "did not print what it should"),
    "nothing": ("exit 0", "did not print what it should"),
}


@pytest.fixture
def flux(repo):
    """The Flux example, in which every change is permitted."""
    return repo.lay(EXAMPLES / "flux").policy(permit=PERMIT_ALL).land()


@pytest.fixture
def wrapped(tmp_path):
    """Returns a function that puts a script in front of a real program, and gives the PATH that finds it."""

    def wrap(program, script, first_line="#!/bin/sh"):
        wrapper = tmp_path / "bin" / program
        wrapper.parent.mkdir(exist_ok=True)
        real = f'exec {shutil.which(program)} "$@"'
        wrapper.write_text(f'{first_line}\n[ "$1" = version ] && {real}\n{script}\n{real}\n')
        wrapper.chmod(0o755)
        return {"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"}

    return wrap


def scaled(flux):
    return flux.replace(RELEASE, "connections: 12", "connections: 13")


def with_edited_application_set(repo, name):
    generator = {"list": {"elements": [{"name": "a"}]}}
    spec = {"goTemplate": True, "generators": [generator], "template": {"metadata": {"name": name}}}
    repo.policy(repository="https://git.example.com/ops", environments={"prod": {"argocd": "cluster"}})
    repo.write("cluster/set.yaml", resource("ApplicationSet", "all", "argoproj.io/v1alpha1") | {"spec": spec})
    return repo.policy(permit=PERMIT_ALL).land().replace("cluster/set.yaml", "name: a\n", "name: b\n")


def assert_could_not_check(result, words):
    assert (result.status, words in result.err) == (2, True), result


class TestAFaultOfTheMachine:
    def test_init_does_not_mistake_a_killed_build_for_a_limit(self, flux, wrapped):
        # The first build of each cluster works, so the fault comes while `init` follows the rest.
        env = wrapped("kustomize", 'case "$*" in *apps/booking) kill -KILL $$;; esac')
        assert_could_not_check(flux.delete(POLICY).land().run("init", env=env), "ended by signal 9")

    @pytest.mark.parametrize("program", ["kustomize", "helm"])
    @pytest.mark.parametrize("fault", FAULTS)
    def test_a_fault_on_both_sides_is_exit_2(self, flux, wrapped, program, fault):
        script, words = FAULTS[fault]
        assert_could_not_check(scaled(flux).check(env=wrapped(program, script)), words)

    def test_a_fault_only_on_the_base_does_not_count_as_a_broken_base(self, chart, wrapped):
        env = wrapped("helm", "grep -q 'replicas: 3' values/prod.yaml && kill -KILL $$")
        assert_could_not_check(chart.replace("values/prod.yaml", "replicas: 3", "replicas: 4").check(env=env), "signal")

    def test_a_fault_in_the_second_render_is_exit_2(self, chart, wrapped, tmp_path):
        env = wrapped("helm", f"echo >> {tmp_path}/runs; [ $(wc -l < {tmp_path}/runs) -gt 2 ] && kill -KILL $$")
        assert_could_not_check(chart.replace("values/prod.yaml", "replicas: 3", "replicas: 4").check(env=env), "signal")

    def test_a_fault_in_a_trial_build_is_exit_2(self, chart, wrapped):
        chart.append("values/prod.yaml", "one: 1\ntwo: 1\n").land()
        chart.replace("values/prod.yaml", "one: 1\ntwo: 1", "one: 2\ntwo: 2")
        chart.replace("values/prod.yaml", "replicas: 3", "replicas: 4")
        is_trial = "grep -Eq 'one\"?: 1' values/prod.yaml && grep -Eq 'replicas\"?: 4' values/prod.yaml"
        assert_could_not_check(chart.check(env=wrapped("helm", f"{is_trial} && kill -KILL $$")), "signal")

    def test_a_fault_in_the_build_of_an_ancestor_commit_is_exit_2(self, flux, wrapped):
        flux.write(TEMPLATE, "# the ancestor\n").land().write(TEMPLATE, "{{ broken }}").land().delete(TEMPLATE)
        assert flux.check().status != 2
        env = wrapped("helm", f"grep -qs ancestor {TEMPLATE} && kill -KILL $$")
        assert_could_not_check(flux.check(env=env), "signal")

    @pytest.mark.parametrize("fault", ["killed", "killed below a shell", "silent failure", "full disk"])
    def test_a_fault_in_the_helm_that_kustomize_runs_is_exit_2(self, flux, wrapped, fault):
        add_chart_below_kustomize(flux, "# nothing\n").land()
        assert scaled(flux).check(env=wrapped("helm", f"[ -d apps ] && {{ {FAULTS[fault][0]}; }}")).status == 2

    @pytest.mark.parametrize("fault", ["killed", "no YAML", "nothing"])
    def test_a_fault_in_a_go_template_is_exit_2(self, repo, wrapped, fault):
        with_edited_application_set(repo, "{{ upper .name }}")
        script, words = FAULTS[fault]
        assert_could_not_check(repo.check(env=wrapped("helm", script)), words)

    def test_a_program_that_cannot_be_started_is_exit_2(self, flux, wrapped):
        env = wrapped("helm", "", first_line="#!/no/such/shell")
        env["PATH"] = env["PATH"].split(os.pathsep)[0]
        for program in ("git", "kustomize"):
            os.symlink(shutil.which(program), f"{env['PATH']}/{program}")
        assert_could_not_check(scaled(flux).check(env=env), "helm cannot be started")

    @pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.EAGAIN, errno.EROFS])
    def test_a_fault_while_writing_the_inputs_is_exit_2(self, flux, monkeypatch, number):
        def fail(sandbox, files):
            raise OSError(number, os.strerror(number))

        monkeypatch.setattr(Sandbox, "lay_out", fail)
        assert_could_not_check(scaled(flux).check(), os.strerror(number))

    def test_the_programs_message_is_not_shown_because_it_may_hold_a_secret(self, flux, wrapped):
        result = scaled(flux).check(env=wrapped("helm", "echo 'password: hunter2' >&2; exit 3"))
        assert (result.status, "hunter2" in result.err + result.out) == (2, False)


def add_chart_below_kustomize(flux, template):
    kustomization = {"resources": ["release.yaml", "database.yaml"], "helmCharts": [{"name": "inner"}]}
    flux.write("apps/booking/kustomization.yaml", kustomization).write("apps/booking/charts/inner/values.yaml", "{}")
    flux.write("apps/booking/charts/inner/Chart.yaml", {"apiVersion": "v2", "name": "inner", "version": "1.0.0"})
    return flux.write("apps/booking/charts/inner/templates/a.yaml", template)


class TestAFaultOfTheInput:
    @pytest.mark.parametrize(
        ("file", "content"),
        [
            (TEMPLATE, '{{ fail "write a: no space left on device" }}'),
            (TEMPLATE, '{{ fail "\\nfatal error: out of memory" }}'),
            ("charts/service/crds/a.yaml", "no: [yaml"),
        ],
    )
    def test_a_broken_chart_is_an_error_of_the_change_and_a_blind_spot_once_it_has_landed(self, flux, file, content):
        assert "unreadable" in flux.write(file, content).check().kinds
        result = scaled(flux.land()).check()
        assert (result.kinds, "unseen" in [finding.kind for finding in result.warnings]) == ([], True)

    def test_a_broken_chart_below_kustomize_is_unreadable(self, flux):
        add_chart_below_kustomize(flux, "# nothing\n").land()
        assert add_chart_below_kustomize(flux, "{{ broken }}").check().kinds == ["unreadable"]

    def test_a_name_that_is_too_long_is_unreadable(self, flux, monkeypatch):
        lay_out = Sandbox.lay_out

        def with_long_name(sandbox, files):
            lay_out(sandbox, files | ({"n" * 300: files[TEMPLATE]} if TEMPLATE in files else {}))

        monkeypatch.setattr(Sandbox, "lay_out", with_long_name)
        assert flux.write(TEMPLATE, "# nothing\n").check().kinds == ["unreadable"]

    def test_a_build_that_yields_nothing_is_no_fault(self, overlays):
        overlays.policy(permit=PERMIT_ALL, invariants=None, forbid=None).land()
        result = overlays.write("overlays/prod/kustomization.yaml", "resources: []\n").check()
        assert (result.kinds, "delete" in [change.operation for change in result.changes]) == ([], True)


@pytest.fixture(params=["time", "output", "input", "memory", "one block of memory", "nesting"])
def past_a_limit(request, flux, monkeypatch):
    """Writes a file that takes booking's chart past a limit. Returns that file, and the words that name the limit."""
    limit, file = request.param, TEMPLATE
    if limit == "time":
        monkeypatch.setattr(processes, "MOST_SECONDS", 2)
        content, words = ENDLESS, "limit of 2 s"
    elif limit == "output":
        monkeypatch.setattr(processes, "MOST_OUTPUT", 100_000)
        content, words = '# {{ repeat 100000 "x" }}', "limit of 200 MB"
    elif limit == "input":
        monkeypatch.setattr(runner, "MOST_OUTPUT", 100_000)
        content, words = "#" * 100_000, "limit of 200 MB"
    elif limit == "memory":
        if sys.platform != "linux":
            pytest.skip("needs /proc")
        monkeypatch.setattr(processes, "MOST_MEMORY", 200 << 20)
        content, words = '{{ $large := repeat 250000000 "x" }}' + ENDLESS + "{{ len $large }}", "2 GB of memory"
    elif limit == "one block of memory":
        content, words = '{{ repeat 99999999999999 "x" }}', "2 GB of memory"
    else:
        content, words = 'a: {{ repeat 300 "[" }}{{ repeat 300 "]" }}', "limit of 200 levels"
    flux.write(file, content).land()
    return file, words


class TestALimit:
    def test_a_limit_on_both_sides_is_an_error_of_a_change_that_reaches_the_build(self, flux, past_a_limit):
        [finding] = scaled(flux).check().errors
        assert (finding.kind, past_a_limit[1] in finding.message) == ("unreadable", True)

    def test_a_limit_in_a_go_template_is_an_error(self, repo, monkeypatch):
        monkeypatch.setattr(processes, "MOST_OUTPUT", 100_000)
        [finding] = with_edited_application_set(repo, "{{ repeat 100000 .name }}").check().errors
        assert (finding.kind, "limit of 200 MB" in finding.message) == ("unreadable", True)

    @pytest.mark.parametrize("past_a_limit", ["output"], indirect=True)
    def test_a_limit_on_the_base_is_an_error_if_the_proposal_does_not_render_either(self, flux, past_a_limit):
        assert flux.write(past_a_limit[0], "{{ broken }}").check().kinds == ["unreadable"]

    @pytest.mark.parametrize("past_a_limit", ["output"], indirect=True)
    def test_a_change_that_brings_the_build_under_the_limit_passes(self, flux, past_a_limit):
        result = flux.delete(past_a_limit[0]).check()
        assert result.kinds == []
        assert [past_a_limit[1] in each.message for each in result.warnings if each.kind == "unreadable"] == [True]

    @pytest.mark.parametrize("past_a_limit", ["output"], indirect=True)
    def test_a_change_that_brings_the_build_under_the_limit_is_still_judged(self, flux, past_a_limit):
        flux.delete(past_a_limit[0]).replace(RELEASE, "connections: 12", "connections: 90")
        assert flux.check().kinds == ["invariant"]

    @pytest.mark.parametrize("past_a_limit", ["output"], indirect=True)
    def test_a_limit_is_not_an_error_of_a_change_that_does_not_reach_the_build(self, flux, past_a_limit):
        result = flux.replace("apps/booking/database.yaml", '"120"', '"130"').check()
        assert "unreadable" not in result.kinds


@pytest.mark.parametrize("start", ["Error", "error"], ids=["kustomize", "kubectl"])
def test_a_kustomize_that_cannot_run_helm_4_is_no_fault_of_the_repository(flux, wrapped, start):
    """The message is the one that kustomize 5.5 prints with Helm 4.2."""
    message = (
        f"{start}: Error: unknown shorthand flag: 'c' in -c\n: unable to run: 'helm version -c --short' with env=[]"
    )
    env = wrapped("kustomize", f'case "$*" in *--enable-helm*) echo "{message}" >&2; exit 1; esac')
    charts = {"helmGlobals": {"chartHome": "../../charts"}, "helmCharts": [{"name": "service"}]}
    flux.write("apps/mailer/kustomization.yaml", charts).land().append(
        "apps/mailer/kustomization.yaml", "nameSuffix: -a"
    )
    result = flux.check(env=env)
    assert (result.status, "too old to run Helm 4" in result.err) == (2, True), result


def test_only_kustomize_gets_a_higher_gogc(flux, wrapped, tmp_path, monkeypatch):
    """A small chart may print much, and its garbage would count against the limit on a render's memory."""
    monkeypatch.delenv("GOGC", raising=False)
    wrapped("helm", f'[ "$1" = template ] && echo "helm:$GOGC" >> {tmp_path}/settings')
    env = wrapped("kustomize", f'[ "$1" = build ] && echo "kustomize:$GOGC" >> {tmp_path}/settings')
    assert flux.run("render", env=env).status == 0
    settings = set((tmp_path / "settings").read_text().split())
    assert ("kustomize:400" in settings, {each for each in settings if each.startswith("helm")}) == (True, {"helm:"})
