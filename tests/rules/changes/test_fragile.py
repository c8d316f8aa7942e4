"""The `fragile` warnings, which say that a change may not last or may not take effect."""

import pytest

from tests.support.memory import GONE, autoscaler, flow, key_of, resource, workload
from tests.support.repos import PERMIT_ALL

API, FLAGS = "Deployment/api", "ConfigMap/flags"
RESTART = 'spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]'


@pytest.fixture
def shop(shop):
    return shop.permit_all().add(resource(FLAGS, data={"CACHE": "small", "COLOUR": "red"})).land()


def warnings(shop, **context):
    result = shop.check(**context)
    assert (result.kinds, {finding.kind for finding in result.findings} - {"fragile"}) == ([], set())
    return result.warnings


@pytest.mark.parametrize(
    ("scaler", "help"),
    [
        (autoscaler(API, 8), "set spec.minReplicas of HorizontalPodAutoscaler/api instead"),
        (
            resource("ScaledObject/x", "scaleTargetRef: {name: api}"),
            "set spec.minReplicaCount of ScaledObject/x instead",
        ),
        (autoscaler("Deployment/worker", 8), None),
    ],
)
def test_replicas_that_an_autoscaler_takes_back_get_a_warning(shop, scaler, help):
    assert [each.remedy for each in warnings(shop.add(scaler).land().scale("api", 5))] == ([help] if help else [])


def test_leaving_replicas_to_the_autoscaler_is_fine(shop):
    assert warnings(shop.add(autoscaler(API, 8)).land().scale("api", GONE).env("api", LOG="debug")) == []


def test_a_restart_alone_gets_a_warning_unless_the_author_is_a_person(shop):
    assert [each.resource for each in warnings(shop.rules(people="dana").set(API, RESTART, "now"))] == [API]
    assert warnings(shop, author="dana") == []
    assert warnings(shop.scale("api", 5)) == []


@pytest.mark.parametrize(
    ("target", "field", "value", "help"),
    [
        (API, "**.env[POOL].value", 20, "put the value in quotes"),
        (API, "**.env[POOL].value", "20", None),
        (API, "spec.replicas", "5", "write a whole number, without quotes"),
        (API, "spec.replicas", 2.5, "write a whole number, without quotes"),
        ("HorizontalPodAutoscaler/worker", "spec.minReplicas", 4, "keep spec.minReplicas at or below spec.maxReplicas"),
        ("HorizontalPodAutoscaler/worker", "spec.minReplicas", 3, None),
    ],
)
def test_a_value_that_the_api_server_refuses_gets_a_warning(shop, target, field, value, help):
    shop.add(autoscaler("Deployment/worker", 3)).land().set(target, field, value)
    assert [each.remedy for each in warnings(shop)] == ([help] if help else [])


def mount(shop, volume, how):
    shop.set(API, "spec.template.spec.volumes", [flow(f"name: v, {volume}")])
    return shop.set(API, "**.containers[api].volumeMounts", [flow(f"name: v, {how}")])


@pytest.mark.parametrize(
    ("reads", "way"),
    [
        (lambda shop: shop.env_from("api", FLAGS), "envFrom"),
        (lambda shop: shop.env("api", A=key_of(FLAGS, "CACHE"), B=key_of(FLAGS, "CACHE")), "env"),
        (lambda shop: mount(shop, "configMap: {name: flags}", "subPath: CACHE"), "subPath"),
        (lambda shop: mount(shop, "configMap: {name: flags, items: [{key: CACHE, path: c}]}", "subPath: c"), "subPath"),
        (
            lambda shop: mount(shop, "projected: {sources: [{configMap: {name: flags}}]}", "subPathExpr: $(X)"),
            "subPath",
        ),
        (lambda shop: shop.add(workload("StatefulSet/x", namespace=None, A=key_of(FLAGS, "CACHE"))), "env"),
        (lambda shop: shop.env("api", A=key_of(FLAGS, "COLOUR")), None),
        (lambda shop: shop.env_from("api", "ConfigMap/flags-2"), None),
        (lambda shop: mount(shop, "configMap: {name: flags}", "subPath: COLOUR"), None),
        (lambda shop: mount(shop, "configMap: {name: flags}", "mountPath: /etc/flags"), None),
        (lambda shop: shop.add(workload("Job/x", A=key_of(FLAGS, "CACHE"))), None),
        (lambda shop: shop.add(workload("Deployment/x", namespace="other", A=key_of(FLAGS, "CACHE"))), None),
    ],
)
def test_a_setting_that_no_pod_reads_until_it_restarts_gets_a_warning(shop, reads, way):
    found = warnings(reads(shop).land().set(FLAGS, "data.CACHE", "large"))
    assert [(each.field, f"through {way}," in each.message) for each in found] == [("data.CACHE", True)] * bool(way)


