"""When `verify` counts a change as applied, and an object as ready, on a real API server."""

import subprocess

import pytest
import yaml

from gitops_guard.model.documents import Doc, identity_of
from gitops_guard.verify.readiness import delay_of
from tests.support.cluster import named
from tests.support.servers import wait_for
from tests.support.sites import LIVE, outcomes, stage, workload

pytestmark = LIVE
AT_ONCE = ("--timeout", "0s")


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def config(name, **data):
    return named("ConfigMap", name, data=data)


def database(name, **spec):
    return named("Cluster", name, "postgresql.cnpg.io/v1", spec=spec)


def secret(name, **sections):
    return named("Secret", name, **sections)


def edits_of(make, **edits):
    return [(old and make(name, **old), new and make(name, **new)) for name, (old, new) in edits.items()]


def idle(name, spec=None, **more):
    return workload(name, spec={"replicas": 0} | (spec or {}), **more)


INIT = [{"name": name, "image": "busybox:1"} for name in "ab"]
PROBE = {"httpGet": {"port": 80}}
EDITS = [
    *edits_of(
        idle,
        quantity=({"resources": {"limits": {"cpu": 1}}}, {"resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}}),
        text=({"env": variables(A="1")}, {"env": variables(A="1000m")}),
        emptied=({"env": variables(A="1")}, {"env": variables(A="")}),
        empty=({"env": variables(A="1")}, {"env": variables(A="1", B="")}),
        dropped=({"env": variables(A="1", B="2")}, {"env": variables(A="1")}),
        argument=({"args": ["a", "b", "c"]}, {"args": ["a", "c"]}),
        inserted=({"ports": [{"containerPort": 80}]}, {"ports": [{"containerPort": 81}, {"containerPort": 80}]}),
        order=({"pod": {"initContainers": INIT}}, {"pod": {"initContainers": INIT[::-1]}}),
        defaulted=({"imagePullPolicy": "Always"}, {"stdin": False}),
        probe=({"livenessProbe": PROBE | {"timeoutSeconds": 9}}, {"livenessProbe": PROBE}),
        surge=({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 3}}}}, {"spec": {}}),
        omitted=({"pod": {"hostPID": True}}, {"pod": {"hostPID": False}}),
        false=({"pod": {}}, {"pod": {"automountServiceAccountToken": False}}),
        volume=({"pod": {}}, {"pod": {"volumes": [{"name": "tmp", "emptyDir": {}}]}}),
        created=(None, {"resources": {"requests": {"cpu": 0.1}}, "env": variables(A=""), "args": []}),
        deleted=({"pod": {}}, None),
    ),
    *edits_of(
        config,
        embedded=({"app.yaml": "db: {pool: 5, x: 1}\n"}, {"app.yaml": "db: {pool: 6}\n"}),
        script=({"run": "echo ${HOME} twice"}, {"run": "echo ${HOME}"}),
        filled=({"dsn": "${KEY} pool=1"}, {"dsn": "${KEY} pool=2"}),
        blank=({"a": "1"}, {"a": "1", "b": ""}),
    ),
    *edits_of(
        secret,
        written=({"stringData": {"key": "first-secret-value"}}, {"stringData": {"key": "second-secret-value"}}),
        encoded=({"data": {"key": "Zmlyc3Q="}}, {"stringData": {"key": "second-secret-value"}}),
    ),
    *edits_of(
        database,
        schema=({"instances": 3, "size": 1}, {"size": 1}),
        reshaped=({"values": {"image": "a"}}, {"values": {"image": {"tag": "b"}}}),
        zero=({"size": 1}, {"size": 1, "enabled": False}),
    ),
    (None, named("ClusterRole", "cluster-wide", "rbac.authorization.k8s.io/v1", "ignored", rules=[])),
]


def test_each_kind_of_edit_is_missed_before_the_sync_and_seen_after_it(site):
    site.repo.write("all.yaml", yaml.safe_dump_all(old for old, _ in EDITS if old))
    site.land().repo.write("all.yaml", yaml.safe_dump_all(new for _, new in EDITS if new)).land()
    site.apply(config("filled", dsn="a-secret-value pool=1"))
    result = site.verify(*AT_ONCE)
    assert set(result.kinds) == {"not-applied"}
    assert {finding.resource.partition("/")[2] for finding in result.errors} == {
        (old or new)["metadata"]["name"] for old, new in EDITS
    }
    assert not any(text in result.out + result.err for text in ("-secret-value", "Zmlyc3Q", "first"))
    for old, new in EDITS:
        if old:
            site.plane.call("DELETE", site.path(old))
        if new:
            site.apply(new | {"metadata": {"name": new["metadata"]["name"]}})
    assert site.verify().findings == []


