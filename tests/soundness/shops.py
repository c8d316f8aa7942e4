"""Generates repositories as plain data, and edits to them. Nothing here uses the code under test."""

from copy import deepcopy
from typing import Any, NamedTuple

VALUES = "values"  # the label of the only document that is not a resource
WORKLOADS = ("api", "worker", "web-2", "no")
CONTAINER = ("spec", "template", "spec", "containers", 0)


def resource(version, kind, name, **rest):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, **rest}


def deployment(chance, name):
    container = {
        "name": "app",
        "image": f"example.com/{name}:1.2.3",
        "args": ["--port", "80", "--verbose"],
        "resources": {"limits": {"cpu": 2, "memory": "512Mi"}},
        "env": [{"name": "LOG", "value": "info"}],
    }
    source = "value" if name == "api" else chance.choice(["value", "key", "all", "none"])
    if source == "value":
        container["env"].append({"name": "POOL", "value": str(chance.randint(5, 9))})
    elif source == "key":
        container["env"].append({"name": "POOL", "valueFrom": {"configMapKeyRef": {"name": "shared", "key": "POOL"}}})
    elif source == "all":
        container["envFrom"] = [{"configMapRef": {"name": "shared"}}]
    first = [{"name": "migrate", "image": "example.com/db:1"}, {"name": "warm", "image": "example.com/db:1"}]
    pod = {"containers": [container], "initContainers": first, "hostNetwork": False, "nodeSelector": {}}
    doc = resource("apps/v1", "Deployment", name, spec={"replicas": chance.randint(2, 4), "template": {"spec": pod}})
    doc["metadata"]["labels"] = {"tier": "back" if name == "api" else chance.choice(["back", "front"])}
    return doc


def make_shop(chance):
    """Returns the documents of a random shop, keyed by their labels."""
    names = ["api", *chance.sample(WORKLOADS[1:], 2)]
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": chance.choice(names)}
    settings = {"POOL": "6", "app.yaml": "db:\n  timeout: 30\n", "app.conf": "workers = 4\n"}
    docs = [
        *(deployment(chance, name) for name in names),
        resource(
            "autoscaling/v2", "HorizontalPodAutoscaler", "main", spec={"scaleTargetRef": target, "maxReplicas": 6}
        ),
        resource("v1", "ConfigMap", "shared", data=settings),
        resource("v1", "Secret", "login", stringData={"password": "made-up"}),
        resource("batch/v1", "CronJob", "vacuum", spec={"schedule": "0 5 * * *", "suspend": False}),
        resource("batch/v1", "CronJob", "backup", spec={"schedule": "0 7 * * *", "timeZone": "Europe/Amsterdam"}),
        resource("example.com/v1", "Cluster", "pg", spec={"max_connections": chance.randint(50, 130), "__x": None}),
    ]
    values = {"replicaCount": 2, "image": {"tag": "1.10"}, "ratio": 0.5, "hosts": ["a.example.com", "b.example.com"]}
    return {f"{doc['kind']}/{doc['metadata']['name']}": doc for doc in docs} | {VALUES: values}


class Edit(NamedTuple):
    label: str
    path: tuple  # keys and list indexes
    value: Any  # REMOVE removes it; at the index past a list's end, it is appended

    def on(self, shop):
        shop = deepcopy(shop)
        *above, last = self.label, *self.path
        holder = shop
        for step in above:
            holder = holder[step]
        if self.value is REMOVE:
            del holder[last]
        elif last == len(holder):
            holder.append(self.value)
        else:
            holder[last] = self.value
        return shop


REMOVE = object()


def places(value, path=()):
    yield path, value
    below = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in below:
        yield from places(child, (*path, step))


def edits_at(label, path, value):
    """Yields edits that each change what the cluster receives. Most are small ones that a diff might overlook."""
    if isinstance(value, dict):
        yield from (Edit(label, (*path, key), new) for key, new in [("added", None), ("__added", 0), ("added", {})])
    elif isinstance(value, list):
        yield Edit(label, (*path, len(value)), value[-1] if value else "added")
        if path[-1] in ("args", "initContainers", "hosts"):
            yield Edit(label, path, value[::-1])
    elif isinstance(value, str) and "\n" in value:
        yield Edit(label, path, value.replace("30", "31").replace("4", "40"))
    elif isinstance(value, str):
        others = [value + "0", value + " ", value.swapcase(), int(value) if value.isdigit() else None]
        yield from (Edit(label, path, other) for other in others if other != value and "resources" not in path)
    elif isinstance(value, bool):
        yield from (Edit(label, path, other) for other in (not value, int(value), str(value).lower()))
    elif value is None:
        yield from (Edit(label, path, other) for other in ("", "null", False, []))
    else:
        yield from (Edit(label, path, other) for other in (value + 1, -value, value + 1e-6))
        if "resources" not in path:
            yield Edit(label, path, str(value))
    if path:
        yield Edit(label, path, REMOVE)


def any_edit(chance, shop):
    """Returns a random edit that keeps the document's kind and name."""
    label = chance.choice(sorted(shop))
    fixed = [("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")]
    path, value = chance.choice([place for place in places(shop[label]) if place[0] not in fixed])
    return chance.choice(list(edits_at(label, path, value)))


def edit_for_an_invariant(chance, shop):
    """Returns a random edit to a value that an invariant may read."""
    options = []
    for label, doc in shop.items():
        for path, value in places(doc):
            if path[-1:] in [("replicas",), ("maxReplicas",), ("max_connections",)]:
                options.append(Edit(label, path, chance.choice([1, 5, 8, 30])))
            elif path[-1:] == ("POOL",) or (path[-1:] == ("value",) and str(value).isdigit()):
                options.append(Edit(label, path, chance.choice(["1", "12", "40", "${POOL}", REMOVE])))
            elif path[-1:] == ("schedule",):
                options.append(Edit(label, path, f"{chance.choice([0, 30])} {chance.randint(2, 7)} * * *"))
    return chance.choice(options)


def changed(chance, shop):
    """Returns the shop after one or two random edits of any kind."""
    for _ in range(chance.choice([1, 1, 2])):
        name = f"new-{chance.randrange(9)}"
        created = Edit(f"Deployment/{name}", (), deployment(chance, name))
        deleted = Edit(chance.choice(sorted(shop)), (), REMOVE)
        edits = [edit_for_an_invariant(chance, shop), any_edit(chance, shop), created, deleted]
        shop = chance.choices(edits, [6, 2, 1, 1])[0].on(shop)
    return shop
