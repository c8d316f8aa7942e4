"""`--open`: the draft for a coding agent."""

import pytest
import yaml

from benchmarks.dangers import DANGERS, DELETIONS, verdicts_on
from tests.init.test_controllers import ADDRESS, sync
from tests.init.test_fleets import sites
from tests.support.histories import BOT, deployment, resource

pytestmark = pytest.mark.needs("kustomize", "helm")

AGENT = "Add a page\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
SOURCES = "source.toolkit.fluxcd.io/v1"


def claim(name):
    return resource("PersistentVolumeClaim", name, spec={"storageClassName": "fast"})


def release(name, **values):
    chart = {"spec": {"chart": name, "version": "1.2.0", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}
    return resource("HelmRelease", name, "helm.toolkit.fluxcd.io/v2", spec={"chart": chart, "values": values})


def workloads(repo):
    repo.write("apps/shop/api.yaml", deployment("api")).write("apps/shop/claim.yaml", claim("data"))
    repo.write("apps/shop/namespace.yaml", resource("Namespace", "shop"))
    definition = {"group": "example.com", "names": {"kind": "Order"}}
    repo.write(
        "apps/shop/crd.yaml",
        resource("CustomResourceDefinition", "orders.example.com", "apiextensions.k8s.io/v1", spec=definition),
    )
    repo.write("apps/receipts/claim.yaml", claim("receipts"))
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "resources": ["claim.yaml"]}
    repo.write("apps/receipts/kustomization.yaml", component)
    return {
        "namespace": "shop",
        "resources": ["api.yaml", "claim.yaml", "namespace.yaml", "crd.yaml"],
        "components": ["../receipts"],
    }


def under_flux(repo):
    kustomization = workloads(repo)
    kustomization["resources"] += ["mail.yaml", "charts.yaml", "postgres.yaml"]
    repo.write("apps/shop/kustomization.yaml", kustomization).write("apps/shop/postgres.yaml", release("postgres"))
    repo.write("apps/shop/mail.yaml", release("mail", persistence={"enabled": True}))
    repo.write(
        "apps/shop/charts.yaml",
        resource("HelmRepository", "charts", SOURCES, spec={"url": "https://charts.example.com", "interval": "1h"}),
    )
    repo.write("apps/extra/claim.yaml", claim("extra"))
    repo.write("apps/extra/kustomization.yaml", repo.read("apps/receipts/kustomization.yaml"))
    shop = sync("shop", "./apps/shop")
    shop["metadata"]["namespace"] = "flux-system"
    shop["spec"]["components"] = ["../extra"]
    return (
        repo.write("apps/syncs/shop.yaml", shop).write("clusters/prod/apps.yaml", sync("apps", "./apps/syncs")).land()
    )


def under_argocd(repo, generator=None):
    """The chart is remote, so the build is a blind spot."""
    chart = {"name": "mail", "repo": "https://charts.example.com", "version": "1.2.0", "valuesFile": "values.yaml"}
    repo.write("apps/shop/kustomization.yaml", workloads(repo) | {"helmCharts": [chart]})
    repo.write(
        "apps/shop/values.yaml",
        {"image": {"repository": "example.com/mail", "tag": "1.2.0"}, "persistence": {"size": "1Gi"}},
    )
    spec = {"source": {"repoURL": ADDRESS, "path": "apps/shop"}, "destination": {"name": "in-cluster"}}
    if generator:
        template = {"metadata": {"name": "shop"}, "spec": spec}
        parent = resource(
            "ApplicationSet", "shop", "argoproj.io/v1alpha1", spec={"generators": [generator], "template": template}
        )
    else:
        parent = resource("Application", "shop", "argoproj.io/v1alpha1", spec=spec)
    return repo.write("apps/root.yaml", parent).land()


def below_unknown_clusters(repo):
    return under_argocd(repo, {"clusters": {"selector": {"matchLabels": {"shop": "yes"}}}})


def as_written(repo):
    return repo.write("apps/shop/kustomization.yaml", workloads(repo)).land()


@pytest.fixture
def opened(repo, init):
    under_flux(repo).replace("apps/shop/mail.yaml", "1.2.0", "1.2.1").commit(env=BOT)
    init("--open", "apps")
    return repo.land()


def rules(repo):
    return sorted({error.rule or error.kind for error in repo.check().errors})


@pytest.mark.parametrize(
    ("lay", "kinds"), [(under_flux, 19), (under_argocd, 15), (below_unknown_clusters, 15), (as_written, 10)]
)
def test_every_dangerous_edit_is_forbidden_inside_the_folder(repo, init, lay, kinds):
    lay(repo)
    init("--open", "apps/**", warns_of=["no known cluster", "`remote` does not list it"])
    verdicts = list(verdicts_on(repo.land(), places=3))
    assert [verdict for verdict in verdicts if "forbidden" not in verdict.kinds] == []
    assert kinds == len({verdict.name for verdict in verdicts}) <= len(DANGERS | DELETIONS)