def test_removing_a_value_that_is_the_default_is_no_difference(site):
    site.repo.write("api.yaml", workload("api", imagePullPolicy="IfNotPresent", spec={"replicas": 1}))
    site.repo.write("pg.yaml", database("pg", instances=1, size=1))
    site.land().repo.write("api.yaml", workload("api")).write("pg.yaml", database("pg", size=1))
    result = site.land().verify()
    assert (result.findings, stage(result, "applied")["detail"]["verified"]) == ([], 3)


def test_values_that_the_cluster_cannot_show_are_named_and_not_counted_as_verified(site):
    def write(version):
        site.repo.write("values.yaml", {"replicas": version})
        site.repo.write("keys.yaml", secret("keys", data={"key": f"ENC[AES256_GCM,data:{version}]"}, sops={"mac": "x"}))
        return site.repo.write("flags.yaml", config("flags", pool=f"${{POOL_{version}}}"))

    write(1).land()
    write(2).land()
    site.apply(config("flags", pool="20", mode="fast"))
    result = site.verify()
    assert (result.status, result.out) == (2, "")
    assert all(name in result.err for name in ("no change to verify", "values.yaml", "Secret/keys", "data.pool"))
    write(3).write("flags.yaml", config("flags", pool="${POOL_3}", mode="fast")).land()
    result = site.verify()
    assert (result.kinds, [each.file for each in result.warnings]) == ([], ["flags.yaml", "keys.yaml", "values.yaml"])
    detail = stage(result, "applied")["detail"]
    assert (detail["verified"], detail["unverified"]) == (1, 3)


def test_the_readers_of_a_changed_configmap_are_restarted_and_no_others(site):
    reads = {"envFrom": [{"configMapRef": {"name": "flags"}}]}
    mounts = {"volumes": [{"name": "v", "configMap": {"name": "flags"}}]}
    site.repo.write("flags.yaml", config("flags", mode="slow")).write("api.yaml", workload("api", **reads))
    site.repo.write("other.yaml", workload("other"))
    site.apply(workload("from-a-chart", "StatefulSet", pod=mounts, volumeMounts=[{"name": "v", "mountPath": "/v"}]))
    site.land().repo.replace("flags.yaml", "slow", "fast")
    result = site.land().verify("--restart")
    assert result.kinds == []
    assert stage(result, "restart")["detail"]["resources"] == ["Deployment/api", "StatefulSet/from-a-chart"]


def test_a_ready_condition_counts_only_at_the_current_generation(site):
    site.repo.write("pg.yaml", database("pg", instances=2))
    site.land().repo.write("pg.yaml", database("pg", instances=3))
    site.land()
    for status, generation, kinds in [("True", 1, ["not-ready"]), ("False", 2, ["not-ready"]), ("True", 2, [])]:
        condition = {"type": "Ready", "status": status, "observedGeneration": generation}
        site.plane.merge(site.path(database("pg")) + "/status", {"status": {"conditions": [condition]}})
        assert site.verify(*AT_ONCE).kinds == kinds


def test_a_kind_that_the_cluster_does_not_serve_yet_is_waited_for(site):
    site.land().repo.write("queue.yaml", named("Queue", "jobs", "queues.example.com/v1", spec={"size": 3})).land()
    with site.start() as running:
        running.until("waiting for Queue/jobs")
        site.plane.add_kind("queues.example.com", "Queue")
        site.sync()
        assert running.result().kinds == []


def test_the_namespace_option_applies_to_resources_that_name_none(site):
    site.land().repo.write("flags.yaml", config("flags", mode="fast"))
    site.land().log_in(namespace=None)
    [finding] = site.verify(*AT_ONCE).errors
    assert finding.message == "ConfigMap/flags in namespace default should be there, but it is not there"
    assert site.verify("--namespace", site.namespace).kinds == []


