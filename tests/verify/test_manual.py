"""The command and the policy of docs/verify.md give the report that the page shows, on real servers."""

import re
import shlex
import time

from tests.manual.steps import shows
from tests.support.cluster import named
from tests.support.manual import named_blocks
from tests.support.repos import POLICY
from tests.support.sites import LIVE

pytestmark = LIVE


class RisingCounter:
    """A metric that is higher at each scrape. A histogram with no new requests has no quantile."""

    def __str__(self):
        return str(time.monotonic() * 100)


def without_commit_ids(text):
    return re.sub(r"\b[0-9a-f]{40}\b", "COMMIT", text)


def test_the_manuals_example_finds_an_autoscaler_that_only_the_cluster_has(live_shop):
    command, report, policy = named_blocks("verify")
    for bucket in ("0.1", "+Inf"):
        live_shop.metrics.values[f'http_request_seconds_bucket{{le="{bucket}"}}'] = RisingCounter()
    live_shop.metrics.until("rate(http_request_seconds_bucket[1m])")
    live_shop.repo.append(POLICY, policy).replace(POLICY, "soak: 5m", "soak: 1s").land()
    live_shop.repo.replace("apps/api.yaml", '"15"', '"20"')
    live_shop.land()
    scaling = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}, "maxReplicas": 10}
    live_shop.apply(named("HorizontalPodAutoscaler", "api", "autoscaling/v2", spec=scaling))

    _program, _verify, *options = shlex.split(command.replace("https://prometheus.example.com", live_shop.metrics.url))
    result = live_shop.verify(*options, format="text")
    assert shows(without_commit_ids(report), without_commit_ids(result.out)), result.out + result.err
