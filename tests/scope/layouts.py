"""Small manifests and policies for the tests of one workload's scope."""

from tests.support.repos import NOW

SCALE = {
    "id": "scale",
    "resource": ["Deployment/*", "HorizontalPodAutoscaler/*", "ScaledObject/*"],
    "operation": "scale",
    "bound": {"min": 1, "max": 20},
}
POOLS = {"id": "pools", "resource": "Deployment/*", "operation": "change", "env": "DB_POOL_SIZE", "bound": {"min": 2}}
SETTINGS = {"id": "settings", "resource": "ConfigMap/*", "operation": "change", "field": "data", "bound": {"max": 50}}
AUTOSCALER_TEMPLATE = """
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  maxReplicas: {{ .Values.mostPods }}
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
"""


def resource(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def deployment(name, volumes=None, **container):
    pod = {"containers": [{"name": "main", "image": "web:1.0.0", **container}]}
    pod |= {"volumes": volumes} if volumes else {}
    return resource("apps/v1", "Deployment", name, spec={"replicas": 3, "template": {"spec": pod}})


def config_map(name, **data):
    return resource("v1", "ConfigMap", name, data=data)


def autoscaler(target):
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": target}
    spec = {"minReplicas": 2, "maxReplicas": 5, "scaleTargetRef": reference}
    return resource("autoscaling/v2", "HorizontalPodAutoscaler", target, spec=spec)


def text_of_scope(repo, subject, *args):
    result = repo.run("scope", "--now", NOW, "--agent", subject, *args)
    assert result.status == 0, result.err
    return result.out


def data_of_scope(repo, subject):
    return repo.run("scope", "--now", NOW, "--agent", "--format", "json", subject).json


def values_of_scope(repo, subject):
    return [value for rule in data_of_scope(repo, subject)["permits"] for value in rule["values"]]


def value_of_scope(repo, subject, name, environment="prod"):
    [value] = [
        value
        for value in values_of_scope(repo, subject)
        if (value["name"], value["environment"]) == (name, environment)
    ]
    return value
