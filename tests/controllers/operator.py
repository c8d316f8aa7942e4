"""The Flux Operator's objects, to add to the Flux example."""

import yaml

from .objects import deployment, kustomization, resource

API, OPERATOR = "fluxcd.controlplane.io/v1", "fluxcd.controlplane.io/"
SET, PROVIDER = "clusters/prod/teams.yaml", "clusters/prod/provider.yaml"
TEAM = "<< inputs.team >>"
NAMESPACE = resource("v1", "Namespace", TEAM)
ARTIFACT = "oci://registry.example.com/tickets/fleet"


def annotated(body, **annotations):
    pairs = {OPERATOR + key: value for key, value in annotations.items()}
    return body | {"metadata": body["metadata"] | {"annotations": pairs}}


def placed(body, namespace="tickets"):
    return body | {"metadata": body["metadata"] | {"namespace": namespace}}


def resource_set(*resources, name="teams", **spec):
    listed = {"resources": list(resources)} if resources else {}
    return resource(API, "ResourceSet", name, "flux-system", spec=spec | listed)


def provider(name, type="Static", labels=None, **values):
    body = resource(API, "ResourceSetInputProvider", name, "flux-system", spec={"type": type, "defaultValues": values})
    return body | {"metadata": body["metadata"] | ({"labels": labels} if labels else {})}


def worker(pods="<< inputs.pods >>"):
    """Each pod takes 10 of the 64 connections that the example leaves free."""
    return placed(deployment(TEAM, pods, 10))


def team_folder(path=f"./teams/{TEAM}", **spec):
    return kustomization(TEAM, path, targetNamespace="tickets", **spec)


def instance(patches=(), **sync):
    sync = {"kind": "OCIRepository", "url": ARTIFACT, "ref": "latest", "path": "clusters/edge"} | sync
    return resource(
        API, "FluxInstance", "flux", "flux-system", spec={"sync": sync, "kustomize": {"patches": list(patches)}}
    )


def stream(*bodies):
    return yaml.safe_dump_all(bodies, sort_keys=False)


def unseen(result):
    return [
        (finding.severity, finding.message)
        for finding in result.findings
        if finding.kind == "unseen" and not finding.rule
    ]