def test_settings_may_be_edited_and_an_application_added(opened):
    opened.write("apps/shop/api.yaml", deployment("api", "2.0.0", replicas=9, env={"MODE": "fast"}))
    opened.write(
        "apps/wiki/wiki.yaml", release("wiki", securityContext={"privileged": False}, persistence={"enabled": False})
    )
    opened.write("apps/wiki/claim.yaml", claim("pages")).write(
        "apps/wiki/kustomization.yaml", {"namespace": "shop", "resources": ["wiki.yaml", "claim.yaml"]}
    )
    wiki = sync("wiki", "./apps/wiki")
    wiki["metadata"]["namespace"] = "flux-system"
    assert rules(opened.write("apps/syncs/wiki.yaml", wiki)) == []


def test_a_database_takes_only_patch_releases_and_files_outside_the_folder_are_refused(opened):
    assert rules(opened.replace("apps/shop/postgres.yaml", "1.2.0", "1.2.1")) == []
    assert rules(opened.write("apps/shop/postgres.yaml", release("postgres", fsync=False))) == ["unlisted"]
    opened.git("checkout", ".")
    assert rules(opened.write("scripts/run.sh", "true")) == ["unlisted"]


def test_a_kustomize_patch_cannot_edit_a_resource_outside_the_open_folder(opened):
    patch = {"target": {"name": "postgres"}, "patch": "- {op: add, path: /spec/values/fsync, value: false}"}
    kustomization = opened.read("apps/shop/kustomization.yaml") + f"patches: [{patch}]\n"
    assert rules(opened.write("apps/shop/kustomization.yaml", kustomization)) == ["unlisted"]


@pytest.mark.parametrize(
    ("file", "old", "new", "rule"),
    [("mail", "enabled: true", "enabled: false", "keep-persistence"), ("claim", "fast", "slow", "keep-claims")],
)
def test_turning_off_persistence_or_editing_a_claim_is_forbidden(opened, file, old, new, rule):
    assert rules(opened.replace(f"apps/shop/{file}.yaml", old, new)) == [rule]


@pytest.mark.parametrize(
    ("url", "refused"), [("https://charts.example.com", []), ("oci://x.example.org/a", ["known-addresses"])]
)
def test_a_new_source_must_have_a_known_address(opened, url, refused):
    source = resource("HelmRepository", "more", SOURCES, spec={"url": url})
    opened.write("apps/shop/more.yaml", source).replace(
        "apps/shop/kustomization.yaml", "- api.yaml", "- api.yaml\n- more.yaml"
    )
    assert rules(opened) == refused


def test_the_controllers_own_settings_are_left_out_unless_the_option_names_their_folder(repo, init):
    repo.write("argocd/apps/api.yaml", deployment("api")).write(
        "argocd/apps/kyverno/web.yaml", deployment("web")
    ).land()
    assert init("--open", "argocd/apps").permits["open-folder"]["file"] == ["argocd/apps/**", "!argocd/apps/kyverno/**"]


DELETES_THE_CLAIM = {
    "patches": [{"patch": "{$patch: delete, apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"}]
}


@pytest.mark.parametrize(
    ("keys", "refused"),
    [
        ({"replicas": [{"name": "api", "count": 5}]}, False),
        *((keys, True) for keys in (DELETES_THE_CLAIM, {"namePrefix": "new-"}, {"namespace": "other"})),
    ],
)
@pytest.mark.parametrize("lay", [as_written, under_argocd])
def test_an_overlay_may_be_edited_unless_that_deletes_a_claim(repo, init, lay, keys, refused):
    lay(repo)
    init("--open", "apps", warns_of=["`remote` does not list it"])
    file = "apps/shop/kustomization.yaml"
    errors = repo.land().write(file, yaml.safe_load(repo.read(file)) | keys).check().errors
    assert {error.kind for error in errors} >= {"forbidden"} if refused else errors == []


def test_plain_overlays_are_built_so_that_forbids_see_what_they_render(repo, init):
    as_written(repo).write("overlays/prod/kustomization.yaml", {"resources": ["../../apps/shop"]}).land()
    assert init("--open", "overlays", "--open", "apps").policy["environments"] == {"prod": {"flux": "overlays/prod"}}
    assert rules(repo.land().write("apps/shop/api.yaml", deployment("api", replicas=7))) == []
    assert "keep-data" in rules(repo.delete("overlays/prod/kustomization.yaml"))


def test_a_charts_values_are_open_and_its_templates_are_not(repo, init):
    sites(repo, "values-east.yaml").write("charts/web/values.yaml", {"image": "web:1.0.0"}).land()
    init("--open", "charts")
    assert rules(repo.land().replace("charts/web/values.yaml", "1.0.0", "3.0.0")) == []
    assert "unlisted" in rules(repo.delete("charts/web/templates/cache.yaml"))


