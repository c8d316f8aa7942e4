"""The access that `verify` needs, and how it handles servers that refuse it or do not answer."""

import itertools
import threading

import pytest
import yaml

from tests.support.cluster import named
from tests.support.metrics import TOKEN
from tests.support.repos import EXAMPLES
from tests.support.servers import relay, wait_for
from tests.support.sites import ERROR_RATE, LIVE, outcomes, workload

pytestmark = LIVE
WATCHED = {"soak": "1s", "indicators": [ERROR_RATE], "alerts": ["CheckoutErrorsHigh"]}


def writes_of(site, *args):
    known = len(site.plane.audit_log())
    assert site.verify(*args).kinds == []
    events = [event for event in site.plane.audit_log()[known:] if event["user"]["username"] == "verify"]
    assert {event["verb"] for event in events} >= {"get", "list"}
    writes = [event for event in events if event["verb"] not in ("get", "list")]
    return [(event["verb"], event["requestURI"].partition("?")[0]) for event in writes]


def take_documented_role(site, without_verb=None):
    text = (EXAMPLES / "verify/rbac.yaml").read_text().replace("namespace: shop", f"namespace: {site.namespace}")
    account, role, binding = yaml.safe_load_all(text)
    role["rules"] = [rule for rule in role["rules"] if without_verb not in rule["verbs"]]
    site.apply(account, role, binding)
    site.log_in(token=site.plane.call("POST", f"{site.path(account)}/token", {"spec": {}})["status"]["token"])
    review = {
        "user": f"system:serviceaccount:{site.namespace}:{account['metadata']['name']}",
        "resourceAttributes": {"namespace": site.namespace, "verb": "get", "resource": "configmaps"},
    }
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    wait_for(lambda: site.plane.call("POST", reviews, {"spec": review})["status"]["allowed"], "the role")


def test_the_audit_log_shows_no_write_except_the_restart(repair):
    site = repair(**WATCHED)
    assert writes_of(site) == []
    assert writes_of(site, "--restart") == [("patch", site.path(workload("api")))]


def test_the_documented_role_is_enough(live_shop):
    repo, reads = live_shop.repo, {"envFrom": [{"configMapRef": {"name": "flags"}}, {"secretRef": {"name": "keys"}}]}
    repo.policy(verify=WATCHED).write("flags.yaml", named("ConfigMap", "flags", data={"MODE": "slow"}))
    repo.write("keys.yaml", named("Secret", "keys", stringData={"KEY": "kept-from-verify"}))
    for kind in ("StatefulSet", "DaemonSet"):
        repo.write(f"{kind}.yaml", workload(kind.lower(), kind, **reads))
    repo.write("Deployment.yaml", workload("deployment", **reads))
    live_shop.land()
    repo.replace("apps/api.yaml", '"15"', '"20"').replace("flags.yaml", "slow", "fast")
    repo.replace("data/pg.yaml", "  instances: 2\n", "").replace("ops/vacuum.yaml", "30 4", "45 4")
    take_documented_role(live_shop.land())
    result = live_shop.verify("--restart")
    assert (result.findings, set(outcomes(result).values())) == ([], {"passed"})


def test_the_role_needs_patch_only_for_the_restart(repair):
    site = repair()
    take_documented_role(site, without_verb="patch")
    assert site.verify().kinds == []
    result = site.verify("--restart")
    assert (result.status, result.out) == (2, "")
    assert 'cannot patch resource "deployments"' in result.err


def test_refused_access_is_exit_2(repair):
    site = repair(**WATCHED)
    with site.metrics.gateway() as url:
        refused = site.verify("--prometheus", url, "--restart", env={"PROMETHEUS_TOKEN": "not-the-right-token"})
    assert "not-the-right-token" not in refused.err
    assert "restart" not in refused.err
    results = {"refuses access (HTTP 401)": refused, "no cluster to talk to": site.verify("--context", "nowhere")}
    site.log_in(token="expired")
    results["cannot log in"] = site.verify()
    for cause, result in results.items():
        assert (result.status, result.out) == (2, "")
        assert cause in result.err


def test_the_token_is_not_sent_after_a_redirect(repair):
    site, reached = repair(**WATCHED), []
    with (
        site.metrics.gateway(reached.append) as elsewhere,
        site.metrics.gateway(lambda request: (302, b"", ("Location", elsewhere + request.path))) as url,
    ):
        result = site.verify("--prometheus", url)
    assert (result.status, reached) == (2, [])


def test_the_token_is_not_printed_where_an_answer_quotes_it(repair):
    site = repair(**WATCHED)
    refusal = f'{{"status": "error", "error": "no queries for {TOKEN}"}}'.encode()
    with site.metrics.gateway(lambda request: "/query" in request.path and (422, refusal)) as url:
        result = site.verify("--prometheus", url)
    assert result.errors[0].message == "error-rate cannot be evaluated: no queries for (hidden)"
    assert TOKEN not in result.out + result.err


def test_a_malformed_query_is_an_error_in_the_policy(repair):
    result = repair(indicators=[ERROR_RATE | {"query": "sum("}]).verify()
    assert result.status == 2
    assert "error: .gitops-guard.yaml:" in result.err
    assert "Prometheus refuses the query of error-rate" in result.err


def test_a_short_outage_of_prometheus_is_retried(repair):
    site, requests = repair(soak="2s", indicators=[ERROR_RATE]), itertools.count(1)
    # One request fails when the query is first tested, and one fails during the soak.
    with site.metrics.gateway(lambda request: next(requests) in (1, 4) and (503, b"")) as url:
        result = site.verify("--prometheus", url)
    assert result.kinds == []
    assert result.err.count("does not answer: HTTP 503") == 2


def test_a_gap_in_the_samples_fails_the_soak(repair):
    site, requests = repair(soak="1s", indicators=[ERROR_RATE]), itertools.count(1)
    with site.metrics.gateway(lambda request: next(requests) > 2 and (503, b"")) as url:
        result = site.verify("--prometheus", url)
    assert result.kinds == ["indicator"]
    assert "was not sampled for" in result.errors[0].message


@pytest.mark.parametrize("synced, news", [(False, "applied: waiting"), (True, "soak: ")])
def test_a_short_outage_of_the_api_server_is_retried(repair, synced, news):
    site, is_cut = repair(synced, soak="4s"), threading.Event()
    with relay(site.plane.port, is_cut) as port:
        site.log_in(port=port)
        with site.start() as running:
            running.until(news)
            is_cut.set()
            running.until("retry: the cluster does not answer")
            site.sync()
            is_cut.clear()
            assert running.result().kinds == []


def test_a_cluster_that_never_answers_is_exit_2(repair):
    site, is_cut = repair(), threading.Event()
    is_cut.set()
    with relay(site.plane.port, is_cut) as port:
        site.log_in(port=port)
        result = site.verify("--timeout", "1s")
    assert (result.status, result.out) == (2, "")
    assert "error: the cluster does not answer" in result.err
