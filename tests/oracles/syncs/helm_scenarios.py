"""Changes to Helm releases. The guard reads each release as a Flux HelmRelease."""

from tests.oracles.syncs.scenarios import (
    AT_EVERY_SYNC,
    NOT_DEPLOYED,
    PARENTS,
    TENANT,
    Scenario,
    annotated,
    bystander,
    claim,
    data,
)
from tests.support.cluster import named

KEEP = {"helm.sh/resource-policy": "keep"}
DATA, IN_OTHER_CHART = "charts/shop/templates/data.yaml", "charts/bank/templates/data.yaml"
RELEASE = f"{PARENTS}/shop.yaml"
HOOK = "`keep` spares only a handover or an uninstall, and the next install would make the hook again"


def hook(event):
    return {"helm.sh/hook": event}


def release(name="shop", **spec):
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    chart = {"spec": {"chart": f"charts/{name}", "reconcileStrategy": "Revision", "sourceRef": source}}
    return named("HelmRelease", name, "helm.toolkit.fluxcd.io/v2", TENANT, spec={"chart": chart, **spec})


def chart(name):
    return {
        f"{PARENTS}/{name}.yaml": release(name),
        f"charts/{name}/Chart.yaml": {"apiVersion": "v2", "name": name, "version": "1.0.0"},
        f"charts/{name}/templates/{name}.yaml": bystander(name),
    }


def shop(body):
    return chart("shop") | {DATA: body}


def definition(annotations=None):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": f"{TENANT}.example.com",
        "scope": "Namespaced",
        "names": {"kind": "Database", "plural": "databases"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name = f"databases.{TENANT}.example.com"
    return annotated(named("CustomResourceDefinition", name, "apiextensions.k8s.io/v1", spec=spec), annotations)


TEMPLATED, IN_CRDS = "charts/shop/templates/kind.yaml", "charts/shop/crds/kind.yaml"
DATABASE = named("Database", "data", f"{TENANT}.example.com/v1", TENANT)


def of_database(base, change, survives, **more):
    """Returns a scenario that watches a Database. Only its CustomResourceDefinition is part of the release."""
    files = chart("shop") | {f"{PARENTS}/database.yaml": DATABASE}
    return Scenario(files | base, change, survives, DATABASE, **more)


def handover(before, after, survives, **more):
    return Scenario(shop(before) | chart("bank"), {DATA: None, IN_OTHER_CHART: after}, survives, **more)


ALWAYS = hook("pre-install,pre-upgrade")
RENAMED = {RELEASE: release(releaseName="store")}
MOVED = {RELEASE: release(releaseName="shop", targetNamespace=f"{TENANT}-other")}
SCENARIOS = {
    "an ordinary edit": Scenario(shop(data()), {DATA: data(limit="200")}, True),
    "an edit under Helm's force": Scenario(
        shop(data()) | {RELEASE: release(upgrade={"force": True})}, {DATA: data(limit="200")}, True
    ),
    "a resource is dropped": Scenario(shop(claim()), {DATA: None}, False, claim()),
    "a kept resource is dropped": Scenario(shop(data(KEEP)), {DATA: None}, True, counted_as_deleted=NOT_DEPLOYED),
    # Hooks
    "a claim becomes a pre-install hook": Scenario(shop(claim()), {DATA: claim(hook("pre-install"))}, False, claim()),
    "a resource becomes a pre-upgrade hook": Scenario(shop(data()), {DATA: data(hook("pre-upgrade"))}, False),
    "a resource becomes a test hook": Scenario(shop(data()), {DATA: data(hook("test"))}, False),
    "a kept resource becomes a pre-install hook": Scenario(
        shop(data(KEEP)), {DATA: data(KEEP | hook("pre-install"))}, True, counted_as_deleted=HOOK
    ),
    "a kept resource becomes a pre-upgrade hook": Scenario(
        shop(data(KEEP)), {DATA: data(KEEP | hook("pre-upgrade"))}, False
    ),
    "a resource becomes a hook and is kept at once": Scenario(
        shop(data()), {DATA: data(KEEP | hook("pre-install"))}, False
    ),
    "an upgrade hook is edited": Scenario(
        shop(data(ALWAYS)), {DATA: data(ALWAYS, "200")}, False, not_counted=AT_EVERY_SYNC
    ),
    "an install hook is edited": Scenario(
        shop(data(hook("pre-install"))), {DATA: data(hook("pre-install"), "200")}, True
    ),
    "a hook becomes an ordinary resource": Scenario(shop(data(hook("pre-install"))), {DATA: data()}, True),
    # CustomResourceDefinitions
    "a templated kind is dropped": of_database({TEMPLATED: definition()}, {TEMPLATED: None}, False),
    "a kept templated kind is dropped": of_database(
        {TEMPLATED: definition(KEEP)}, {TEMPLATED: None}, True, counted_as_deleted=NOT_DEPLOYED
    ),
    "a kind in crds is dropped": of_database({IN_CRDS: definition()}, {IN_CRDS: None}, True),
    "a templated kind moves to crds": of_database(
        {TEMPLATED: definition()}, {TEMPLATED: None, IN_CRDS: definition()}, False
    ),
    "a kind in crds becomes a template": of_database(
        {IN_CRDS: definition()}, {IN_CRDS: None, TEMPLATED: definition()}, True
    ),
    "a release with a templated kind is renamed": of_database({TEMPLATED: definition()}, RENAMED, False),
    "a release with a kind in crds is renamed": of_database({IN_CRDS: definition()}, RENAMED, True),
    # Another release
    "another release name": Scenario(shop(claim()), RENAMED, False, claim()),
    "another release name for a kept resource": Scenario(shop(data(KEEP)), RENAMED, True),
    "another release name and keep at once": Scenario(shop(data()), RENAMED | {DATA: data(KEEP)}, False),
    "another release name for a kept install hook": Scenario(shop(data(KEEP | hook("pre-install"))), RENAMED, False),
    "another namespace": Scenario(shop(data()), MOVED, False),
    "another namespace for a kept resource that names its own": Scenario(shop(data(KEEP)), MOVED, True),
    "another namespace for a kept resource that follows the release": Scenario(
        shop(data(KEEP, namespace=None)), MOVED, True, counted_as_deleted=NOT_DEPLOYED
    ),
    "a handover in which the old release goes first": handover(data(), data(), False, first="shop"),
    "a handover in which the new release goes first": handover(data(), data(), False, first="bank"),
    "a handover of a kept resource": handover(data(KEEP), data(KEEP), True, first="shop"),
    "a handover and keep at once": handover(data(), data(KEEP), False, first="shop"),
    "a handover that drops keep": handover(data(KEEP), data(), False, first="bank"),
}