def test_a_databases_release_is_left_out_whatever_other_image_it_names(repo, init):
    ledger = release("postgresql", volumePermissions={"image": {"repository": "example.com/shell", "tag": "1.0.0"}})
    ledger["metadata"]["name"] = "ledger"
    under_flux(repo).write("apps/shop/ledger.yaml", ledger).land()
    assert "!apps/shop/ledger.yaml" in init("--open", "apps").permits["open-folder"]["file"]


@pytest.mark.parametrize(
    ("values", "refused"),
    [
        ({"image": "docker.io/library/nginx:1.27.0", "imageBaseUrl": "https://cdn.example.org/a"}, []),
        ({"image": "registry:5000/web:1.0.0"}, ["known-addresses"]),
        ({"image": {"registry": "elsewhere.example.org", "repository": "web"}}, ["known-registries"]),
        ({"image": "localhost/web:1.0.0"}, ["known-addresses"]),
        ({"image": {"registry": "localhost", "repository": "web"}}, ["known-registries"]),
        ({"postgresql": {"enabled": False}}, ["keep-persistence"]),
        ({"fullnameOverride": "other"}, ["keep-names"]),
    ],
)
def test_forbids_apply_to_the_values_of_a_chart_that_is_not_rendered(opened, values, refused):
    assert (
        rules(opened.write("apps/shop/mail.yaml", release("mail", persistence={"enabled": True}, **values))) == refused
    )


def test_persistence_cannot_be_set_to_any_value_that_helm_treats_as_off(opened):
    def refusals(value):
        opened.git("checkout", ".")
        return rules(opened.replace("apps/shop/mail.yaml", "enabled: true", f"enabled: {value}"))

    off = ["0", "0.0", "null", "~", "", '""', "[]", "{}"]
    assert [value for value in off if "keep-persistence" not in refusals(value)] == []
    assert refusals("1") == []


def test_a_tree_that_uses_localhost_may_go_on_using_it(repo, init):
    under_flux(repo).write("apps/shop/mail.yaml", release("mail", image="localhost/mail:1.0.0")).land()
    init("--open", "apps")
    assert rules(repo.land().replace("apps/shop/mail.yaml", "mail:1.0.0", "mail:1.0.1")) == []


def test_creating_a_cluster_upgrade_plan_is_forbidden(opened):
    plan = resource("Plan", "nodes", "upgrade.cattle.io/v1", spec={"version": "v1.34.0"})
    assert rules(opened.write("apps/spare/plan.yaml", plan)) == ["keep-cluster"]


def test_under_flux_a_claim_may_move_to_another_file(opened):
    opened.git("mv", "apps/shop/claim.yaml", "apps/shop/data.yaml")
    assert rules(opened.replace("apps/shop/kustomization.yaml", "claim.yaml", "data.yaml")) == []


@pytest.mark.parametrize(
    ("glob", "words"),
    [
        ("aps/**", "did you mean `apps`?"),
        ("../x", "matches no file"),
        ("", "matches no file"),
        ("apps/shop/postgres.yaml", "stores data"),
    ],
)
def test_a_glob_that_opens_nothing_is_exit_2(repo, glob, words):
    result = under_flux(repo).run("init", "--open", glob)
    assert (result.status, repo.git("status", "--porcelain")) == (2, "")
    assert words in result.err


@pytest.mark.parametrize(
    ("message", "env", "is_offered"), [(AGENT, None, True), ("Update", BOT, False), ("Ask Claude", None, False)]
)
def test_the_draft_suggests_open_if_coding_agents_have_made_commits(repo, init, message, env, is_offered):
    repo.write("README", "a").land()
    for name in ("api", "web"):
        repo.write(f"kubernetes/apps/{name}/{name}.yaml", deployment(name)).commit(message, env=env)
    assert ("gitops-guard init --open 'kubernetes/apps/**'" in init().comments) == is_offered


def test_the_draft_suggests_open_if_an_agents_branch_was_merged(repo, init):
    repo.write("README", "a").land().git("switch", "--create", "pages")
    repo.write("apps/web.yaml", deployment("web")).commit(AGENT)
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-edit", "pages")
    assert "--open 'apps/**'" in init().comments


def test_the_address_in_a_chart_generator_file_cannot_be_changed(repo, init):
    generator = resource("HelmChartInflationGenerator", "mail", "builtin", repo="https://charts.example.com")
    repo.write("apps/mail/chart.yaml", generator | {"name": "mail", "version": "1.2.0"})
    as_written(repo.write("apps/mail/kustomization.yaml", {"generators": ["chart.yaml"]}))
    init("--open", "apps", warns_of=["`remote` does not list it"])
    repo.land().replace("apps/mail/chart.yaml", "charts.example.com", "elsewhere.example.org")
    assert rules(repo) == ["keep-chart-sources"]
    repo.git("checkout", ".")
    repo.write("apps/mail/more.yaml", generator | {"metadata": {"name": "more"}, "repo": "oci://x.example.org/a"})
    assert rules(repo) == ["known-addresses"]
