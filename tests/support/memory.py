"""A repository in memory, judged by the real pipeline: no git process, so a test takes milliseconds."""

import copy
import json
import os
import re
from datetime import datetime

import yaml

from gitops_guard.check.guard import CheckRequest, Guard
from gitops_guard.model.context import Approval
from gitops_guard.repo.proposals import Proposal
from gitops_guard.repo.trees import EditedTree, Tree
from gitops_guard.report.json import render
from gitops_guard.values.data import slot_of
from gitops_guard.values.fields import Field
from tests.support.repos import NOW, PERMIT_ALL, POLICY, Result

GONE = object()
_VERSIONS = {"ConfigMap": "v1", "Secret": "v1", "Pod": "v1", "CronJob": "batch/v1", "Job": "batch/v1"}


class _Dumper(yaml.CSafeDumper):
    """Quotes `y` and `n` too, which kubectl reads as booleans."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^[yYnN]$"), "yYnN")


def flow(text):
    """Parses the inside of a YAML flow map, which is how a rule is written in a policy."""
    return yaml.load(f"{{{text}}}", yaml.CSafeLoader)


def resource(label, spec=None, namespace="shop", labels=None, **more):
    kind, _, name = label.partition("/")
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {}) | ({"labels": labels} if labels else {})
    body = {"apiVersion": _VERSIONS.get(kind, "apps/v1"), "kind": kind, "metadata": metadata}
    return body | ({"spec": flow(spec) if isinstance(spec, str) else spec} if spec else {}) | more


def container(name, **env):
    """Returns a container. Each variable's value is text, or a map for its `valueFrom`."""
    entries = [{"name": key, "valueFrom" if type(value) is dict else "value": value} for key, value in env.items()]
    return {"name": name, "image": f"images.example.com/{name}:1.4.2", "env": entries}


def workload(label, replicas=1, namespace="shop", labels=None, **env):
    template = {"spec": {"containers": [container(label.partition("/")[2], **env)]}}
    return resource(label, {"replicas": replicas, "template": template}, namespace, labels)


def autoscaler(target, most, namespace="shop"):
    kind, _, name = target.partition("/")
    spec = {"maxReplicas": most, "scaleTargetRef": {"kind": kind, "name": name}}
    return resource(f"HorizontalPodAutoscaler/{name}", spec, namespace)


def cronjob(name, schedule, **more):
    return resource(f"CronJob/{name}", {"schedule": schedule, **more})


def key_of(source, key, **more):
    kind, _, name = source.partition("/")
    return {"secretKeyRef" if kind == "Secret" else "configMapKeyRef": {"name": name, "key": key, **more}}


class Memory:
    """`land` makes the edits the base. `rules`, `permit`, `forbid` and `invariant` write the policy on both sides."""

    def __init__(self):
        self.base, self.files = {}, {}
        self.rules(version=1, owner="@example/platform")

    def rules(self, **keys):
        for side in (self.base, self.files):
            side[POLICY] = [side.get(POLICY, [{}])[0] | copy.deepcopy(keys)]
        return self

    def permit(self, *rules):
        return self.rules(permit=[{"id": f"p{n}"} | flow(rule) for n, rule in enumerate(rules, 1)])

    def permit_all(self):
        return self.rules(permit=PERMIT_ALL)

    def forbid(self, *rules):
        return self.rules(forbid=[{"id": f"f{n}", "why": "It hurts."} | flow(rule) for n, rule in enumerate(rules, 1)])

    def invariant(self, *rules):
        return self.rules(
            invariants=[{"id": f"i{n}", "why": "It must."} | flow(rule) for n, rule in enumerate(rules, 1)]
        )

    @property
    def policy(self):
        """The proposed policy."""
        return self.files[POLICY][0]

    def write(self, file, *docs):
        """Writes a file from documents, or from its text."""
        self.files[file] = docs[0] if isinstance(docs[0], str) else copy.deepcopy(list(docs))
        return self

    def add(self, *docs):
        """Writes each document to its own file."""
        for doc in docs:
            metadata = doc["metadata"]
            self.write(f"{metadata.get('namespace', 'any')}/{doc['kind'].lower()}-{metadata['name']}.yaml", doc)
        return self

    def file_of(self, label):
        """Returns the file that `label` names, either by its path or by the Kind/name of its first document."""
        if label in self.files:
            return label
        docs = {file: docs[0] for file, docs in self.files.items() if type(docs) is list and "kind" in docs[0]}
        [file] = [file for file, doc in docs.items() if f"{doc['kind']}/{doc['metadata']['name']}" == label]
        return file

    def delete(self, label):
        del self.files[self.file_of(label)]
        return self

    def move(self, label, to):
        self.files[to] = self.files.pop(self.file_of(label))
        return self

    def get(self, label, field):
        [(_, value)] = Field(field).find(self.files[self.file_of(label)][0])
        return value

    def set(self, label, field, value):
        """Sets the one field that matches, and creates its last keys if they are missing. The value GONE removes it."""
        body, steps = self.files[self.file_of(label)][0], Field(field).steps
        known = next(n for n in range(len(steps), -1, -1) if not n or any(_start(field, n).find(body)))
        [(path, _)] = _start(field, known).find(body) if known else [((), body)]
        *way, last = (*path, *steps[known:])
        for step in way:
            body = body.setdefault(step, {}) if type(body) is dict else body[slot_of(body, step)]
        slot = last if type(body) is dict else slot_of(body, last)
        if value is GONE:
            del body[slot]
        else:
            body[slot] = copy.deepcopy(value)
        return self

    def scale(self, name, replicas):
        return self.set(f"Deployment/{name}", "spec.replicas", replicas)

    def env(self, name, **variables):
        """Sets environment variables in the container that has the Deployment's name."""
        entries = self.get(f"Deployment/{name}", f"**.containers[{name}].env")
        merged = {entry["name"]: entry for entry in (*entries, *container(name, **variables)["env"])}
        entries[:] = [entry for entry in merged.values() if entry.get("value") is not GONE]
        return self

    def env_from(self, name, source, **more):
        kind, _, source_name = source.partition("/")
        entry = {"secretRef" if kind == "Secret" else "configMapRef": {"name": source_name}, **more}
        self.get(f"Deployment/{name}", f"**.containers[{name}]").setdefault("envFrom", []).append(entry)
        return self

    def sidecar(self, name, **env):
        self.get(f"Deployment/{name}", "**.containers").append(container("side", **env))
        return self

    def land(self):
        self.base = copy.deepcopy(self.files)
        return self

    def report(self, now=NOW, approved_by=(), **context):
        blobs = (guard := Guard(None, os.environ)).blobs
        old, new = ({file: blobs.add(_bytes(each)) for file, each in side.items()} for side in (self.base, self.files))
        base = Tree(blobs, lambda: dict(sorted(old.items())))
        proposal = Proposal(EditedTree(base, {file: new.get(file) for file in old | new}), base)
        request = CheckRequest(datetime.fromisoformat(now), approvals=[*map(Approval.parse, approved_by)], **context)
        return guard.check(proposal, request)

    def check(self, **context):
        report = self.report(**context)
        return Result(1 if report.errors else 0, render(report), "")


def _start(field, steps):
    return Field("".join(f"[{json.dumps(step)}]" for step in Field(field).steps[:steps]))


def _bytes(content):
    if not isinstance(content, str):
        content = yaml.dump_all(json.loads(json.dumps(content, default=str)), Dumper=_Dumper, sort_keys=False)
    return content.encode()
