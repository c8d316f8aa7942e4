"""Recognises tooling files, such as CI settings and scripts, which are never deployed to a cluster."""

import re

from ..policy.rules import DEFAULT_GUARDRAILS
from ..values.globs import path_globs

_HIDDEN = path_globs([*DEFAULT_GUARDRAILS, ".*", ".*/**", "**/.*"])
_TOP_FOLDER = re.compile(r"(?i)(scripts?|hack|bin|tests|e2e|docs?|examples?|ci|git-hooks|node_modules)/")
_NAME = re.compile(
    r"(?i)(renovate|package(-lock)?|devbox)\.json5?|(taskfile|ct|mkdocs|skaffold|lefthook|catalog-info)\.ya?ml"
    r"|(azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec).*\.ya?ml|(make|just|tilt|jenkins|brew|earth)file"
    r"|owners|mise\.toml|flake\.(nix|lock)|go\.(mod|sum)|.*\.(just|mk|tf|tofu|tfvars)|.*\.lock\.hcl"
)
_SAMPLE_FOLDERS = {"ci", "tests", "testdata", "example", "examples", "samples", "docs"}


def is_tooling(path: str) -> bool:
    return _HIDDEN.matches(path) or bool(_TOP_FOLDER.match(path) or _NAME.fullmatch(path.rpartition("/")[2]))


def is_sample(path: str) -> bool:
    """Tells whether the file is tooling, a test or an example, such as the values in a chart's `ci/` folder."""
    return is_tooling(path) or is_in_sample_folder(path)


def is_in_sample_folder(path: str) -> bool:
    return not _SAMPLE_FOLDERS.isdisjoint(path.split("/")[:-1])
