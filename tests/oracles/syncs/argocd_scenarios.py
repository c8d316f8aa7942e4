"""Scenarios of changes under Argo CD.

An Application syncs and prunes by itself. If two would race, both are synced manually in the scenario's order.
"""

from tests.oracles.syncs.scenarios import (
    ADDRESS,
    AT_EVERY_SYNC,
    NOT_DEPLOYED,
    PARENTS,
    TENANT,
    Scenario,
    bystander,
    claim,
    data,
)
from tests.support.argocd import API, CLUSTER, NAMESPACE
from tests.support.cluster import named

DATA, IN_OTHER_FOLDER = "apps/shop/data.yaml", "apps/bank/data.yaml"
APPLICATION, NEIGHBOUR = f"{PARENTS}/shop.yaml", "apps/shop/shop.yaml"
FINALIZER = "resources-finalizer.argocd.argoproj.io"
RACE = "the other order deletes it"


def options(text):
    return {"argocd.argoproj.io/sync-options": text}


def hook(phase, deleted=None):
    return {"argocd.argoproj.io/hook": phase} | ({"argocd.argoproj.io/hook-delete-policy": deleted} if deleted else {})


def application_spec(folder, sync_options=(), by_hand=False, **more):
    policy = {"retry": {"limit": 0}, "syncOptions": ["Validate=false", *sync_options]}
    policy |= {} if by_hand else {"automated": {"prune": True}}
    return {
        "project": "default",
        "destination": {"name": CLUSTER, "namespace": TENANT},
        "source": {"repoURL": ADDRESS, "targetRevision": "main", "path": f"apps/{folder}"},
        "syncPolicy": policy,
        **more,
    }


def application(name="shop", folder=None, has_finalizer=False, **spec):
    body = named("Application", f"{TENANT}-{name}", API, NAMESPACE, spec=application_spec(folder or name, **spec))
    body["metadata"] |= {"finalizers": [FINALIZER]} if has_finalizer else {}
    return body


def application_set(name, preserves):
    """Returns an ApplicationSet that makes one Application of that name, which deploys the shop."""
    spec = {
        "generators": [{"list": {"elements": [{"name": f"{TENANT}-{name}"}]}}],
        "template": {"metadata": {"name": "{{name}}"}, "spec": application_spec("shop", by_hand=True)},
        "syncPolicy": {"preserveResourcesOnDeletion": preserves},
    }
    return named("ApplicationSet", TENANT, API, NAMESPACE, spec=spec)


def folder(name, **keys):
    return {f"{PARENTS}/{name}.yaml": application(name, **keys), f"apps/{name}/{name}.yaml": bystander(name)}


def shop(body, **keys):
    return folder("shop", **keys) | {DATA: body}


def edit(annotations, survives, **keys):
    return Scenario(shop(data(annotations), **keys), {DATA: data(annotations, "200")}, survives)


def handover(before, after, survives, shop_keys=None, **more):
    base = shop(before, by_hand=True, **shop_keys or {}) | folder("bank", by_hand=True)
    return Scenario(base, {DATA: None, IN_OTHER_FOLDER: after}, survives, **more)


def renamed(body, survives, first="shop", counted_as_deleted="", **keys):
    base, change = shop(body, by_hand=True, **keys), {APPLICATION: application("store", "shop", by_hand=True, **keys)}
    return Scenario(base, change, survives, first=first, counted_as_deleted=counted_as_deleted)


def renamed_in_set(preserved_before, preserved_after, survives, **more):
    base = shop(data()) | {APPLICATION: application_set("shop", preserved_before)}
    return Scenario(base, {APPLICATION: application_set("store", preserved_after)}, survives, **more)


