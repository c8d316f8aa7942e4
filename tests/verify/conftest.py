import itertools

import pytest

from tests.support.cluster import control_plane
from tests.support.metrics import prometheus
from tests.support.repos import EXAMPLES
from tests.support.sites import Site

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with (
        control_plane(tmp_path_factory.mktemp("cluster")) as plane,
        prometheus(tmp_path_factory.mktemp("prometheus")) as metrics,
    ):
        plane.add_kind("postgresql.cnpg.io", "Cluster", {"instances": {"type": "integer", "default": 1}})
        yield plane, metrics


@pytest.fixture
def site(repo, servers):
    """A policy with no rules, and an empty namespace."""
    return Site(repo.policy(), *servers, f"site-{next(_numbers)}")


@pytest.fixture
def live_shop(site):
    """The example shop, deployed to a namespace of its own."""
    site.repo.lay(EXAMPLES / "shop")
    for path in site.repo.path.glob("*/*.yaml"):
        path.write_text(path.read_text().replace("namespace: shop", f"namespace: {site.namespace}"))
    return site.land()


@pytest.fixture
def repair(live_shop):
    """Merges a larger pool for the api, under a policy with this `verify`. With `synced`, it is deployed too."""

    def merge(synced=True, **verify):
        live_shop.repo.policy(verify=verify or None).land()
        live_shop.repo.replace("apps/api.yaml", '"15"', '"20"').land()
        return live_shop.sync() if synced else live_shop

    return merge
