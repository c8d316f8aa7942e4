"""`verify` on a removed field that a real API server fills in again, for each way of deploying."""

import copy
import subprocess
from functools import reduce
from operator import getitem

import pytest
import yaml

from gitops_guard.values.data import value_at
from tests.support.cluster import named
from tests.support.sites import LIVE, stage, workload

pytestmark = LIVE
AT_ONCE = ("--timeout", "0s")
ADMISSION = "admissionregistration.k8s.io/v1"
# This webhook matches nothing, so it is never called.
WEBHOOK = {
    "name": "check.example.com",
    "clientConfig": {"service": {"namespace": "default", "name": "none"}},
    "admissionReviewVersions": ["v1"],
    "sideEffects": "None",
}
POD = {"restartPolicy": "Never", "containers": [{"name": "job", "image": "job:1"}]}
JOB = {"suspend": True, "template": {"spec": POD}}
STORAGE = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}}
SCALER = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}, "maxReplicas": 3}
MEMORY = {
    "type": "Resource",
    "resource": {"name": "memory", "target": {"type": "Utilization", "averageUtilization": 5}},
}
RULE = {"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["nothings"]}
VALIDATION = {"matchConstraints": {"resourceRules": [RULE]}, "validations": [{"expression": "true"}]}
CONTAINER = ("spec", "template", "spec", "containers", 0)


def removals(name):
    """Returns one case for each kind: an object, the path of a field that has a default, and another value for it."""

    def of(kind, version="v1", **more):
        return named(kind, name, version, **more)

    idle, sticky = {"replicas": 0}, {"ports": [{"port": 80}], "sessionAffinity": "ClientIP"}
    pods = workload(name)["spec"]["template"]
    return [
        (workload(name, spec=idle), ("spec", "strategy"), {"rollingUpdate": {"maxSurge": 3}}),
        (workload(name, "StatefulSet", spec=idle), ("spec", "updateStrategy"), {"type": "OnDelete"}),
        (workload(name, "DaemonSet", {"nodeSelector": {"no": "node"}}), ("spec", "revisionHistoryLimit"), 2),
        (of("Job", "batch/v1", spec=JOB), ("spec", "podReplacementPolicy"), "Failed"),
        (
            of("CronJob", "batch/v1", spec={"schedule": "0 0 * * *", "jobTemplate": {"spec": JOB}}),
            ("spec", "concurrencyPolicy"),
            "Forbid",
        ),
        (of("Service", spec=sticky), ("spec", "sessionAffinityConfig"), {"clientIP": {"timeoutSeconds": 60}}),
        (
            of("NetworkPolicy", "networking.k8s.io/v1", spec={"podSelector": {}}),
            ("spec", "policyTypes"),
            ["Ingress", "Egress"],
        ),
        (of("HorizontalPodAutoscaler", "autoscaling/v2", spec=SCALER), ("spec", "metrics"), [MEMORY]),
        (
            of("ValidatingWebhookConfiguration", ADMISSION, webhooks=[WEBHOOK]),
            ("webhooks", 0, "failurePolicy"),
            "Ignore",
        ),
        (of("MutatingWebhookConfiguration", ADMISSION, webhooks=[WEBHOOK]), ("webhooks", 0, "timeoutSeconds"), 1),
        (of("ValidatingAdmissionPolicy", ADMISSION, spec=VALIDATION), ("spec", "failurePolicy"), "Ignore"),
        (of("PersistentVolume", spec=STORAGE), ("spec", "persistentVolumeReclaimPolicy"), "Delete"),
        (of("CSIDriver", "storage.k8s.io/v1", spec={"attachRequired": False}), ("spec", "requiresRepublish"), True),
        (of("ReplicationController", spec=idle | {"template": pods}), (*CONTAINER, "imagePullPolicy"), "Never"),
        (of("PodTemplate", template=pods), ("template", "spec", "dnsPolicy"), "Default"),
    ]


def with_value(body, path, value):
    body = copy.deepcopy(body)
    reduce(getitem, path[:-1], body)[path[-1]] = value
    return body


def kubectl(site, *args):
    flags = (f"--kubeconfig={site.kubeconfig}", f"--cache-dir={site.plane.folder / 'cache'}")
    done = subprocess.run(["kubectl", *flags, *args], cwd=site.repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def merge(site, before, after, deploy=("apply", "--server-side")):
    """Deploys `before`, and commits the change from `before` to `after` without deploying it."""
    site.repo.write("all.yaml", yaml.safe_dump_all(before)).land()
    kubectl(site, *deploy, "--filename=all.yaml")
    site.repo.write("all.yaml", yaml.safe_dump_all(after)).land()


def kinds_in(findings):
    return {finding.resource.partition("/")[0] for finding in findings}


@pytest.mark.parametrize("deploy", [("apply", "--server-side"), ("apply",)], ids=" ".join)
def test_a_removal_from_each_of_fifteen_kinds_is_missed_before_the_sync_and_seen_after_it(site, deploy):
    cases = removals(site.namespace)
    merge(site, [with_value(*case) for case in cases], [body for body, _, _ in cases], deploy)
    result = site.verify(*AT_ONCE)
    assert (set(result.kinds), len(kinds_in(result.errors))) == ({"not-applied"}, 15)
    kubectl(site, *deploy, "--filename=all.yaml")
    for body, path, _ in cases:
        assert path[-1] in reduce(getitem, path[:-1], site.plane.call("GET", site.path(body))), body["kind"]
    result = site.verify()
    assert (result.findings, stage(result, "applied")["detail"]["unverified"]) == ([], 0)


def policy(**spec):
    return named("NetworkPolicy", "deny", "networking.k8s.io/v1", spec={"podSelector": {}} | spec)


@pytest.mark.parametrize("deploy", [("apply", "--server-side"), ("apply",)], ids=" ".join)
def test_managed_fields_show_whether_a_value_that_equals_the_default_was_removed(site, deploy):
    merge(site, [policy(policyTypes=["Ingress"])], [policy()], deploy)
    assert site.verify(*AT_ONCE).kinds == ["not-applied"]
    kubectl(site, *deploy, "--filename=all.yaml")
    assert site.verify().findings == []


@pytest.mark.parametrize("deploy", [("apply", "--server-side"), ("apply",)], ids=" ".join)
def test_a_value_that_another_manager_has_set_is_not_taken_for_a_default(site, deploy):
    merge(site, [policy(policyTypes=["Ingress", "Egress"])], [policy()], deploy)
    kubectl(site, *deploy, "--filename=all.yaml")
    site.plane.merge(site.path(policy()), {"spec": {"policyTypes": ["Egress"]}})
    assert site.verify(*AT_ONCE).kinds == ["not-applied"]


def test_a_removal_gives_a_warning_if_the_deployer_also_owns_the_defaults(site):
    """Helm 3 deploys this way: it updates objects and keeps no last-applied annotation."""
    merge(site, [policy(policyTypes=["Ingress", "Egress"])], [policy()], ("create", "--field-manager=helm"))
    assert set(site.verify(*AT_ONCE).kinds) == {"not-applied"}
    kubectl(site, "replace", "--field-manager=helm", "--filename=all.yaml")
    result = site.verify()
    assert (result.kinds, ["may not be a default" in each.message for each in result.warnings]) == ([], [True])


def test_a_removed_value_that_the_server_keeps_is_reported(site):
    def objects(pod, service):
        return [workload("api", pod=pod, spec={"replicas": 0}), named("Service", "api", spec=service)]

    ports = {"ports": [{"port": 80}]}
    merge(site, objects({"serviceAccountName": "admin"}, ports | {"clusterIP": "None"}), objects({}, ports))
    kubectl(site, "apply", "--server-side", "--filename=all.yaml")
    live = site.plane.call("GET", site.path(workload("api")))
    assert value_at(live, ("spec", "template", "spec", "serviceAccountName")) == "admin"
    result = site.verify(*AT_ONCE)
    assert (kinds_in(result.errors), kinds_in(result.warnings)) == ({"Deployment"}, {"Service"})


def test_restart_policy_always_is_not_taken_for_the_default_of_a_sidecar(site):
    def api(**sidecar):
        return workload("api", pod={"initContainers": [{"name": "proxy", "image": "proxy:1"} | sidecar]})

    merge(site, [api(restartPolicy="Always")], [api()])
    assert site.verify(*AT_ONCE).kinds == ["not-applied"]
