"""Answers from Prometheus that look like a pass but prove nothing."""

import itertools
import json

import pytest

from tests.support.servers import wait_for
from tests.support.sites import ERROR_RATE, LIVE, stage

pytestmark = LIVE
STORE_IS_DOWN = "receive series from Addr: store-1:10901: rpc error: code = Unavailable"


def amended(metrics, request, **fields):
    status, body = metrics.get(request.path)
    return status, json.dumps(json.loads(body) | fields).encode()


def test_an_alert_that_was_last_evaluated_before_the_soak_fails_it(repair):
    site = repair(soak="1s", alerts=["CheckoutErrorsHigh"])
    stalled = site.metrics.get("/api/v1/rules")
    with site.metrics.gateway(lambda request: stalled) as url:
        result = site.verify("--prometheus", url)
    assert [finding.message for finding in result.errors] == [
        "the alert CheckoutErrorsHigh was not evaluated during the soak"
    ]


def test_a_soak_that_is_shorter_than_the_interval_waits_for_an_evaluation(repair):
    site, seen = repair(soak="0s", alerts=["EvaluatedSlowly"]), []
    wait_for(lambda: b'"health":"unknown"' not in site.metrics.get("/api/v1/rules")[1], "a first evaluation")

    def note(request):
        answer = site.metrics.get(request.path)
        seen.extend(group["rules"][0] for group in json.loads(answer[1])["data"]["groups"] if group["name"] == "slow")
        return answer

    with site.metrics.gateway(note) as url:
        result = site.verify("--prometheus", url)
    # The first request only tests the access.
    assert (result.kinds, seen[1]["lastEvaluation"] == seen[-1]["lastEvaluation"]) == ([], False)
    assert stage(result, "soak")["detail"]["alerts"][0]["state"] == "inactive"


@pytest.mark.parametrize("fields", [{"warnings": [STORE_IS_DOWN]}, {"isPartial": True}], ids=str)
def test_a_partial_answer_counts_as_a_gap_in_the_samples(repair, fields):
    site, requests = repair(soak="1s", indicators=[ERROR_RATE], alerts=["CheckoutErrorsHigh"]), itertools.count(1)
    with site.metrics.gateway(lambda request: next(requests) > 2 and amended(site.metrics, request, **fields)) as url:
        result = site.verify("--prometheus", url)
    assert result.status == 1
    assert all("gives only part of an answer" in finding.message for finding in result.errors)


def test_a_promql_hint_does_not_count_as_a_gap(repair):
    site, hint = repair(soak="1s", indicators=[ERROR_RATE]), "PromQL info: metric might not be a counter"
    with site.metrics.gateway(lambda request: amended(site.metrics, request, warnings=[hint])) as url:
        assert site.verify("--prometheus", url).findings == []


def test_a_query_that_drops_series_with_a_warning_fails(repair):
    site, warning = repair(soak="1s", indicators=[ERROR_RATE]), 'PromQL warning: bucket label "le" is missing'
    with site.metrics.gateway(lambda request: amended(site.metrics, request, warnings=[warning])) as url:
        [finding] = site.verify("--prometheus", url).errors
    assert finding.message == f"error-rate cannot be evaluated: {warning}"


def test_a_remote_store_that_is_down_from_the_start_is_exit_2(repair):
    site = repair(soak="1s", indicators=[ERROR_RATE | {"query": 'errors{store="down"} or vector(0)'}])
    result = site.verify("--timeout", "1s")
    assert (result.status, "gives only part of an answer" in result.err) == (2, True)
