"""Finds the Terraform roots, adds them to environments, and lists the variables that have no value in git."""

import posixpath
import re
from typing import Any

from ..model.documents import Doc
from ..model.states import ListedState
from ..policy.rules import Terraform
from ..read.files import decode
from ..read.names import TERRAFORM_ENDINGS
from ..render.inputs import Layout
from ..render.terraform.unset_variables import unset_variables
from .entry_points import Files, is_in, names_for
from .fleet_entries import Compile, name_in
from .stages import rank_of
from .stored_data import is_database_in_terraform
from .survey import Deployments, Environments
from .tooling import is_in_sample_folder, is_sample
from .trials import EnvironmentTrials
from .writing import is_nameable, slug

_MOST_ROOTS = 100
_ALL_MANIFESTS: Environments = {"manifests": [{"files": ["**/*.y*ml", "!.*", "!.*/**"]}]}
_LOCAL_MODULE = re.compile(r'\bsource"?\s*[=:]\s*"(\.\.?/[^"]*)"')
_DEPLOYS = re.compile(r'(?m)^\s*(resource|module)\s|"(resource|module)"\s*:')
_MODULES_OR_HIDDEN = re.compile(r"(^|/)(\.|([\w-]*[-_])?(modules?|templates)(/|$))")
_READ_BY_ITSELF = re.compile(r"(^|/)terraform\.tfvars|\.auto\.tfvars")


def add_terraform(found: Deployments, files: Files, trials: EnvironmentTrials, compile_all: Compile) -> list[str]:
    """Adds the roots that can be evaluated to `found`. Returns the names of their variables that have no value."""
    roots, clusters, layout = _environments(files), list(found.environments), Layout(files.index.tree)
    if len(roots) > _MOST_ROOTS:
        found.left_out[f"a draft tries {_MOST_ROOTS} Terraform roots at most"] = list(roots)
        return []
    outputs: dict[str, list[Doc]] = {}
    for name, root in compile_all(roots).items():
        if isinstance(output := trials.terraform_output(root), str):
            found.leave_out(output, name, roots[name])
        else:
            outputs[name] = output
    has_manifests = any(path.endswith((".yaml", ".yml")) and not is_sample(path) for path in files.paths)
    if outputs and has_manifests and not clusters:
        # Once a policy has environments, a file outside them counts as not deployed.
        found.environments |= _ALL_MANIFESTS
        clusters = list(_ALL_MANIFESTS)
    for name, docs in outputs.items():
        # A ceiling sees a database and its clients only if one environment has both.
        users = _clusters_that_use(name, roots[name][0], clusters) if any(map(is_database_in_terraform, docs)) else []
        for environment in users or [name]:
            _join(found, environment, roots[name][0], name, docs)
    return list(dict.fromkeys(variable for name in outputs for variable in _unset_variables(roots[name][0], layout)))


def _clusters_that_use(name: str, source: dict[str, Any], clusters: list[str]) -> list[str]:
    """Returns the clusters that probably use this root's database.

    These are the clusters whose name ends the root's name, or else the clusters of the same stage. A root with no stage
    belongs to the only cluster, if there is just one.
    """
    if named := [cluster for cluster in clusters if name.endswith(f"-{cluster}")]:
        return named
    folder, variable_files = _paths_of(source)
    if (rank := rank_of("/".join([folder, *variable_files]))) is not None:
        return [cluster for cluster in clusters if rank_of(cluster) == rank]
    return clusters if len(clusters) == 1 else []


def _join(found: Deployments, environment: str, source: dict[str, Any], name: str, docs: list[Doc]) -> None:
    others = found.environments.get(environment, [])
    namespace = {"namespace": slug(name)} if any("terraform" in other for other in others) else {}
    found.environments[environment] = [*others, source | namespace]
    known = found.rendered[environment].candidates(None, ()) if environment in found.rendered else ()
    found.rendered[environment] = ListedState([*known, *docs], environment)


def _paths_of(source: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    root = source["terraform"]
    return (root, ()) if isinstance(root, str) else (root["path"], tuple(root["var_files"]))


def _environments(files: Files) -> Environments:
    """Returns one environment for each root, or one for each `.tfvars` file if the root has such files."""
    roots = _roots(files)
    variable_files = [path for path in files.paths if path.endswith(".tfvars") and not _READ_BY_ITSELF.search(path)]
    environments: Environments = {}
    last_steps = [slug(posixpath.basename(root)) for root in roots]
    are_apart = len(set(last_steps)) == len(roots) and all(last_steps)
    for root, name in zip(roots, last_steps if are_apart else names_for(roots).values(), strict=True):
        start = "terraform" if len(roots) == 1 or name == "terraform" else f"terraform-{name}"
        nested = [other for other in roots if other != root and is_in(other, root)] if variable_files else []
        own = [path for path in variable_files if is_in(path, root) and not any(is_in(path, other) for other in nested)]
        named = {"/".join(map(name_in, path.split("/"))): path for path in own if is_nameable(path)}
        for key, ending in names_for(list(named)).items():
            environments[f"{start}-{ending}"] = [{"terraform": {"path": root or ".", "var_files": [named[key]]}}]
        environments |= {} if named else {start: [{"terraform": root or "."}]}
    return environments


def _roots(files: Files) -> list[str]:
    """Returns the folders that declare resources or modules, except those that are called as a module or named like
    one.
    """
    tree = files.index.tree
    paths = [path for path in files.paths if path.endswith(TERRAFORM_ENDINGS) and not is_in_sample_folder(path)]
    tree.load(paths)
    texts = {path: decode(tree.read(path)) for path in paths if (entry := tree.entry(path)) and entry.is_file}
    called = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), source)).removeprefix(".")
        for path, text in texts.items()
        for source in _LOCAL_MODULE.findall(text)
    }
    folders = {posixpath.dirname(path) for path, text in texts.items() if _DEPLOYS.search(text)} - called
    return sorted(folder for folder in folders if is_nameable(folder) and not _MODULES_OR_HIDDEN.search(folder))


def _unset_variables(source: dict[str, Any], layout: Layout) -> list[str]:
    path, variable_files = _paths_of(source)
    return unset_variables(Terraform("" if path == "." else path, variable_files), layout)
