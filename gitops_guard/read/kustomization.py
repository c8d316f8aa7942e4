"""Reads the fields of a kustomization or a chart as leniently as kustomize and Helm do."""

from typing import Any

from ..values.data import map_at, text_of
from .faults import ReadError
from .files import read_manifests

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def folded(value: Any) -> dict[str, Any]:
    """Returns the map with its keys in lower case, because Go matches the keys of a struct in any letter case."""
    return {key.casefold(): child for key, child in map_at(value).items()}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]


def texts(value: Any) -> list[str]:
    return [text_of(item) for item in as_list(value) if item not in (None, "") and type(item) not in (dict, list)]


def generator_files(generator: dict[str, Any]) -> list[str]:
    """Returns the files that a generator reads, as they are written. The generator's keys must be `folded`."""
    keyed = [text.partition("=")[2] or text for text in texts(generator.get("files"))]
    return [*keyed, *texts(generator.get("envs")), *texts(generator.get("env"))]


def secret_files(kustomization: dict[str, Any]) -> list[str]:
    """Returns the files that become values of Secrets, as they are written. The keys must be `folded`."""
    generators = map(folded, as_list(kustomization.get("secretgenerator")))
    patches = (folded(patch) for key in ("patches", "patchesjson6902") for patch in as_list(kustomization.get(key)))
    paths = (patch.get("path") for patch in patches if folded(patch.get("target")).get("kind") == "Secret")
    return [file for generator in generators for file in generator_files(generator)] + texts(list(paths))


def is_inline(text: str) -> bool:
    """Returns whether kustomize treats the text as an inline document rather than as a path."""
    try:
        docs = read_manifests(text.encode(errors="replace")).docs or []
    except ReadError:
        return False
    return (
        bool(docs)
        and all(type(doc.body) is dict and "kind" in doc.body for doc in docs)
        and ".." not in text.split("/")
    )


def has_keys_differing_in_case(body: Any, levels: int = 3) -> bool:
    """Returns whether two keys of a map differ only in case.

    The search goes only as deep as the keys that name files, and skips free-form maps.
    """
    if type(body) is list:
        return any(has_keys_differing_in_case(item, levels) for item in body)
    if type(body) is not dict or not levels:
        return False
    free = ("commonlabels", "commonannotations", "labels", "annotations", "pairs", "valuesinline", "options")
    inner = [child for key, child in folded(body).items() if key not in free]
    return len(folded(body)) < len(body) or any(has_keys_differing_in_case(child, levels - 1) for child in inner)
