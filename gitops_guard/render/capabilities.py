"""Works out what a chart sees of its cluster in `.Capabilities`."""

import re
from collections.abc import Hashable
from dataclasses import replace

from ..kube.served_apis import built_in_apis, defined_apis
from ..policy.rules import Capabilities
from .archives import texts_in
from .controller import View
from .inputs import Layout
from .plans import Plan
from .sources import builder_of

# This matches a template that may read the list of APIs. A chart may also use all of `.Capabilities`, to print it or to
# keep it in a variable. Only `KubeVersion` and `HelmVersion` are known to hold no API.
_QUESTION = re.compile(r"""APIVersions|[."`]Capabilities(?!\.(KubeVersion|HelmVersion))""")


class _ApiNames(tuple[str, ...]):
    """A tuple of API names whose `repr` hides them.

    The guard searches a build's `repr` for words. With these names in it, every chart would seem to hold every kind.
    """

    def __repr__(self) -> str:
        return f"<{len(self)} APIs>"


def cluster_capabilities(
    given: Capabilities, build: Hashable, plan: Plan, view: View, cluster: str = ""
) -> Capabilities:
    """Returns `given` plus the built-in APIs and those of the CustomResourceDefinitions written for the cluster.

    `build` is the plan's build without its final capabilities, and `plan.layout` has its files. A build that cannot ask
    for an API gets no custom APIs, so that a change to a definition does not render it again.
    """
    names = {*built_in_apis(given.kube_version), *given.api_versions}
    if _may_ask_for_apis(build, plan.layout, view):
        names.update(name for definition in view.definitions(cluster) for name in defined_apis(definition))
    return replace(given, api_versions=_ApiNames(sorted(names)))


def _may_ask_for_apis(build: Hashable, layout: Layout, view: View) -> bool:
    inputs = builder_of(build).inputs(build, layout)
    if not inputs.needs_helm:
        return False
    # A chart that has not been fetched could hold anything.
    if inputs.remotes and view.environment.remote:
        return True
    # A chart may run its values as a template.
    if _has_question(repr(build)):
        return True
    layout.tree.load(inputs.paths)
    return any(_file_has_question(path, layout) for path in inputs.paths)


def _file_has_question(path: str, layout: Layout) -> bool:
    entry = layout.tree.entry(path)
    return bool(entry and entry.is_file and layout.of_content(_content_has_question, layout.tree.blobs.get(entry)))


def _content_has_question(content: bytes) -> bool:
    return any(map(_has_question, texts_in(content)))


def _has_question(text: str) -> bool:
    return ("Capabilities" in text or "APIVersions" in text) and bool(_QUESTION.search(text))