@pytest.mark.parametrize(
    ("on_workload", "on_config", "is_reloaded"),
    [
        ("reloader.stakater.com/auto: 'true'", "", True),
        ("reloader.stakater.com/auto: 'false'", "", False),
        ("configmap.reloader.stakater.com/reload: 'a, flags'", "", True),
        ("configmap.reloader.stakater.com/reload: a", "", False),
        ("reloader.stakater.com/search: 'true'", "reloader.stakater.com/match: 'true'", True),
        ("reloader.stakater.com/search: 'true'", "", False),
        ("reloader.stakater.com/auto: 'true'", "reloader.stakater.com/ignore: 'true'", False),
    ],
)
def test_there_is_no_warning_if_reloader_restarts_the_workload(shop, on_workload, on_config, is_reloaded):
    shop.env_from("api", FLAGS).set(API, "metadata.annotations", flow(on_workload))
    shop.set(FLAGS, "metadata.annotations", flow(on_config)).land().set(FLAGS, "data.CACHE", "large")
    assert len(warnings(shop)) == (not is_reloaded)


def test_the_restart_that_the_help_names_ends_the_warning_and_more_replicas_do_not(shop):
    [finding] = warnings(shop.env_from("api", FLAGS).land().set(FLAGS, "data.CACHE", "large").scale("api", 5))
    assert "restartedAt" in finding.remedy
    assert warnings(shop.set(API, RESTART, "now")) == []


def test_an_edit_to_a_label_of_the_configmap_needs_no_restart(shop):
    assert warnings(shop.env_from("api", FLAGS).land().set(FLAGS, "metadata.labels.a", "b")) == []


def test_each_of_many_configmaps_finds_its_own_reader(shop):
    for number in range(20):
        shop.add(resource(f"ConfigMap/c{number}", namespace=None, data={"A": "1"}))
        shop.add(workload(f"Deployment/d{number}", A=key_of(f"ConfigMap/c{number}", "A")))
    shop.land()
    for number in range(20):
        shop.set(f"ConfigMap/c{number}", "data.A", "2")
    assert sorted(each.message.split()[0:3:2] for each in warnings(shop)) == sorted(
        [f"Deployment/d{number}", f"ConfigMap/c{number}"] for number in range(20)
    )


@pytest.mark.needs("kustomize")
class TestRendered:
    def lay(self, repo, hashed):
        generator = {"name": "flags", "literals": ["CACHE=small"], "options": {"disableNameSuffixHash": not hashed}}
        repo.write("app/api.yaml", workload(API, 4, None, A=key_of(FLAGS, "CACHE")))
        overlay = {
            "resources": ["api.yaml"],
            "replicas": [{"name": "api", "count": 6}],
            "configMapGenerator": [generator],
        }
        repo.write("app/kustomization.yaml", overlay)
        return repo.policy(permit=PERMIT_ALL, environments={"prod": {"kustomize": "app"}}).land()

    @pytest.mark.parametrize("hashed", [True, False])
    def test_a_configmap_with_a_hash_in_its_name_needs_no_restart(self, repo, hashed):
        assert len(warnings(self.lay(repo, hashed).replace("app/kustomization.yaml", "small", "large"))) == (not hashed)

    def test_an_edit_that_the_overlay_overrides_gets_a_warning(self, repo):
        [finding] = warnings(self.lay(repo, True).replace("app/api.yaml", "replicas: 4", "replicas: 5"))
        assert (finding.environment, finding.file) == ("prod", "app/api.yaml")


def test_a_secret_of_the_same_name_is_not_that_configmap(shop):
    shop.env_from("api", FLAGS).add(resource("Secret/flags", data={"CACHE": "YQ=="})).land()
    assert warnings(shop.set("Secret/flags", "data.CACHE", "Yg==")) == []


