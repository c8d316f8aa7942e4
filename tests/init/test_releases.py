"""If a bot updates versions, every form of version in the tree gets a permit."""

import pytest

from tests.support.histories import BOT, deployment, resource

DIGEST, OTHER_DIGEST = (f"sha256:{digit * 64}" for digit in "12")
FLUX, SOURCE = "helm.toolkit.fluxcd.io/v2", "source.toolkit.fluxcd.io/v1"


def release(name, version="1.2.0", **values):
    return resource("HelmRelease", name, FLUX, spec={"chart": {"spec": {"version": version}}, "values": values})


TREE = {
    "apps/api.yaml": deployment("api", "1.2.0"),
    "apps/stable.yaml": deployment("stable", f"stable@{DIGEST}"),
    "apps/built.yaml": deployment("built", "main-1a2b3c4"),
    "apps/chart.yaml": release("chart"),
    "apps/range.yaml": release("range", "1.2.x"),
    "apps/whole.yaml": release("whole", "7.0.0", image="example.com/whole:1.2.0"),
    "apps/split.yaml": release("split", "7.0.0", image={"repository": "example.com/split", "tag": "1.2.0"}),
    "apps/oci.yaml": resource("OCIRepository", "oci", SOURCE, spec={"url": "oci://a.example", "ref": {"tag": "1.2.0"}}),
    "apps/helmfile.yaml": {"releases": [{"name": "file", "chart": "a/file", "version": "1.2.0"}]},
    "apps/postgres/release.yaml": release("main"),
    "apps/cilium/kustomization.yaml": {"helmCharts": [{"name": "cilium", "version": "1.2.0"}]},
}
VERSIONED = [file for file, body in TREE.items() if "1.2." in str(body)]
CRITICAL = ["apps/postgres/release.yaml", "apps/cilium/kustomization.yaml"]


@pytest.fixture
def drafted(repo, init):
    """A repository with a draft from a history in which a bot has updated one image, once."""
    for file, body in TREE.items():
        repo.write(file, body)
    repo.write("apps/api.yaml", deployment("api", "1.1.0")).land()
    repo.write("apps/api.yaml", TREE["apps/api.yaml"]).commit("Update api", env=BOT)
    init()
    return repo.land()


def refused(repo):
    return sorted({finding.file for finding in repo.check().errors})


def test_a_minor_release_passes_in_every_form_unless_it_stores_data_or_runs_the_cluster(drafted):
    for file in VERSIONED:
        drafted.replace(file, "1.2.", "1.3.")
    assert refused(drafted) == sorted(CRITICAL)


def test_a_patch_release_passes_everywhere(drafted):
    for file in set(VERSIONED) - {"apps/range.yaml"}:
        drafted.replace(file, "1.2.0", "1.2.1")
    drafted.replace("apps/stable.yaml", DIGEST, OTHER_DIGEST).replace("apps/built.yaml", "1a2b3c4", "4c3b2a1")
    assert refused(drafted) == []


@pytest.mark.parametrize("version", ["2.0.0", "0.9.0", "latest", "main-1a2b3c4"])
def test_a_major_release_a_downgrade_or_another_form_of_tag_is_refused_in_every_file(drafted, version):
    for file in VERSIONED:
        drafted.replace(file, "1.2.x" if "range" in file else "1.2.0", version)
    assert refused(drafted) == sorted(VERSIONED)


def test_the_rule_for_an_applications_chart_still_applies_after_it_moves_to_several_sources(repo, init):
    def application(**spec):
        return resource("Application", "dns", "argoproj.io/v1alpha1", spec=spec)

    source = {"repoURL": "https://charts.example.com", "chart": "dns", "targetRevision": "1.2.0"}
    repo.write("apps/dns.yaml", application(source=source)).land()
    repo.replace("apps/dns.yaml", "1.2.0", "1.2.1").commit("Update dns", env=BOT)
    init()
    repo.write("apps/dns.yaml", application(sources=[source])).land()
    assert refused(repo.replace("apps/dns.yaml", "1.2.0", "1.3.0")) == []
    assert refused(repo.replace("apps/dns.yaml", "1.3.0", "2.0.0")) == ["apps/dns.yaml"]


