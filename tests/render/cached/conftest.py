import pytest

from tests.support.repos import PERMIT_ALL


class Site:
    """One environment, and a way to see whether its builds come from the cache."""

    def __init__(self, repo, cache, misses):
        self.repo, self._cache, self._misses = repo, cache, misses

    def kustomize(self, manifest, **more):
        self.repo.write("app/manifest.yaml", manifest)
        self.repo.write("app/kustomization.yaml", {"resources": ["manifest.yaml"], **more})
        return self.deploy({"kustomize": "app"})

    def helm(self, template, values="{}"):
        self.repo.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0"})
        self.repo.write("chart/templates/all.yaml", template).write("prod.yaml", values)
        return self.deploy({"helm": {"chart": "chart", "values": "prod.yaml"}})

    def deploy(self, source):
        self.repo.policy(environments={"prod": source}, permit=PERMIT_ALL).land()
        return self

    def render(self, *args, env=None):
        return self.repo.run("render", "--format", "json", *args, env=env)

    def value(self, *args, env=None):
        """Renders, and returns `data.key` of the first resource, which must be a ConfigMap."""
        return self.render(*args, env=env).json["resources"][0]["object"]["data"]["key"]

    def built_again(self, *args, env=None):
        """Renders twice, and returns the builds that the second render had to run."""
        assert self.render(*args, env=env).status == 0
        self._misses.clear()
        assert self.render(*args, env=env).status == 0
        return list(self._misses)

    def stored(self):
        return "\n".join(path.read_text() for path in self._cache.rglob("*") if path.is_file())


@pytest.fixture
def site(repo, cache, cache_misses):
    return Site(repo, cache, cache_misses)
