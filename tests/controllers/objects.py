"""Objects to add to the Flux and Argo CD examples, and helpers to read the result."""

import yaml

PERSON = ("--author", "dana")
SIZES, BOOKING, RELEASE = "clusters/prod/sizes.yaml", "clusters/prod/booking.yaml", "apps/booking/release.yaml"
MAILER, SYNC = "apps/mailer/release.yaml", "clusters/prod/flux-system.yaml"
THIS = {"kind": "GitRepository", "name": "flux-system"}
URL = "https://git.example.com/tickets/fleet"
ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:BBBB,tag:CCCC,type:str]"


def resource(api, kind, name, namespace=None, **more):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **more}


def kustomization(name, path, **spec):
    spec = {"path": path, "sourceRef": THIS, **spec}
    return resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def application(name, path, destination=None, **source):
    destination = destination or {"name": "in-cluster", "namespace": "tickets"}
    spec = {"project": "default", "destination": destination, "source": {"repoURL": URL, "path": path, **source}}
    return resource("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def deployment(name, pods=1, pool=4, **container):
    container = {"name": "app", "image": "app:1", "env": [{"name": "DB_POOL_SIZE", "value": str(pool)}], **container}
    return resource(
        "apps/v1", "Deployment", name, spec={"replicas": pods, "template": {"spec": {"containers": [container]}}}
    )


def set_spec(repo, file, index=0, **keys):
    """Replaces keys in the `spec` of a file's document; None removes one."""
    docs = list(yaml.safe_load_all(repo.read(file)))
    docs[index]["spec"] = {key: value for key, value in (docs[index]["spec"] | keys).items() if value is not None}
    return repo.write(file, yaml.safe_dump_all(docs, sort_keys=False))


def patch(kind, path, value, **target):
    return {"target": {"kind": kind, **target}, "patch": yaml.safe_dump([{"op": "add", "path": path, "value": value}])}


def line_of(repo, file, text):
    return next(number for number, line in enumerate(repo.read(file).splitlines(), 1) if text in line)


def rendered(repo, *args):
    """Returns the rendered objects by `Kind/name`."""
    objects = [each["object"] for each in repo.run("render", "--format", "json", *args).json["resources"]]
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in objects}


def blind_spots(repo):
    return {each["resource"]: each["reason"] for each in repo.run("render", "--format", "json").json["unseen"]}


def errors(result):
    return sorted((each.rule or each.kind, each.resource) for each in result.errors)


def totals(result):
    return [each.detail["total"] for each in result.errors if each.kind == "invariant"]
