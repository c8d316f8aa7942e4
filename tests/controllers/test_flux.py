import pytest

from tests.controllers.objects import (
    BOOKING,
    PERSON,
    RELEASE,
    SIZES,
    SYNC,
    THIS,
    blind_spots,
    deployment,
    errors,
    kustomization,
    patch,
    rendered,
    resource,
    set_spec,
    totals,
)
from tests.support.repos import PERMIT_ALL

pytestmark = pytest.mark.needs("kustomize", "helm")


def test_a_patch_of_the_first_kustomization_reaches_a_grandchild(flux):
    inner = [patch("HelmRelease", "/spec/values/pods", 20)]
    set_spec(flux, SYNC, 1, patches=[patch("Kustomization", "/spec/patches", inner, name="booking")])
    result = flux.check(*PERSON)
    assert (totals(result), result.errors[0].file) == ([240], SYNC)


def test_the_first_kustomization_is_followed_where_it_patches_itself(flux):
    flux.write("elsewhere/big.yaml", deployment("big", 30) | {"metadata": {"name": "big", "namespace": "big"}}).land()
    set_spec(flux, SYNC, 1, patches=[patch("Kustomization", "/spec/path", "./elsewhere", name="flux-system")])
    assert totals(flux.check(*PERSON)) == [156]


def test_the_first_kustomization_takes_variables_from_its_own_output(flux):
    set_spec(flux, SYNC, 1, postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]})
    flux.write("clusters/prod/extra.yaml", deployment("extra", "${BOOKING_PODS}")).land()
    assert totals(flux.replace(SIZES, '"3"', '"7"').check()) == [7 * 12 + 7 * 4]


def test_with_no_kustomization_for_it_the_first_folder_is_built_as_it_is(flux):
    assert totals(flux.delete(SYNC).land().replace(SIZES, '"3"', '"9"').check()) == [108]


def test_a_cycle_of_kustomizations_is_rendered_without_looping(flux):
    flux.write("apps/booking/back.yaml", kustomization("again", "./apps/booking", targetNamespace="tickets"))
    assert "Kustomization/again" in rendered(flux)


def test_more_than_twenty_levels_are_refused(flux):
    for level in range(22):
        flux.write(f"levels/{level}/next.yaml", kustomization(f"level-{level}", f"./levels/{level + 1}"))
    result = flux.write("clusters/prod/deep.yaml", kustomization("deep", "./levels/0")).check(*PERSON)
    assert (result.status, "20 levels" in result.err) == (2, True)


@pytest.mark.parametrize("keys", [{"path": "../../etc"}, {"components": ["../../../outside"]}])
def test_no_path_leaves_the_repository(flux, keys):
    [finding] = set_spec(flux, BOOKING, **keys).check(*PERSON).errors
    assert (finding.kind, "leads out of the repository" in finding.message) == ("unreadable", True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda repo: repo.write(".sourceignore", "/*\n!/clusters/\n!/apps/\n!/charts/\n!/components/\ndatabase.yaml\n"),
        lambda repo: repo.write("apps/.sourceignore", "/booking/data*\n"),
        lambda repo: set_spec(repo, SYNC, ignore="database.yaml"),
        lambda repo: repo.move("apps/booking/database.yaml", "database.yaml").link(
            "apps/booking/database.yaml", "../../database.yaml"
        ),
        lambda repo: repo.move("apps/booking/database.yaml", "apps/booking/database.json"),
    ],
    ids=["sourceignore", "nested", "spec.ignore", "link", "json"],
)
def test_a_file_that_flux_no_longer_reads_is_a_deletion(flux, edit):
    edit(flux.policy(permit=PERMIT_ALL, invariants=None).land())
    assert errors(flux.check()) == [("keep-data", "Cluster/tickets")]


def test_a_resource_that_moves_to_another_kustomization_needs_no_permit(flux):
    set_spec(flux, BOOKING, prune=False).land()
    flux.move("apps/booking/database.yaml", "apps/database/database.yaml")
    flux.policy(permit=PERMIT_ALL).git("add", ".gitops-guard.yaml")
    flux.git("commit", "--message", "Policy")
    result = flux.write(
        "clusters/prod/database.yaml", kustomization("database", "./apps/database", targetNamespace="tickets")
    ).check()
    assert (result.kinds, [each.resource for each in result.changes if each.environment]) == (
        [],
        ["Kustomization/database"],
    )


