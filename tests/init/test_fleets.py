"""Drafts for many clusters, for tenants and for Terraform."""

import pytest

from tests.init.test_controllers import ADDRESS, example, sync
from tests.support.histories import deployment, resource

pytestmark = pytest.mark.needs("kustomize", "helm")

DATABASE = 'variable "size" {}\nresource "aws_db_instance" "orders" {\n  instance_class = var.size\n}\n'
APPLICATION = f"""apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: web, namespace: argocd}}
spec:
  destination: {{name: "{{{{ .Values.site }}}}", namespace: web}}
  source: {{repoURL: "{ADDRESS}", path: charts/web}}
"""


def clusters(repo, *names):
    for name in names:
        repo.write(f"clusters/{name}/apps.yaml", sync("apps", "./apps"))
    return repo.write("apps/api.yaml", deployment("api"))


def sites(repo, *files):
    repo.write("sites/Chart.yaml", {"apiVersion": "v2", "name": "sites", "version": "1.0.0"})
    repo.write("sites/values.yaml", {"site": "none"}).write("sites/templates/web.yaml", APPLICATION)
    for number, file in enumerate(files):
        repo.write(f"sites/{file}", {"site": f"site-{number}"})
    repo.write("charts/web/Chart.yaml", {"apiVersion": "v2", "name": "web", "version": "1.0.0", "appVersion": "1.2.0"})
    web = deployment("web", "{{ .Chart.AppVersion }}")
    web["metadata"]["labels"] = {
        "app.kubernetes.io/version": "{{ .Chart.AppVersion }}",
        "helm.sh/chart": "web-{{ .Chart.Version }}",
    }
    repo.write("charts/web/templates/web.yaml", web).write("charts/web/values.yaml", {"image": "redis:7.2.0"})
    cache = deployment("cache")
    cache["spec"]["template"]["spec"]["containers"][0]["image"] = "{{ .Values.image }}"
    return repo.write("charts/web/templates/cache.yaml", cache).land()


def test_many_clusters_are_one_entry_that_names_its_matches(repo, init):
    names = [f"shop-{number}" for number in range(45)]
    clusters(repo, *names).land()
    drafted = init()
    assert drafted.policy["environments"] == {"{cluster}": {"flux": "clusters/{cluster}"}}
    assert "Today: shop-0, shop-1, shop-10," in drafted.comments


def test_a_cluster_that_does_not_render_is_left_out_of_the_entry_and_named(repo, init):
    clusters(repo, "a", "b", "c", "d", "lab").write(
        "clusters/lab/kustomization.yaml", {"resources": ["apps.yaml", "no"]}
    )
    repo.land()
    drafted = init()
    assert drafted.policy["environments"] == {"{cluster}": {"flux": "clusters/{cluster}"}, "lab": []}
    assert "since rendering fails: lab." in drafted.comments


def test_clusters_in_groups_have_two_placeholders_and_their_bases_are_left_out(repo, init):
    for folder in ("eu/one", "eu/two", "us/one", "us/two"):
        repo.write(f"fleet/{folder}/sync.yaml", sync("flux-system", f"./fleet/{folder}"))
    repo.write("fleet/eu/base/api.yaml", deployment("api")).write("fleet/us/base/api.yaml", deployment("api")).land()
    assert init().policy["environments"] == {"{group}-{cluster}": {"flux": "fleet/{group}/{cluster}"}, "*-base": []}


def test_clusters_that_do_not_fit_on_the_page_are_named(repo, init):
    for number in range(36):
        folder = f"site-{number}" + "/c" * number
        repo.write(f"{folder}/sync.yaml", sync("flux-system", f"./{folder}"))
    repo.land()
    drafted = init()
    assert "since the page has no room for their entries: " in drafted.comments


@pytest.mark.parametrize("file", ["values-{}.yaml", "{}.values.yaml", "envs/{}/values.yaml"])
def test_each_values_file_of_a_chart_of_applications_is_a_cluster_whatever_its_name(repo, init, file):
    sites(repo, *map(file.format, ("harbour", "eastprod", "lab-dev")))
    drafted = init()
    values = drafted.policy["environments"]["{cluster}"]["argocd"]["from"]["helm"]["values"]
    assert values == [f"sites/{file.format('{cluster}')}"]
    assert "Today: eastprod, harbour, lab-dev." in drafted.comments


def test_the_repository_address_is_found_when_the_path_is_a_template(repo, init):
    sites(repo, "values-east.yaml").replace(
        "sites/templates/web.yaml", "path: charts/web", 'path: "charts/{{ print `web` }}"'
    )
    repo.land()
    assert init().policy["repository"] == ADDRESS


def test_a_file_of_common_values_is_not_a_cluster_and_the_draft_says_so(repo, init):
    sites(repo, "values-east.yaml", "values-west.yaml", "values-common.yaml")
    drafted = init()
    assert list(drafted.policy["environments"]) == ["east", "west"]
    assert "sites/values-common.yaml" in drafted.comments


def test_a_new_app_version_passes_with_its_effects_but_a_minor_database_release_does_not(repo, init):
    sites(repo, "values-east.yaml").write("renovate.json", "{}").land()
    repo.replace("charts/web/Chart.yaml", "1.2.0", "1.2.1").land()
    assert "environments" in init().policy
    repo.land().replace("charts/web/Chart.yaml", "1.0.0", "1.0.1")
    assert repo.replace("charts/web/Chart.yaml", "1.2.1", "1.3.0").check().kinds == []
    assert "out-of-bounds" in repo.replace("charts/web/Chart.yaml", "1.3.0", "2.0.0").check().kinds
    repo.git("checkout", ".")
    assert repo.replace("charts/web/values.yaml", "7.2.0", "7.4.0").check().kinds == ["out-of-bounds"]