def test_restarting_one_reader_of_a_configmap_leaves_the_warning_for_the_other(shop):
    shop.env_from("api", FLAGS).env_from("worker", FLAGS).land().set(FLAGS, "data.CACHE", "large").set(
        API, RESTART, "now"
    )
    assert [finding.message.split()[0] for finding in warnings(shop)] == ["Deployment/worker"]


def parent(label, spec, **metadata):
    group = {"K": "kustomize.toolkit.fluxcd.io", "H": "helm.toolkit.fluxcd.io", "A": "argoproj.io"}[label[0]]
    body = resource(label, spec, apiVersion=f"{group}/v1")
    return body | {"metadata": body["metadata"] | metadata}


@pytest.mark.parametrize(
    ("kind", "spec", "metadata", "warns"),
    [
        ("Kustomization", "path: data, prune: true", {}, True),
        ("Kustomization", "path: data, prune: false", {}, False),
        ("Kustomization", "path: data, prune: true, deletionPolicy: Orphan", {}, False),
        ("HelmRelease", "chartRef: {name: db}", {}, True),
        ("HelmRelease", "chartRef: {name: db}, suspend: true", {}, False),
        ("Application", "source: {path: data}", {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}, True),
        ("Application", "source: {path: data}", {}, False),
    ],
)
def test_renaming_a_parent_warns_if_its_resources_may_be_deleted_with_it(shop, kind, spec, metadata, warns):
    shop.add(parent(f"{kind}/old", spec, **metadata)).land().set(f"{kind}/old", "metadata.name", "new")
    assert [each.resource for each in warnings(shop)] == [f"{kind}/old"] * warns


@pytest.mark.parametrize(("name", "warns"), [("other", True), ("db", False)])
def test_another_release_name_reinstalls_the_release(shop, name, warns):
    shop.add(parent("HelmRelease/db", "chartRef: {name: db}")).land().set("HelmRelease/db", "spec.releaseName", name)
    assert [each.field for each in warnings(shop)] == ["spec.releaseName"] * warns


@pytest.mark.parametrize(
    ("annotations", "count"),
    [
        ({}, 1),
        ({"helm.sh/hook": "pre-upgrade"}, 0),
        ({"kustomize.toolkit.fluxcd.io/force": "Enabled"}, 0),
        ({"argocd.argoproj.io/sync-options": "Force=true,Replace=true"}, 0),
        ({"argocd.argoproj.io/sync-options": "Prune=false"}, 1),
    ],
)
def test_edits_to_a_jobs_template_get_one_warning_unless_the_job_is_recreated(shop, annotations, count):
    job = resource("Job/migrate", "template: {spec: {containers: [{name: a, image: 'a:1', args: [up]}]}}")
    shop.add(job).set("Job/migrate", "metadata.annotations", annotations).land()
    shop.set("Job/migrate", "**.image", "a:2").set("Job/migrate", "**.args", ["down"])
    assert len(warnings(shop)) == count


OLD, NEW = (f"sha256:{digit * 64}" for digit in "ab")


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        (f"a:1@{OLD}", f"a:2@{OLD}", 1),
        (f"a:1@{OLD}", f"a:2@{NEW}", 0),
        (f"a@{OLD}", f"a:1@{OLD}", 0),
        ({"tag": f"1@{OLD}"}, {"tag": f"2@{OLD}"}, 1),
        ({"tag": "1", "digest": OLD}, {"tag": "2", "digest": OLD}, 1),
        ({"tag": "1", "digest": ""}, {"tag": "2", "digest": ""}, 0),
    ],
)
def test_a_new_tag_with_the_old_digest_gets_a_warning(shop, before, after, count):
    shop.write("values.yaml", {"image": before}).land().write("values.yaml", {"image": after})
    assert ["old digest" in each.message for each in warnings(shop)] == [True] * count


def test_an_edit_to_a_suspended_release_warns_but_the_edit_that_suspends_it_does_not(shop):
    release = resource("HelmRelease/mail", "values: {pods: 1}") | {"apiVersion": "helm.toolkit.fluxcd.io/v2"}
    assert warnings(shop.add(release).land().set("HelmRelease/mail", "spec.suspend", True)) == []
    [warning] = warnings(shop.land().set("HelmRelease/mail", "spec.values.pods", 2))
    assert warning.message.startswith("HelmRelease/mail is suspended")
    assert warnings(shop.set("HelmRelease/mail", "spec.suspend", False)) == []