FORCED = options("Force=true,Replace=true")
NOT_PRUNED, NOT_DELETED = options("Prune=false"), options("Delete=false")
NEIGHBOUR_EDIT = {NEIGHBOUR: bystander("shop", "60")}
SCENARIOS = {
    "an ordinary edit": edit(None, True),
    "a resource with Prune=false is dropped": Scenario(
        shop(data(NOT_PRUNED)), {DATA: None}, True, counted_as_deleted=NOT_DEPLOYED
    ),
    # Force and Replace
    "a claim shrinks under Force and Replace": Scenario(
        shop(claim(FORCED)), {DATA: claim(FORCED, "10Gi")}, False, claim()
    ),
    "a resource gains Force and Replace": Scenario(shop(data()), {DATA: data(FORCED)}, False),
    "a resource loses Force and Replace": Scenario(shop(data(FORCED)), {DATA: data(limit="200")}, False),
    "an edit under Replace alone": edit(options("Replace=true"), True),
    "an edit under Force alone": edit(options("Force=true"), True),
    "a claim shrinks under Force alone": Scenario(
        shop(claim(options("Force=true"))), {DATA: claim(options("Force=true"), "10Gi")}, False, claim()
    ),
    "an edit under the Application's Force and Replace": edit(None, True, sync_options=["Force=true", "Replace=true"]),
    "an edit under its own Force and the Application's Replace": edit(
        options("Force=true"), False, sync_options=["Replace=true"]
    ),
    "an edit under Force, Replace and the marks that keep": edit(
        options("Force=true,Replace=true,Prune=false,Delete=false"), False
    ),
    "the neighbour of a forced resource is edited": Scenario(
        shop(data(FORCED)), NEIGHBOUR_EDIT, False, not_counted=AT_EVERY_SYNC
    ),
    # Hooks
    "a resource becomes a PreSync hook": Scenario(shop(data()), {DATA: data(hook("PreSync"))}, False),
    "a resource becomes a Sync hook": Scenario(shop(data()), {DATA: data(hook("Sync"))}, False),
    "a resource with Prune=false becomes a hook": Scenario(
        shop(data(NOT_PRUNED)), {DATA: data(NOT_PRUNED | hook("Sync"))} | NEIGHBOUR_EDIT, False
    ),
    "a resource becomes one of Helm's hooks": Scenario(
        shop(data()), {DATA: data({"helm.sh/hook": "pre-install"})} | NEIGHBOUR_EDIT, False
    ),
    "a resource becomes a PostDelete hook": Scenario(
        shop(data()), {DATA: data(hook("PostDelete"))} | NEIGHBOUR_EDIT, False
    ),
    "a hook is edited, which starts no sync": edit(hook("PreSync"), True),
    "a hook is edited beside another edit": Scenario(
        shop(data(hook("PreSync"))),
        {DATA: data(hook("PreSync"), "200")} | NEIGHBOUR_EDIT,
        False,
        not_counted=AT_EVERY_SYNC,
    ),
    # Another Application
    "a handover in which the old Application goes first": handover(data(), data(), False, first="shop"),
    "a handover in which the new Application goes first": handover(
        data(), data(), True, first="bank", counted_as_deleted=RACE
    ),
    "a handover with Prune=false": handover(data(NOT_PRUNED), data(NOT_PRUNED), True, first="shop"),
    "a handover with Delete=false": handover(data(NOT_DELETED), data(NOT_DELETED), False, first="shop"),
    "a handover and Prune=false at once": handover(data(), data(NOT_PRUNED), False, first="shop"),
    "a handover under the Application's Prune=false": handover(
        data(), data(), True, {"sync_options": ["Prune=false"]}, first="shop"
    ),
    "an Application with the finalizer is renamed": renamed(data(), False, has_finalizer=True),
    "a renamed Application goes before the old one": renamed(data(), True, "store", RACE, has_finalizer=True),
    "an Application without the finalizer is renamed": renamed(data(), True),
    "a renamed Application has a resource with Delete=false": renamed(data(NOT_DELETED), True, has_finalizer=True),
    "a renamed Application has a resource with Prune=false": renamed(data(NOT_PRUNED), False, has_finalizer=True),
    "a renamed Application has a resource with Helm's keep": renamed(
        data({"helm.sh/resource-policy": "keep"}), True, has_finalizer=True
    ),
    "a renamed Application has Delete=false": renamed(data(), True, has_finalizer=True, sync_options=["Delete=false"]),
    "a set renames an Application": renamed_in_set(False, False, False),
    "a set that preserves resources renames an Application": renamed_in_set(True, True, True),
    "a set renames an Application and preserves resources at once": renamed_in_set(False, True, False),
}

IGNORED = [{"kind": "ConfigMap", "name": "data", "jsonPointers": ["/data/limit"]}]
ROOM = {
    "id": "room",
    "why": "The load must fit.",
    "ceiling": {
        "limit": {"resource": "ConfigMap/data", "field": "data.limit"},
        "sum": {"resource": "ConfigMap/shop", "field": "data.load"},
    },
}


def raised_limit(annotations=None, **keys):
    """Returns a scenario that raises the limit from 100 to 200 and the load to 150, which needs the new limit."""
    change = {DATA: data(annotations, "200"), NEIGHBOUR: bystander("shop", "150")}
    return Scenario(shop(data(), **keys), change, True, invariants=(ROOM,))


RAISED_LIMITS = {
    "the hook Skip": raised_limit(hook("Skip")),
    "ignored differences": raised_limit(ignoreDifferences=IGNORED),
    "respected differences": raised_limit(ignoreDifferences=IGNORED, sync_options=["RespectIgnoreDifferences=true"]),
}