def test_an_artifact_generator_moves_paths_and_findings_lead_back(flux):
    copy = [{"from": "@repo/apps/booking/**", "to": "@artifact/a/b/"}, {"from": "@repo/components", "to": "@artifact/"}]
    spec = {"sources": [THIS | {"alias": "repo"}], "artifacts": [{"name": "booking", "copy": copy}]}
    flux.write(
        "clusters/prod/generator.yaml",
        resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "all", "flux-system", spec=spec),
    )
    set_spec(flux, BOOKING, path="./a/b", sourceRef={"kind": "ExternalArtifact", "name": "booking"}).land()
    [finding] = flux.replace(RELEASE, "12", "40").check().errors
    assert (finding.detail["total"], finding.file, finding.line) == (120, RELEASE, 17)
    flux.git("stash")
    flux.replace(
        "clusters/prod/generator.yaml", "to: '@artifact/a/b/'", "to: '@artifact/a/b/'\n      exclude: [database.yaml]"
    )
    assert ("keep-data", "Cluster/tickets") in errors(flux.check())


def test_an_artifact_generator_merges_values_into_a_chart_for_each_folder(flux):
    copy = [
        {"from": "@repo/charts/service", "to": "@artifact/"},
        {"from": "@repo/sites/{site}/values.yaml", "to": "@artifact/service/values.yaml", "strategy": "Merge"},
    ]
    spec = {
        "sources": [THIS | {"alias": "repo"}],
        "pathPattern": "@repo/sites/{site}",
        "artifacts": [{"name": "chart-{site}", "copy": copy}],
    }
    flux.write(
        "clusters/prod/generator.yaml",
        resource("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "all", "flux-system", spec=spec),
    )
    reference = {"kind": "ExternalArtifact", "name": "chart-eu", "namespace": "flux-system"}
    set_spec(flux, RELEASE, chart=None, values=None, chartRef=reference).write(
        "sites/eu/values.yaml", "pods: 2\n"
    ).land()
    [finding] = flux.write("sites/eu/values.yaml", "pods: 12\nconnections: 9\n").check().errors
    assert (finding.detail["total"], finding.file) == (108, "sites/eu/values.yaml")


class TestValues:
    @staticmethod
    def with_values_from(flux, references, values=None, kind="ConfigMap", **data):
        key = "data" if kind == "ConfigMap" else "stringData"
        flux.write("apps/booking/values.yaml", resource("v1", kind, "more", **{key: data}))
        references = [{"kind": kind, "name": "more", **each} for each in references]
        return set_spec(flux, RELEASE, valuesFrom=references, values=values)

    @staticmethod
    def size(flux):
        spec = rendered(flux)["Deployment/booking"]["spec"]
        return spec["replicas"], spec["template"]["spec"]["containers"][0]["env"][0]["value"]

    def test_later_references_win_and_inline_values_last(self, flux):
        self.with_values_from(
            flux,
            [{"valuesKey": "a"}, {"valuesKey": "b"}],
            {"pods": 7},
            a="{pods: 2, connections: 2}",
            b="{pods: 3, connections: 3}",
        )
        assert self.size(flux) == (7, "3")

    def test_a_target_path_sets_one_value(self, flux):
        assert self.size(self.with_values_from(flux, [{"valuesKey": "n", "targetPath": "pods"}], n="6")) == (6, "4")

    @pytest.mark.parametrize(("values", "text"), [({"pods": 2}, "6"), ({"connections": 50}, "6,connections=1")])
    def test_a_target_path_that_may_collide_is_a_blind_spot(self, flux, values, text):
        self.with_values_from(flux, [{"valuesKey": "n", "targetPath": "pods"}], values, n=text)
        assert "targetPath" in blind_spots(flux)["HelmRelease/booking"]

    def test_an_optional_reference_may_be_missing(self, flux):
        assert self.size(self.with_values_from(flux, [{"name": "gone", "optional": True}, {"optional": True}])) == (
            1,
            "4",
        )

    def test_values_files_replace_the_charts_own(self, flux):
        flux.write("env/a.yaml", "{pods: 2, image: a}\n").write("env/b.yaml", "pods: 5\n")
        set_spec(flux, RELEASE, values=None).replace(
            RELEASE, "      reconcileStrategy", "      valuesFiles: [env/a.yaml, env/b.yaml]\n      reconcileStrategy"
        )
        assert self.size(flux) == (5, None)

    def test_a_generated_configmap_leads_back_to_its_file(self, flux):
        generator = {
            "configMapGenerator": [{"name": "more", "files": ["values.yaml"]}],
            "generatorOptions": {"disableNameSuffixHash": True},
        }
        flux.write("apps/booking/kustomization.yaml", {"resources": ["release.yaml", "database.yaml"], **generator})
        set_spec(flux, RELEASE, values=None, valuesFrom=[{"kind": "ConfigMap", "name": "more"}])
        flux.write("apps/booking/values.yaml", "connections: 10\npods: 2\n").land()
        assert flux.replace("apps/booking/values.yaml", "pods: 2", "pods: 3").check().findings == []
        [finding] = flux.replace("apps/booking/values.yaml", "pods: 3", "pods: 11").check().errors
        assert (finding.detail["total"], finding.file, finding.line) == (110, "apps/booking/values.yaml", 2)

    def test_a_secrets_values_are_used_and_never_shown(self, flux):
        self.with_values_from(flux, [{}], kind="Secret", **{"values.yaml": "image: old-walrus\n"}).land()
        flux.replace("apps/booking/values.yaml", "old-walrus", "new-walrus")
        outputs = [flux.check(format=name).out for name in ("text", "json", "markdown")]
        outputs += [flux.run("render", "--format", name).out for name in ("yaml", "json", "tree")]
        assert "Deployment/booking" in [each.resource for each in flux.check().changes]
        assert ["walrus" in each for each in outputs] == [False] * 6


@pytest.mark.parametrize(
    ("keys", "name", "namespace"),
    [
        ({"targetNamespace": "other"}, "other-booking", "other"),
        ({"releaseName": "own"}, "own", "tickets"),
        ({"releaseName": "a" * 54}, "a" * 40 + "-a3f01b693925", "tickets"),
    ],
)
def test_a_release_gets_its_name_and_namespace_as_in_flux(flux, keys, name, namespace):
    assert rendered(set_spec(flux, RELEASE, **keys))[f"Deployment/{name}"]["metadata"]["namespace"] == namespace


def test_post_renderers_run_in_order_and_common_metadata_comes_last(flux):
    first = {"patches": [patch("Deployment", "/spec/replicas", 5), patch("Deployment", "/metadata/labels/team", "a")]}
    second = {
        "patches": [patch("Deployment", "/spec/replicas", 6)],
        "images": [{"name": "images.example.com/tickets/service", "newTag": "9"}],
    }
    set_spec(
        flux,
        RELEASE,
        postRenderers=[{"kustomize": first}, {"kustomize": second}],
        commonMetadata={"labels": {"team": "b"}},
    )
    made = rendered(flux)["Deployment/booking"]
    image = made["spec"]["template"]["spec"]["containers"][0]["image"]
    assert (made["spec"]["replicas"], image[-2:], made["metadata"]["labels"]["team"]) == (6, ":9", "b")


def test_charts_are_told_the_version_of_the_cluster(flux):
    name = 'v{{ .Capabilities.KubeVersion.Minor }}-{{ .Capabilities.APIVersions.Has "a/v1" }}'
    flux.write("charts/service/templates/version.yaml", f"apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\n")
    flux.policy(
        environments={"prod": {"flux": {"path": "clusters/prod", "kube_version": "1.29.0", "api_versions": ["a/v1"]}}}
    )
    assert "Service/v29-true" in rendered(flux)


def test_a_change_builds_only_what_it_can_reach_and_nothing_twice(flux, builds):
    for name in "abc":
        flux.write(f"apps/{name}/service.yaml", resource("v1", "Service", name, spec={"type": "ClusterIP"}))
        post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]}
        flux.write(f"clusters/prod/{name}.yaml", kustomization(name, f"./apps/{name}", postBuild=post_build))
    flux.land().replace("apps/b/service.yaml", "ClusterIP", "NodePort").check()
    folders = [getattr(build, "folder", "a chart") for build in builds]
    assert (
        folders.count("apps/b"),
        folders.count("clusters/prod"),
        {"apps/a", "apps/c", "a chart"} & set(folders),
    ) == (2, 1, set())
    flux.git("stash")
    builds.clear()
    flux.replace(SIZES, '"3"', '"4"').check()
    assert not {"apps/a", "apps/b", "apps/c"} & {getattr(build, "folder", "") for build in builds}


def test_a_move_to_another_cluster_is_a_deletion_on_the_old_cluster(flux):
    set_spec(flux.policy(permit=PERMIT_ALL).land(), BOOKING, kubeConfig={"secretRef": {"name": "other"}})
    assert ("keep-data", "Cluster/tickets") in errors(flux.check())


def test_the_first_kustomization_takes_variables_that_its_child_deploys(flux):
    set_spec(flux, SYNC, 1, postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}]})
    flux.move(SIZES, "settings/sizes.yaml").write(
        "clusters/prod/settings.yaml", kustomization("settings", "./settings")
    )
    flux.write("clusters/prod/extra.yaml", deployment("extra", "${BOOKING_PODS}")).land()
    assert totals(flux.replace("settings/sizes.yaml", '"3"', '"7"').check()) == [7 * 12 + 7 * 4]


def test_a_change_under_a_suspended_parent_is_fragile(flux):
    set_spec(flux, BOOKING, suspend=True).land().replace(RELEASE, "connections: 12", "connections: 13")
    [warning] = flux.check().warnings
    assert (warning.kind, warning.message.partition(",")[0]) == ("fragile", "Kustomization/booking is suspended")
