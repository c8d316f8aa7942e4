"""For tests in which another program installs this project with pip."""

import os
import shutil

from tests.support.repos import ROOT, Repo, clean_env

PINS = ROOT / "action/requirements.txt"
_RELEASED = ("action.yml", ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE")
_RELEASED_FOLDERS = ("action", "docs", "gitops_guard", "schemas")
_NETWORK = ("PIP_", "SSL_", "REQUESTS_", "CURL_", "XDG_", "PYENV_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
# A rule for the example shop that needs the extra `cel`.
SMALL_POOL = {
    "id": "small-pool",
    "why": "It must.",
    "cel": {
        "resource": "Deployment/api",
        "expression": "object.spec.template.spec.containers[0].env"
        ".all(e, e.name != 'DB_POOL_SIZE' || int(e.value) < 30)",
        "message": "its pool is too large",
    },
}


def pip_env(**more):
    """A clean environment that keeps this machine's way to its package index."""
    network = {name: value for name, value in os.environ.items() if name.upper().startswith(_NETWORK)}
    return clean_env(**network | {"PIP_COMPILE": "false"} | more)


def release(folder):
    """The project as it stands in the work tree, committed and tagged v1."""
    repo = Repo(folder)
    for name in _RELEASED:
        shutil.copy(ROOT / name, repo.path)
    for name in _RELEASED_FOLDERS:
        shutil.copytree(ROOT / name, repo.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    repo.land().git("tag", "v1")
    return repo
