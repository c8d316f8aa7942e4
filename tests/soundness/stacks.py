"""Generates workloads and their scalers, as files, overlays or a chart. Nothing here uses the code under test."""

import json
import math
import subprocess
from copy import deepcopy

import yaml

from tests.soundness.shops import resource

LAYOUTS = ("files", "overlay", "chart")
PAUSED = "autoscaling.keda.sh/paused-replicas"


def _pod(chance):
    entry = {"name": "POOL", "value": str(chance.randint(1, 9))}
    sources = [{"env": [entry]}, {"env": [entry]}, {"envFrom": [{"configMapRef": {"name": "shared"}}]}]
    return {
        "spec": {
            "containers": [
                {"name": f"c{n}", "image": "a:1", **chance.choice(sources)} for n in range(chance.randint(1, 2))
            ]
        }
    }


def _scaler(chance, kind, name):
    target = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": kind, "name": name}}
    keda = resource("keda.sh/v1alpha1", "ScaledObject", name, spec=target | chance.choice([{}, {"maxReplicaCount": 7}]))
    keda["metadata"] |= chance.choice([{}, {"annotations": {PAUSED: str(chance.choice([1, 20]))}}])
    hpa = resource(
        "autoscaling/v2", "HorizontalPodAutoscaler", name, spec=target | {"maxReplicas": chance.randint(2, 9)}
    )
    return chance.choice([[], [], [hpa], [keda]])


def workload(chance, name):
    """Returns one workload, and the objects that decide its number of pods."""
    replicas = chance.choice([{}, {"replicas": chance.randint(0, 5)}])
    deployment = resource("apps/v1", "Deployment", name, spec=replicas | {"template": _pod(chance)})
    strategy = {"strategy": chance.choice([{"canary": {}}, {"canary": {"maxSurge": 2}}, {"blueGreen": {}}])}
    rollout = resource("argoproj.io/v1alpha1", "Rollout", name, spec=strategy | {"replicas": chance.randint(1, 6)})
    form = chance.choice(["deployment", "reference", "rollout", "job"])
    if form == "job":
        spec = {"maxReplicaCount": 3, "jobTargetRef": {"parallelism": chance.randint(1, 3), "template": _pod(chance)}}
        return [resource("keda.sh/v1alpha1", "ScaledJob", name, spec=spec)]
    if form == "deployment":
        return [deployment, *_scaler(chance, "Deployment", name)]
    if form == "rollout":
        rollout["spec"]["template"] = _pod(chance)
        return [rollout, *_scaler(chance, "Rollout", name)]
    rollout["spec"]["workloadRef"] = {
        "kind": "Deployment",
        "name": name,
        "scaleDown": chance.choice(["never", "onsuccess"]),
    }
    return [deployment, rollout, *_scaler(chance, "Rollout", name)]


def make_stack(chance):
    """Returns groups of documents, keyed by name."""
    stack = {name: workload(chance, name) for name in ("api", "worker", "mail")}
    return stack | {"shared": [resource("v1", "ConfigMap", "shared", data={"POOL": str(chance.randint(1, 9))})]}


def cluster_scoped(chance):
    """Returns a CRD for a cluster-scoped kind, and a cluster-scoped resource that names a namespace anyway."""
    spec = {"group": "example.com", "scope": "Cluster", "names": {"kind": "Gate"}}
    definition = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gates.example.com", spec=spec)
    kinds = [
        ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
        ("cert-manager.io/v1", "ClusterIssuer"),
        ("example.com/v1", "Gate"),
    ]
    return definition, resource(*chance.choice(kinds), "wide")


def changed(chance, stack):
    """Returns the stack with one workload generated again, and perhaps another one renamed."""
    api = workload(chance, "api")
    # A Rollout that gives up its own template loses its pool, and that is `unknown`.
    while stack["api"][0]["kind"] == "Rollout" and "workloadRef" in str(api):
        api = workload(chance, "api")
    stack = deepcopy(stack) | {"api": api}
    if chance.random() < 0.5:
        stack["post"] = json.loads(json.dumps(stack.pop("mail")).replace('"mail"', '"post"'))
    return stack


