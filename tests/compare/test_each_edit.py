"""Each edit is judged by its own effect, regardless of the other edits in its file."""

import os
import shutil
import time

import pytest

from gitops_guard.render.inputs import RenderFault
from gitops_guard.render.renderer import Renderer
from tests.support.documents import resource
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")

VALUES, PROD = "values/prod.yaml", "overlays/prod/kustomization.yaml"
ON_RESOURCES = PERMIT_ALL[:1]


def unlisted(repo):
    return sorted(each.field or each.file for each in repo.check().errors if each.kind == "unlisted")


def test_a_value_with_no_effect_is_refused_beside_a_value_with_an_allowed_effect(chart):
    chart.replace(VALUES, "replicas: 3", "replicas: 4").append(VALUES, "serviceType: LoadBalancer\nalso: 4\n")
    assert unlisted(chart) == ["also", "serviceType"]


def test_a_trial_that_runs_out_of_time_excuses_no_edit(chart, monkeypatch):
    def cut_short(renderer, trials):
        control, *others = run_trials(renderer, trials)
        return [control, *(RenderFault("it took too long", "", is_past_limit=True) for _ in others)]

    run_trials = Renderer.trials
    monkeypatch.setattr(Renderer, "trials", cut_short)
    chart.replace(VALUES, "replicas: 3", "replicas: 4").append(VALUES, "serviceType: LoadBalancer\n")
    assert "serviceType" in unlisted(chart)


def test_a_field_that_a_patch_overrides_is_refused_beside_a_field_that_it_does_not(repo):
    repo.policy(
        environments={"prod": {"kustomize": "."}}, permit=[{"id": "a", "environment": "prod", "operation": "any"}]
    )
    repo.write("kustomization.yaml", "resources: [a.yaml]\nreplicas: [{name: a, count: 3}]\n")
    repo.write("a.yaml", resource("Deployment", "a", "apps/v1") | {"spec": {"replicas": 1, "paused": False}}).land()
    assert unlisted(repo.replace("a.yaml", "replicas: 1", "replicas: 50").replace("a.yaml", "false", "true")) == [
        "spec.replicas"
    ]


def test_a_list_item_is_one_edit(overlays):
    overlays.policy(permit=ON_RESOURCES).land()
    overlays.append(PROD, "replicas:\n- {name: orders, count: 5}\n")
    overlays.replace(PROD, "images:\n", "images:\n  - {name: none, newName: other, newTag: a}\n")
    assert unlisted(overlays) == ["images[none].newName", "images[none].newTag"]


def test_an_edit_to_an_env_file_line_that_an_overlay_overrides_is_refused(repo):
    repo.policy(environments={"prod": {"kustomize": "prod"}}, permit=ON_RESOURCES)
    repo.write("base/kustomization.yaml", "configMapGenerator: [{name: a, envs: [a.env]}]").write(
        "base/a.env", "A=1\nB=1\n"
    )
    repo.write(
        "prod/kustomization.yaml",
        "resources: [../base]\nconfigMapGenerator: [{name: a, behavior: merge, literals: [B=0]}]",
    )
    assert unlisted(repo.land().write("base/a.env", "A=2\nB=2\n")) == ["B"]


def test_an_edit_that_undoes_another_edits_effect_counts_as_effective(chart):
    chart.policy(permit=ON_RESOURCES, invariants=None).replace(VALUES, "replicas: 3\n", "").land()
    [line] = [each for each in chart.read("charts/search/values.yaml").splitlines() if each.startswith("replicas")]
    chart.replace("charts/search/values.yaml", line, "replicas: 9").append(VALUES, f"{line}\n")
    assert VALUES not in [each.file for each in chart.check().errors]


def test_a_value_that_only_alters_a_random_value_is_refused_and_masked(chart):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n"
    secret += '  auth: {{ htpasswd "a" .Values.adminKey | quote }}'
    chart.write("charts/search/templates/a.yaml", secret).append("charts/search/values.yaml", "adminKey: a\n")
    chart.append(VALUES, "adminKey: strong-one\n").land()
    chart.replace(VALUES, "strong-one", "qzx").replace(VALUES, "replicas: 3", "replicas: 4")
    assert unlisted(chart) == ["adminKey"]
    assert "qzx" not in chart.check().out + chart.check(format="text").out


