import os
from unittest.mock import patch

import pytest

from tests.support.memory import Memory, cronjob, resource, workload
from tests.support.repos import clean_env


@pytest.fixture(autouse=True)
def no_signs_of_an_agent():
    with patch.dict(os.environ, clean_env(), clear=True):
        yield


@pytest.fixture
def shop():
    """A repository in memory, with no permits. Its pools open 4 × 15 + 2 × 10 = 80 connections of 200."""
    shop = Memory().add(
        workload("Deployment/api", 4, labels={"tier": "web"}, POOL="15", LOG="info"),
        workload("Deployment/worker", 2, POOL="10"),
        resource("Cluster/pg", "instances: 3, connections: '200'"),
        cronjob("vacuum", "30 4 * * *"),
    )
    shop.set("Deployment/api", "**.containers[api].args", ["serve", "--workers=4"])
    return shop.set("Deployment/api", "**.containers[api].resources.limits", {"cpu": "500m", "memory": "512Mi"}).land()


@pytest.fixture
def open_shop(shop):
    """The `shop` repository with a permit for every change."""
    return shop.permit_all()
