"""Ways to mark the examples' resources, and to read what a check says of a sync."""

import yaml

from .objects import resource

FLUX = "kustomize.toolkit.fluxcd.io/"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
FLUX_CLAIM, FLUX_DATABASE = "components/receipts/claim.yaml", "apps/booking/database.yaml"
ARGOCD_CLAIM, ARGOCD_DATABASE, DATA = "data/receipts.yaml", "data/database.yaml", "applications/data.yaml"
CLAIM, DATABASE = "PersistentVolumeClaim/receipts", "Cluster/tickets"
ANYTHING = [{"id": "files", "file": "**", "operation": "any"}, {"id": "all", "resource": "*/*", "operation": "any"}]


def claim(name, **metadata):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    body = resource("v1", "PersistentVolumeClaim", name, spec=spec)
    return body | {"metadata": body["metadata"] | metadata}


def set_metadata(repo, file, **keys):
    body = yaml.safe_load(repo.read(file))
    return repo.write(file, body | {"metadata": body["metadata"] | keys})


def deleted(result):
    assert [error.message for error in result.errors if error.rule != "keep-data"] == []
    return sorted(error.resource for error in result.errors)


def fragile(result):
    return [warning.message for warning in result.warnings if warning.kind == "fragile"]