class TestCost:
    def test_many_similar_edits_to_manifests_need_only_two_builds(self, repo, builds):
        def lay(replicas):
            for number in range(40):
                repo.write(
                    f"{number}.yaml",
                    resource("Deployment", f"app-{number}", "apps/v1") | {"spec": {"replicas": replicas}},
                )
            return repo

        repo.policy(environments={"prod": {"kustomize": "."}}, permit=ON_RESOURCES)
        repo.write(
            "kustomization.yaml", {"namePrefix": "prod-", "resources": [f"{number}.yaml" for number in range(40)]}
        )
        lay(1).land()
        changes = lay(2).check().changes
        assert {each.resource: each.file for each in changes} == {
            f"Deployment/prod-app-{n}": f"{n}.yaml" for n in range(40)
        }
        assert len(builds) == 2

    @pytest.mark.parametrize(
        "data", ["{{ .Values.used | toJson }}", '{all: "{{ range .Values.used }}{{ . }} {{ end }}"}']
    )
    def test_a_hundred_edited_values_need_at_most_twenty_builds(self, repo, builds, data):
        def values(word):
            return {"used": {f"k{n}": word for n in range(100)}, "idle": {"a": word, "b": word}}

        repo.policy(environments={"prod": {"helm": {"chart": "c", "values": "v.yaml"}}}, permit=ON_RESOURCES)
        repo.write("c/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0").write("v.yaml", values("old"))
        repo.write("c/templates/a.yaml", f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {data}").land()
        assert unlisted(repo.write("v.yaml", values("new"))) == ["idle.a", "idle.b"]
        assert len(builds) <= 20


class TestABaseThatDoesNotRender:
    @pytest.fixture
    def broken(self, overlays):
        keep = {"id": "keep", "resource": "PersistentVolumeClaim/*", "operation": "delete", "why": "It holds the data."}
        overlays.policy(permit=PERMIT_ALL, forbid=[keep], invariants=None).land()
        return (
            overlays.replace("base/kustomization.yaml", "orders.yaml", "ordrs.yaml").land().write("a.txt", "a").land()
        )

    def test_a_change_that_fixes_the_build_passes(self, broken):
        assert broken.replace("base/kustomization.yaml", "ordrs", "orders").check().kinds == []

    def test_forbids_compare_with_the_last_commit_that_renders(self, broken):
        broken.replace("base/kustomization.yaml", "ordrs", "orders").replace(
            "base/kustomization.yaml", "  - receipts.yaml\n", ""
        )
        assert {(each.kind, each.file) for each in broken.check().errors} == {("forbidden", "base/kustomization.yaml")}


@pytest.mark.parametrize(
    ("file", "kinds"),
    [("README.md", []), ("LICENSE", []), ("templates/a.md", ["unlisted"]), ("used.md", ["unlisted"] * 3)],
)
def test_ignore_covers_a_charts_prose_that_alters_no_output(chart, file, kinds):
    used = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: {{ .Files.Get "used.md" | quote }} }'
    chart.policy(ignore=["**/*.md", "**/LICENSE"]).write("charts/search/templates/used.yaml", used)
    assert (
        chart.write(f"charts/search/{file}", "# a").land().write(f"charts/search/{file}", "# b").check().kinds == kinds
    )


class TestTheClock:
    JOB = """
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: migrate-{{ now | date "2006-01-02-150405" }}
          annotations: {at: "{{ now | unixEpoch }}", text: {{ "now" | quote }} }
        spec: {parallelism: {{ .Values.replicas }} }
    """

    @pytest.mark.parametrize("slow", ["", "1", "3", "1 2 3 4"])
    def test_the_time_of_a_render_does_not_alter_the_verdict(self, chart, tmp_path, slow):
        """The renders run one at a time, and those listed in `slow` start a second later."""
        wrapper = tmp_path / "bin/helm"
        wrapper.parent.mkdir()
        wrapper.write_text(
            f'#!/bin/sh\n[ "$1" = template ] || exec {shutil.which("helm")} "$@"\n'
            f"until mkdir {tmp_path}/lock 2>/dev/null; do sleep 0.01; done\necho >> {tmp_path}/count\n"
            f'case " {slow} " in *" $(($(wc -l < {tmp_path}/count))) "*) sleep 1.05;; esac\n'
            f'{shutil.which("helm")} "$@"; status=$?\nrmdir {tmp_path}/lock\nexit $status\n'
        )
        wrapper.chmod(0o755)
        chart.write("charts/search/templates/job.yaml", self.JOB).land().replace(VALUES, "replicas: 3", "replicas: 4")
        result = chart.check(env={"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"})
        assert [(each.resource, each.field) for each in result.errors] == [("Job/migrate-*", "spec.parallelism")]
        assert len(result.changes) == 2

    def test_a_change_to_a_value_that_depends_on_the_clock_is_still_seen(self, chart):
        template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
        template += "data: {open: '{{ and .Values.open (lt now.Year NEXT) }}'}"
        chart.write("charts/search/templates/a.yaml", template.replace("NEXT", str(time.gmtime().tm_year + 1)))
        chart.append("charts/search/values.yaml", "open: false\n").land()
        assert unlisted(chart.append(VALUES, "open: true\n")) == ["data.open"]


class TestOverridesOfAListedSource:
    def application(self, **helm):
        return resource("Application", "a", "argoproj.io/v1alpha1") | {
            "spec": {"source": {"path": "charts/search", "helm": helm}}
        }

    def unseen(self, repo):
        return [each.message for each in repo.check("--environment", "prod").findings if each.kind == "unseen"]

    def test_a_change_to_a_value_that_an_invariant_reads_is_unseen(self, chart):
        chart.write("app.yaml", self.application(parameters=[{"name": "replicas", "value": "9"}])).land()
        assert self.unseen(chart.replace(VALUES, "2Gi", "1Gi")) == [
            "Application/a overrides charts/search with spec.source.helm.parameters, which the guard does not apply"
        ]

    def test_an_override_that_only_names_the_listed_values_files_is_not_reported(self, chart):
        chart.write("app.yaml", self.application(valueFiles=[f"../../{VALUES}"])).land()
        assert self.unseen(chart.replace(VALUES, "2Gi", "1Gi")) == []

    def test_a_change_to_the_override_is_unseen(self, overlays):
        sync = resource("Kustomization", "a", "kustomize.toolkit.fluxcd.io/v1") | {"spec": {"path": "./overlays/prod"}}
        overlays.write("sync.yaml", sync).land()
        assert self.unseen(overlays.replace("sync.yaml", "  path:", "  interval: 1m\n  path:")) == []
        assert len(self.unseen(overlays.append("sync.yaml", "  components: [../more]\n"))) == 1
