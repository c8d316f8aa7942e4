"""Works out the name by which Argo CD knows an Application.

That name is `NAME` in Argo CD's own namespace, and `NAMESPACE_NAME` in any other.
"""

from ...kube.controllers import ARGOCD_PARENTS
from ...model.documents import Doc
from ..controller import View

_USUAL_NAMESPACE = "argocd"
# Whoever installs the first Applications may choose their namespace. The guard then renders them with one of these.
_NOT_WRITTEN = ("", "default")


def qualified_name(application: Doc) -> str:
    return f"{application.namespace}_{application.name}"


def instance_name(application: Doc, view: View) -> str:
    """Returns the name by which Argo CD knows the Application.

    Call this only where the name matters, because the plan may then depend on all other Applications.
    """
    if application.namespace in (_USUAL_NAMESPACE, *_NOT_WRITTEN) or application.namespace == _own_namespace(view):
        return application.name
    return qualified_name(application)


def _own_namespace(view: View) -> str | None:
    """Guesses the namespace in which Argo CD runs, because no manifest states it.

    The guess is `argocd` if any Application or ApplicationSet is there, or else the namespace of the first one.
    """
    parents = [doc for kind in ARGOCD_PARENTS for doc in view.every(kind)]
    namespaces = [doc.namespace for doc in parents if doc.namespace not in _NOT_WRITTEN]
    return _USUAL_NAMESPACE if _USUAL_NAMESPACE in namespaces else next(iter(namespaces), None)
