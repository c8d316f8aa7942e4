"""A pull request's own job may have written the cache that a workflow restores, so the Action uses no build in it."""

import pytest

from tests.support.github import Job


@pytest.mark.needs("kustomize")
def test_the_action_neither_writes_nor_reads_a_build(overlays, github, tmp_path, cache, cache_misses):
    overlays.replace("overlays/prod/size.yaml", "replicas: 4", "replicas: 5")
    job = Job(overlays, github, tmp_path).open_pull_request().checkout()
    assert (job.run().outputs["verdict"], cache.exists()) == ("pass", False)
    needed = len(cache_misses)
    assert overlays.check("--base", "main", "--head", "proposal").kinds == []
    assert any((cache / "builds").iterdir())
    cache_misses.clear()
    assert (job.run().outputs["verdict"], len(cache_misses)) == ("pass", needed)