@pytest.mark.parametrize("selector", [{"matchLabels": {"jobs": "yes"}}, {}])
def test_the_draft_asks_for_the_clusters_that_a_generator_needs(repo, init, selector):
    template = {
        "metadata": {"name": "jobs-{{name}}"},
        "spec": {"destination": {"server": "{{server}}"}, "source": {"repoURL": ADDRESS, "path": "charts/web"}},
    }
    spec = {"generators": [{"clusters": {"selector": selector}}], "template": template}
    example(repo, "argocd").write(
        "applications/jobs.yaml", resource("ApplicationSet", "jobs", "argoproj.io/v1alpha1", spec=spec)
    )
    repo.land()
    comments = init(warns_of=["no known cluster", "charts/web"]).comments
    assert "You must add `clusters` under `argocd`" in comments
    assert ('labels: {jobs: "yes"}' in comments) == bool(selector)


def test_the_draft_asks_for_variables_that_are_not_in_git(repo, init):
    apps = sync("apps", "./apps")
    apps["spec"]["postBuild"] = {"substituteFrom": [{"kind": "Secret", "name": "settings"}]}
    clusters(repo).write("clusters/prod/apps.yaml", apps).land()
    assert "for Kustomization/apps are encrypted or not in git. If a rule needs them" in init().comments


def test_the_flux_operator_sync_is_found_in_a_values_file_with_a_path_from_a_subfolder(repo, init):
    instance = {"sync": {"kind": "OCIRepository", "url": "oci://registry.example.com/fleet", "path": "./sites/one"}}
    repo.write("bootstrap/values.yaml", {"instance": instance}).write(
        "deploy/sites/one/api.yaml", deployment("api")
    ).land()
    policy = init().policy
    assert (policy["environments"], policy["repository"]) == (
        {"one": {"flux": "deploy/sites/one"}},
        instance["sync"]["url"],
    )


def release():
    chart = {"spec": {"chart": "mail", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}
    return resource("HelmRelease", "mail", "helm.toolkit.fluxcd.io/v2", spec={"chart": chart})


def test_a_tenants_overlays_are_followed_with_flux(repo, init):
    repo.write("base/mail.yaml", release()).write("base/kustomization.yaml", {"resources": ["mail.yaml"]})
    for stage in ("prod", "staging"):
        repo.write(f"{stage}/kustomization.yaml", {"resources": ["../base"], "namespace": stage})
    repo.land()
    drafted = init(warns_of=["is not in the environment"])
    assert drafted.policy["environments"] == {"prod": {"flux": "prod"}, "staging": {"flux": "staging"}}


def test_a_tenants_plain_folder_is_followed_with_flux(repo, init):
    repo.write("deploy/mail/release.yaml", release()).land()
    assert init(warns_of=["is not in the environment"]).policy["environments"] == {"cluster": {"flux": "deploy"}}


def test_a_terraform_root_with_a_database_joins_the_cluster_of_its_stage_and_modules_are_skipped(repo, init):
    clusters(repo, "prod", "staging").write("infra/db/main.tf", DATABASE)
    repo.write(
        "infra/main.tf",
        'variable "size" {}\nvariable "zone" {}\nmodule "db" {\n  source = "./db"\n  size = var.size\n}\n',
    )
    for stage in ("prod", "staging"):
        repo.write(f"infra/{stage}.tfvars", 'size = "db.m7g.large"\n')
    repo.write("dns/main.tf", 'resource "aws_route53_zone" "shop" {}\n').land()
    drafted = init()
    assert drafted.policy["environments"] == {
        **{
            stage: [
                {"flux": f"clusters/{stage}"},
                {"terraform": {"path": "infra", "var_files": [f"infra/{stage}.tfvars"]}},
            ]
            for stage in ("prod", "staging")
        },
        "terraform-dns": {"terraform": "dns"},
    }
    assert "under `variables` or `var_files`, or no rule can check what depends on them: zone." in drafted.comments
    assert "keep-data" in [
        error.rule for error in repo.land().write("infra/db/main.tf", 'variable "size" {}\n').check().errors
    ]


def test_plain_manifests_stay_deployed_beside_terraform(repo, init):
    repo.write("infra/main.tf", DATABASE).write("apps/kustomization.yaml", {"resources": ["api.yaml", "claim.yaml"]})
    repo.write("apps/api.yaml", deployment("api")).write(
        "apps/claim.yaml", resource("PersistentVolumeClaim", "data")
    ).land()
    init()
    errors = repo.land().write("apps/kustomization.yaml", {"resources": ["api.yaml"]}).check().errors
    assert "keep-data" in [error.rule for error in errors]


def test_a_root_that_terraform_would_refuse_is_left_out_and_named(repo, init):
    repo.write("infra/main.tf", "resource {").land()
    drafted = init()
    assert "environments" not in drafted.policy
    assert "since rendering fails: terraform." in drafted.comments


def test_a_terraform_root_that_reads_a_manifest_is_commented_out_so_that_releases_pass(repo, init):
    clusters(repo, "prod").write("renovate.json", "{}")
    repo.write("boot/main.tf", 'resource "terraform_data" "api" {\n  input = file("../apps/api.yaml")\n}\n').land()
    assert "since Terraform reads manifests" in init().comments
    assert repo.land().replace("apps/api.yaml", "1.0.0", "1.0.1").check().kinds == []


def test_a_cluster_with_a_database_has_its_own_entry_beside_the_one_for_all_others(repo, init):
    clusters(repo, "a", "b", "c", "prod").write("infra/prod/main.tf", DATABASE).land()
    assert init().policy["environments"] == {
        "{cluster}": {"flux": "clusters/{cluster}"},
        "prod": [{"flux": "clusters/prod"}, {"terraform": "infra/prod"}],
    }
