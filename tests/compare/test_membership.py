"""Links and kustomizations can turn files into manifests, and bring them into environments."""

import pytest

from tests.support.documents import resource
from tests.support.repos import PERMIT_ALL

PROD = {"prod": {"files": ["apps/**", "data/**", "ops/**"]}}
KEEP = [{"id": "keep", "resource": "Cluster/*", "operation": "delete", "why": "It holds the data."}]


def total(repo):
    [finding] = (each for each in repo.check().errors if each.kind == "invariant")
    return finding.detail["total"]


class TestLinks:
    @pytest.mark.parametrize("target", ["common/api.yaml", "common/api.txt"])
    def test_a_linked_manifest_counts_once_in_the_links_environment(self, shop, target):
        shop.policy(environments=PROD).move("apps/api.yaml", target)
        shop.link("apps/api.yaml", f"../{target}").link("apps/again.yaml", "api.yaml").land()
        assert total(shop.replace(target, '"15"', '"50"')) == 220

    def test_a_manifest_that_becomes_a_link_to_its_ignored_copy_is_one_change(self, shop):
        shop.policy(ignore="attic/**").land().move("data/pg.yaml", "attic/pg.yaml").link(
            "data/pg.yaml", "../attic/pg.yaml"
        )
        assert [each.file for each in shop.check().errors] == ["data/pg.yaml"]

    def test_a_manifest_in_a_linked_folder_counts_in_the_links_environment(self, shop):
        shop.policy(environments=PROD).move("apps/api.yaml", "common/api.yaml").link("apps/common", "../common").land()
        assert total(shop.replace("apps/worker.yaml", '"10"', '"85"')) == 230

    def test_a_new_link_creates_its_targets_resources_and_a_removed_link_deletes_them(self, shop):
        shop.policy(environments=PROD, permit=PERMIT_ALL, forbid=KEEP, invariants=None, ignore="attic/**")
        shop.move("data/pg.yaml", "attic/pg.yaml").land().link("data/pg.yaml", "../attic/pg.yaml")
        assert ("create", "Cluster/pg", "prod") in [
            (c.operation, c.resource, c.environment) for c in shop.check().changes
        ]
        assert shop.land().delete("data/pg.yaml").check().kinds == ["forbidden"]


class TestListedFiles:
    @pytest.mark.parametrize("name", ["api.yaml.new", "api.conf", "api"])
    def test_a_listed_file_is_a_manifest_regardless_of_its_extension(self, shop, name):
        shop.move("apps/api.yaml", f"apps/{name}").write("apps/kustomization.yaml", {"resources": [name]}).land()
        assert total(shop.replace("apps/worker.yaml", '"10"', '"85"')) == 230

    @pytest.mark.parametrize("file", ["apps/notes.txt", "docs/more.yaml"])
    def test_listing_a_file_creates_its_resources(self, shop, file):
        shop.policy(permit=[{"id": "k", "file": "**/kustomization.yaml", "operation": "change"}], ignore="docs/**")
        shop.write(file, resource("ClusterRole", "admin")).write(
            "apps/kustomization.yaml", "resources: [api.yaml]"
        ).land()
        [finding] = shop.replace("apps/kustomization.yaml", "]", f", ../{file}]").check().errors
        assert (finding.kind, finding.resource) == ("unlisted", "ClusterRole/admin")


