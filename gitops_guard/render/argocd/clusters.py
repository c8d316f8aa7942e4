"""Lists the clusters that Argo CD knows: those in the policy, and those of cluster Secrets in the environment."""

from typing import Any, NamedTuple

from ...model.documents import Doc
from ...policy.rules import ArgoCD, Cluster
from ..controller import View
from ..destinations import takes_in
from ..inputs import Stop
from ..specs import ENCRYPTED, data_of, pairs_at, text_at

SECRET_TYPE = "argocd.argoproj.io/secret-type"
IN_CLUSTER = Cluster("in-cluster", "https://kubernetes.default.svc")


class Known(NamedTuple):
    cluster: Cluster
    project: str = ""
    secret: Doc | None = None


def known_clusters(source: ArgoCD, view: View) -> list[Known]:
    """Returns the known clusters. A Secret wins over a policy entry of the same name, since a change may alter it."""
    found = {
        listed.name: Known(listed._replace(labels=((SECRET_TYPE, "cluster"), *listed.labels)))
        for listed in source.clusters
    }
    for doc in view.every("Secret", SECRET_TYPE):
        data = data_of(doc)
        if doc.labels[SECRET_TYPE] == "cluster" and ENCRYPTED not in data.get("name", "") + data.get("server", ""):
            annotations = tuple(pairs_at(doc.body, "metadata", "annotations").items())
            cluster = Cluster(data.get("name", ""), data.get("server", ""), tuple(doc.labels.items()), annotations)
            found[cluster.name] = Known(cluster, data.get("project", ""), doc)
    return list(found.values())


def destination_stops(destination: Any) -> list[Stop]:
    """Returns a stop unless a destination has exactly one of `name` and `server`.

    Argo CD refuses both together, even if they mean the same cluster.
    """
    name, server = text_at(destination, "name"), text_at(destination, "server")
    if name and server:
        return [Stop("Argo CD refuses a destination with both `name` and `server`", "keep one of them")]
    if not name and not server:
        return [Stop("Argo CD refuses a destination with neither `name` nor `server`", "give it one of them")]
    return []


def destination_of(destination: Any, source: ArgoCD, view: View) -> tuple[str, bool]:
    """Returns the destination's cluster ("" for Argo CD's own), and whether it belongs to the environment."""
    name, server = text_at(destination, "name"), text_at(destination, "server").rstrip("/")
    for cluster in (*(known.cluster for known in known_clusters(source, view)), IN_CLUSTER):
        if cluster.server.rstrip("/") == server if server else cluster.name == name:
            name, server = cluster.name, cluster.server.rstrip("/")
            break
    names = [text for text in (name, server) if text] or [""]
    return "" if server == IN_CLUSTER.server else server or name, takes_in(source.destinations, names)