def lay(repo, chance, stack, layout):
    """Writes the stack into the repository, and returns its source for the policy."""
    for path in [old for old in repo.path.glob("*/**/*") if ".git" not in old.parts and not old.is_dir()]:
        path.unlink()
    folder, names = {"files": "apps", "overlay": "base", "chart": "chart/templates"}[layout], []
    for name, docs in stack.items():
        names.append(file := name + chance.choice([".yaml", ".yml", "-2.yaml"]))
        text = yaml.safe_dump_all(docs)
        if layout == "chart":
            text = text.replace("maxSurge: 2", "maxSurge: {{ .Values.surge }}")
        if chance.random() < 0.3:
            target = f"common/{name}{chance.choice(['.yaml', '.txt'])}"
            repo.write(target, text).link(f"{folder}/{file}", "../" * (folder.count("/") + 1) + target)
        else:
            repo.write(f"{folder}/{file}", text)
    if layout == "overlay":
        patch = json.dumps([{"op": "add", "path": "/spec/replicas", "value": chance.randint(1, 9)}])
        repo.write("base/kustomization.yaml", {"resources": names})
        patches = [{"target": {"kind": chance.choice(["Deployment", "Rollout"])}, "patch": patch}]
        repo.write("prod/kustomization.yaml", {"resources": ["../base"], "namespace": "shop", "patches": patches})
        return {"kustomize": "prod"}
    if layout == "chart":
        repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "stack", "version": "1.0.0"})
        repo.write("env/prod.yaml", {"surge": chance.randint(1, 4)})
        return {"helm": {"chart": "chart", "values": "env/prod.yaml", "namespace": "shop"}}
    return {"files": "apps/**"}


def deployed(repo, layout):
    """Returns the documents that the real kustomize or Helm renders from the work tree."""
    command = {
        "overlay": "kustomize build --load-restrictor=LoadRestrictionsNone prod",
        "chart": "helm template chart -f env/prod.yaml",
    }
    if layout == "files":
        text = "\n---\n".join(path.read_text() for path in (repo.path / "apps").iterdir())
    else:
        text = subprocess.run(command[layout].split(), cwd=repo.path, capture_output=True, check=True).stdout
    return list(filter(None, yaml.safe_load_all(text)))


def connections(docs, surge):
    """Returns the sum of POOL over every pod that can run."""
    named = {(doc["kind"], doc["metadata"]["name"]): doc for doc in docs}

    def pods(kind, name):
        spec = named[kind, name]["spec"]
        counts = [spec.get("replicas", 1)]
        for scaler in (
            doc
            for doc in docs
            if doc.get("spec", {}).get("scaleTargetRef", {}).items() >= {("kind", kind), ("name", name)}
        ):
            counts.append(scaler["spec"].get("maxReplicas") or scaler["spec"].get("maxReplicaCount", 100))
            counts.append(int(scaler["metadata"].get("annotations", {}).get(PAUSED, 0)))
        most, strategy = max(counts), spec.get("strategy", {})
        extra = most if "blueGreen" in strategy else strategy.get("canary", {}).get("maxSurge", math.ceil(most / 4))
        return most + extra * surge

    def pool(template):
        values = (
            container["env"][0]["value"] if "env" in container else named["ConfigMap", "shared"]["data"]["POOL"]
            for container in template["spec"]["containers"]
        )
        return sum(map(int, values))

    total = 0
    for (kind, name), doc in named.items():
        spec = doc.get("spec", {})
        if kind == "ScaledJob":
            total += (
                spec["maxReplicaCount"] * spec["jobTargetRef"]["parallelism"] * pool(spec["jobTargetRef"]["template"])
            )
        elif "workloadRef" in spec:
            total += pods(kind, name) * pool(named["Deployment", name]["spec"]["template"])
        elif "template" in spec:
            reference = named.get(("Rollout", name), {}).get("spec", {}).get("workloadRef", {})
            total += 0 if reference.get("scaleDown") == "onsuccess" else pods(kind, name) * pool(spec["template"])
    return total