class TestDroppedEntries:
    @pytest.fixture
    def shop(self, shop):
        shop.policy(permit=PERMIT_ALL, forbid=KEEP, invariants=None)
        shop.write("data/kustomization.yaml", "resources: [pg.yaml, invoices.yaml]")
        shop.write("spare/kustomization.yaml", "resources: []")
        return shop.write("kustomization.yaml", "resources:\n- apps/api.yaml\ncomponents:\n- data\n").land()

    def test_dropping_a_file_deletes_its_resources(self, shop):
        [finding] = shop.replace("data/kustomization.yaml", "pg.yaml, ", "").check().errors
        assert (finding.rule, finding.resource, finding.file) == ("keep", "Cluster/pg", "data/kustomization.yaml")

    def test_dropping_a_folder_deletes_its_resources(self, shop):
        assert shop.replace("kustomization.yaml", "- data", "- spare").check().kinds == ["forbidden"]

    def test_a_dropped_entry_is_found_when_the_kustomization_is_also_renamed(self, shop):
        shop.move("data/kustomization.yaml", "data/kustomization.yml")
        assert shop.check().kinds == []
        assert shop.replace("data/kustomization.yml", "pg.yaml, ", "").check().kinds == ["forbidden"]

    def test_a_new_kustomization_deletes_the_manifests_that_it_does_not_list(self, shop):
        shop.delete("data/kustomization.yaml").delete("kustomization.yaml").land()
        assert shop.write("data/kustomization.yaml", "resources: [invoices.yaml]").check().kinds == ["forbidden"]
        assert shop.write("data/kustomization.yaml", "resources: [pg.yaml]").check().kinds == []

    def test_a_dropped_entry_that_is_still_listed_somewhere_deletes_nothing(self, shop):
        assert shop.replace("kustomization.yaml", "- data", "- data/pg.yaml").check().kinds == []
        shop.replace("kustomization.yaml", "- data/pg.yaml", "")
        assert shop.write("spare/kustomization.yaml", "resources: [../data]").check().kinds == []

    def test_a_dropped_folder_that_flux_starts_to_sync_deletes_nothing(self, shop):
        sync = resource("Kustomization", "data", "kustomize.toolkit.fluxcd.io/v1") | {"spec": {"path": "./data"}}
        assert shop.replace("kustomization.yaml", "- data", "").write("sync.yaml", sync).check().kinds == []

    def test_a_resource_that_moves_to_an_unlisted_file_is_deleted(self, shop):
        shop.move("data/pg.yaml", "data/old.yaml").write("data/pg.yaml", "# Moved.\n")
        assert shop.check().kinds == ["forbidden"]
        assert shop.replace("data/kustomization.yaml", "pg.yaml", "old.yaml").check().kinds == []


def test_json_with_comments_is_a_plain_file_unless_it_may_be_a_resource(shop):
    shop.policy(permit=PERMIT_ALL).write("a.json", '{"a": 1}').land()
    [change] = shop.write("a.json", '{\n  // why: "x"\n  "a": "//", /* b */\n}').check().changes
    assert (change.operation, change.field) == ("change", None)
    assert shop.write("a.json", '{\n// x\n"apiVersion": "v1", "kind": "Pod" "b"\n}').check().kinds == ["unreadable"]


def test_the_last_copy_of_a_repeated_key_in_inline_helm_values_counts(shop):
    def application(values):
        return resource("Application", "a") | {"spec": {"source": {"helm": {"values": values}}}}

    shop.write("a.yaml", application("pool: 5\npool: 10\n")).land()
    [change] = shop.write("a.yaml", application("pool: 6\npool: 12\n")).check().changes
    assert (change.field, change.old, change.new) == ("spec.source.helm.values.pool", 10, 12)


def test_a_comment_for_which_argo_cd_skips_a_written_file_is_a_deletion_for_forbids(shop):
    [finding] = shop.append("data/pg.yaml", "# +argocd:skip-file-rendering\n").check().errors
    assert (finding.kind, finding.resource) == ("forbidden", "Cluster/pg")


def test_deleting_a_namespace_deletes_its_resources_for_forbids(shop):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    shop.write("namespace.yaml", namespace).policy(permit=PERMIT_ALL).land()
    assert shop.move("namespace.yaml", "apps/namespace.yaml").check().kinds == []
    assert "Cluster/pg" in [each.resource for each in shop.delete("apps/namespace.yaml").check().errors]