def test_reverting_a_recent_release_passes(drafted):
    assert refused(drafted.replace("apps/api.yaml", "1.2.0", "1.1.0")) == []


def test_privilege_and_cluster_wide_rights_are_forbidden(drafted):
    api = deployment("api", "1.2.0")
    api["spec"]["template"]["spec"]["hostNetwork"] = True
    binding = resource("ClusterRoleBinding", "all", "rbac.authorization.k8s.io/v1", roleRef={"name": "cluster-admin"})
    drafted.write("apps/api.yaml", api).write("apps/binding.yaml", binding)
    assert sorted(finding.rule for finding in drafted.check().errors) == ["no-cluster-rbac", "no-host-access"]


def test_a_history_of_promotions_limits_production_to_what_staging_has(repo, init):
    repo.write("staging/api.yaml", deployment("api")).write("prod/api.yaml", deployment("api")).land()
    for tag in ("1.0.1", "1.0.2"):
        for stage in ("staging", "prod"):
            repo.write(f"{stage}/api.yaml", deployment("api", tag)).commit(f"Release {tag}", env=BOT)
    assert init().permits["promote-to-prod"]["bound"]["promoted_from"] == {"folder": "staging"}
    repo.write("staging/api.yaml", deployment("api", "1.0.3")).land()
    assert refused(repo.write("prod/api.yaml", deployment("api", "1.0.4"))) == ["prod/api.yaml"]
    assert refused(repo.write("prod/api.yaml", deployment("api", "1.0.3"))) == []


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("20260301", "20260401", True),
        ("20260301", "20200301", False),
        ("v2-20260301-1200", "v2-20200301-1200", False),
        ("main-1a2b3c4-20260301120000", "main-4c3b2a1-20260401120000", True),
        ("main-1a2b3c4-20260301120000", "main-4c3b2a1-20200301120000", False),
        ("main-1a2b3c4", "main-1234567", True),
    ],
)
def test_the_bound_for_commit_tags_lets_no_dated_tag_go_back(repo, init, old, new, passes):
    repo.write("apps/built.yaml", TREE["apps/built.yaml"]).write("apps/dated.yaml", deployment("dated", old))
    repo.write("renovate.json", "{}").land()
    init()
    assert refused(repo.land().replace("apps/dated.yaml", old, new)) == ([] if passes else ["apps/dated.yaml"])


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: example.com/v1\nkind: KubernetesUpgrade\nmetadata: {name: a}\nspec:\n  version: v1.33.1\n",
        "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: a}\nspec:\n  version: v1.33.1\n",
        "apiVersion: upgrade.cattle.io/v1\nkind: Plan\nmetadata: {name: a}\nspec:\n  version: v1.33.1\n",
        "kubernetes:\n  version: v1.33.1\n",
        "k8sVersion: v1.33.1\n",
        "# renovate: depName=example.com/kubelet\nversion: v1.33.1\n",
    ],
)
def test_the_kubernetes_version_takes_only_patch_releases_even_after_minor_upgrades(repo, init, text):
    repo.write("apps/chart.yaml", TREE["apps/chart.yaml"])
    for minor in ("31", "32", "33"):
        repo.write("apps/nodes.yaml", text.replace("33", minor)).commit("Update", env=BOT)
    init()
    assert refused(repo.land().replace("apps/nodes.yaml", "1.33.1", "1.33.2")) == []
    assert refused(repo.replace("apps/nodes.yaml", "1.33.2", "1.34.0")) == ["apps/nodes.yaml"]


@pytest.mark.needs("kustomize")
def test_an_image_in_a_base_is_released_in_every_overlay(repo, init):
    repo.write("base/api.yaml", deployment("api")).write("base/kustomization.yaml", {"resources": ["api.yaml"]})
    for stage in ("dev", "prod"):
        repo.write(f"overlays/{stage}/kustomization.yaml", {"resources": ["../../base"], "replicas": []})
    repo.land().replace("base/api.yaml", "1.0.0", "1.0.1").commit(env=BOT)
    assert init().permits["image-releases"]["environment"] == ["dev", "prod"]
