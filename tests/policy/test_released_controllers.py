from gitops_guard.policy.rules import ArgoCD, Capabilities, Cluster, Files, Flux, Helm
from tests.policy.test_released import released


def test_released_flux_and_argocd_sources_keep_their_meaning():
    policy = released("v1-controllers")
    cluster = Cluster("eu-1", "https://eu-1.example.com", (("tier", "prod"),), (("zone", "a"),))
    assert [environment.builds[0] for environment in policy.environments.values()] == [
        Flux("clusters/prod"),
        Flux("clusters/staging", (("DOMAIN", "example.com"), ("PODS", "2")), Capabilities("1.31", ("a/v1",))),
        ArgoCD((Files(("argocd/root.yaml",)),)),
        ArgoCD((Helm("charts/bootstrap"),), ("eu-*",), (cluster,)),
    ]
    assert policy.environments["eu"].repository == ("git.example.com/acme/ops", "git.example.com/acme/mirror")
    assert policy.remote.matches("oci://charts.example.com/acme/mail")


def test_released_mirrors_accepted_blind_spots_and_values_outside_git_keep_their_meaning():
    policy = released("v1-remote")
    prod = policy.environments["prod"]
    assert prod.mirrors == (("oci://charts.example.com/acme", "oci://cache.example.com/upstream"),)
    assert prod.builds[0].values == (("Secret/login", '{"auth": {"enabled": true}}'),)
    assert policy.unseen == "error"
    assert list(map(str, policy.accepted_blind_spots)) == [
        "HelmRelease/vendor-* in namespace vendor in environment prod"
    ]