@pytest.mark.needs("kustomize")
def test_a_generated_configmap_has_arrived_once_its_readers_name_the_new_hash(site):
    def render():
        built = subprocess.run(["kustomize", "build", site.repo.path / "prod"], capture_output=True, check=True)
        return list(yaml.safe_load_all(built.stdout))

    ceiling = {"limit": 50, "sum": [{"resource": "Deployment/*", "env": "POOL", "times": "pods"}]}
    site.repo.policy(
        environments={"prod": {"kustomize": "prod"}}, invariants=[{"id": "pool", "why": "Logins.", "ceiling": ceiling}]
    )
    site.repo.write("prod/api.yaml", workload("api", envFrom=[{"configMapRef": {"name": "flags"}}]))
    generator = {"name": "flags", "literals": ["POOL=10"]}
    site.repo.write("prod/kustomization.yaml", {"resources": ["api.yaml"], "configMapGenerator": [generator]}).land()
    site.apply(*render())
    site.repo.replace("prod/kustomization.yaml", "POOL=10", "POOL=20").land()
    flags, api = render()
    site.apply(flags)
    [finding] = site.verify(*AT_ONCE).errors
    assert (finding.kind, finding.resource, finding.environment) == ("not-applied", "Deployment/api", "prod")
    site.apply(api)
    result = site.verify()
    assert (result.findings, outcomes(result)["invariants"]) == ([], "passed")
    site.plane.merge(site.path(api), {"spec": {"replicas": 3}})
    assert [finding.detail["total"] for finding in site.verify().errors] == [60]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_readiness_agrees_with_kubectl_rollout_status(site, kind):
    def verdicts():
        live = site.plane.call("GET", site.path(workload("app", kind)))
        flags = (f"--kubeconfig={site.kubeconfig}", f"--cache-dir={site.plane.folder / 'cache'}", "--watch=false")
        said = subprocess.run(["kubectl", "rollout", "status", f"{kind}/app", *flags], capture_output=True, check=True)
        if live == site.plane.call("GET", site.path(live)):
            return delay_of(Doc(live, identity=identity_of(live))) is None, b"Waiting" not in said.stdout
        return None

    for image, is_ready in (("app:1", True), ("app:broken", False)):
        site.apply(workload("app", kind, image=image))
        seen = []
        while not seen or seen[-1][1] != is_ready:
            seen.append(wait_for(verdicts, "a moment of calm"))
            assert len(seen) < 500
        assert all(ours == kubectls for ours, kubectls in seen)


@pytest.mark.needs("helm")
def test_helm_values_are_verified_by_what_they_render_in_the_named_environment(site):
    def environment(namespace):
        return {"helm": {"chart": "chart", "values": ["values.yaml"], "namespace": namespace}}

    site.repo.policy(environments={"prod": environment(site.namespace), "staging": environment("default")})
    site.repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0"})
    site.repo.write("chart/templates/flags.yaml", config("flags", mode="{{ .Values.mode }}"))
    hook = config("migration", mode="{{ .Values.mode }}")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
    site.repo.write("chart/templates/hook.yaml", hook).write("values.yaml", {"mode": "slow"}).land()
    site.repo.write("values.yaml", {"mode": "fast"}).land()
    site.apply(config("flags", mode="fast"))
    result = site.verify("--environment", "prod")
    assert (result.kinds, [finding.resource for finding in result.warnings]) == ([], ["ConfigMap/migration"])
    [finding] = site.verify("--environment", "staging", *AT_ONCE).errors
    assert (finding.kind, finding.file, finding.line) == ("not-applied", "values.yaml", 1)


def test_a_limit_in_terraform_is_read_from_git_and_its_resources_are_not_awaited(site):
    limit = {"resource": "aws_db_instance/db", "field": "instance_class", "table": {"small": 50, "large": 100}}
    ceiling = {"limit": limit, "sum": [{"resource": "Deployment/*", "env": "POOL", "times": "pods"}]}
    site.repo.policy(
        environments={"prod": [{"files": "apps/**"}, {"terraform": "infra"}]},
        invariants=[{"id": "pool", "why": "Logins.", "ceiling": ceiling}],
    )
    site.repo.write("infra/main.tf", 'resource "aws_db_instance" "db" { instance_class = "large" }\n')
    site.repo.write("apps/api.yaml", workload("api", env=[{"name": "POOL", "value": "10"}])).land()
    api = workload("api", env=[{"name": "POOL", "value": "20"}])
    site.repo.write("apps/api.yaml", api).replace("infra/main.tf", "large", "small")
    result = site.land().verify()
    assert (result.errors, outcomes(result)["invariants"]) == ([], "passed")
    site.plane.merge(site.path(api), {"spec": {"replicas": 3}})
    assert [(finding.detail["total"], finding.detail["allowed"]) for finding in site.verify().errors] == [(60, 50)]
