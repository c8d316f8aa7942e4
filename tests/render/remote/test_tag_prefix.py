"""An Application's `tagPrefix` picks among the tags of one component of a repository."""

import pytest

from tests.render.remote.deployments import FIRST, HARMLESS, PRIVILEGED, ArgoCD, deployed_version

pytestmark = pytest.mark.needs("kustomize", "helm")


@pytest.mark.parametrize(
    ("revision", "version"),
    [("1.0.0", HARMLESS), ("1.x", FIRST), (">=1.0.0 <1.5.0", HARMLESS), ("stable", PRIVILEGED)],
)
def test_a_version_or_a_range_takes_the_prefix_and_a_branch_does_not(repo, git, web, revision, version):
    source = web.git("acme/api.git")
    for tag, commit in {
        "api/1.0.0": HARMLESS,
        "api/1.5.0": FIRST,
        "api/stable": FIRST,
        "web/1.9.0": PRIVILEGED,
    }.items():
        source.git("tag", tag, commit)
    source.git("branch", "stable", PRIVILEGED)
    ArgoCD(repo).allow(git.url).application(repoURL=git.url, path="base", targetRevision=revision, tagPrefix="api/")
    assert deployed_version(repo.land()) == version
