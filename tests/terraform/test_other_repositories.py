"""Sources with `git`, which read another repository. The tests use a real git server on loopback."""

import pytest

from tests.controllers.objects import application, deployment, kustomization, patch, resource
from tests.support.remotes import raw_answer, web_server
from tests.terraform.estate import ANY_RESOURCE, CEILING, FILES, MAIN, SOURCE, VALUES, places

FLUX = pytest.mark.needs("kustomize")
SIZE = "/spec/replicas"


@pytest.fixture
def web(tmp_path):
    with web_server(tmp_path / "web") as server:
        yield server


def with_policy(repo, web, sources, own=None, **more):
    policy = {"permit": ANY_RESOURCE, "invariants": [CEILING], "remote": [f"{web.url}/**"], "repository": own} | more
    return repo.policy(environments={"prod": sources}, **policy).land()


def at(web, name):
    return {"git": {"url": f"{web.url}/{name}.git", "ref": "main"}}


def git_repository(name, url):
    spec = {"url": url, "ref": {"branch": "main"}}
    return resource("source.toolkit.fluxcd.io/v1", "GitRepository", name, "flux-system", spec=spec)


@pytest.fixture
def infra(web):
    repo = web.git("infra.git")
    for path, text in FILES.items():
        repo.write(path, text)
    return repo.land()


@pytest.fixture
def apps(web):
    repo = web.git("apps.git").write("apps/api.yaml", deployment("api", pods=8, pool=20))
    repo.write("cluster/source.yaml", git_repository("flux-system", "ssh://git@git.example.com/apps"))
    repo.write("cluster/sync.yaml", kustomization("flux-system", "./cluster"))
    return repo.write("cluster/apps.yaml", kustomization("apps", "./apps")).land()


@pytest.mark.parametrize(
    "workloads",
    [
        {"files": "apps/**"},
        pytest.param({"flux": "cluster"}, marks=FLUX),
        pytest.param({"kustomize": "apps"}, marks=FLUX),
    ],
    ids=["files", "flux", "kustomize"],
)
def test_one_ceiling_refuses_a_larger_pool_in_one_repository_and_a_smaller_class_in_another(
    web, infra, apps, workloads
):
    apps.write("apps/kustomization.yaml", {"resources": ["api.yaml"]})
    sources = [at(web, "apps") | workloads, at(web, "infra") | SOURCE]
    with_policy(apps, web, sources, own=f"{web.url}/apps.git")
    with_policy(infra, web, sources, own=f"{web.url}/infra.git")

    assert apps.replace("apps/api.yaml", "'20'", "'50'").check().kinds == []
    [pool] = apps.replace("apps/api.yaml", "'50'", "'51'").check().errors
    assert (pool.rule, pool.file, pool.detail["total"], pool.detail["allowed"]) == (
        "connections",
        "apps/api.yaml",
        408,
        400,
    )

    assert infra.replace(VALUES, "medium", "large").check().kinds == []
    [smaller] = infra.replace(VALUES, "large", "small").check().errors
    assert (places([smaller]), smaller.detail["total"]) == ([("connections", VALUES, 3)], 160)


@pytest.fixture
def shop(web, infra, apps):
    """A repository whose database is defined in another repository."""
    with_policy(apps, web, [{"files": "apps/**"}, at(web, "infra") | SOURCE])
    return apps.replace("apps/api.yaml", "'20'", "'30'")


def test_the_report_names_the_commit_of_the_other_repository_that_was_read(web, infra, shop):
    commit = infra.git("rev-parse", "HEAD")
    result = shop.check()
    assert result.json["repositories"] == [{"url": f"{web.url}/infra.git", "ref": "main", "commit": commit}]
    assert [change.resource for change in result.changes] == ["Deployment/api"]
    assert all(commit in shop.check(format=name).out for name in ("text", "markdown"))
    infra.replace(VALUES, "medium", "small").land()
    assert shop.check().kinds == ["invariant"]


def test_a_repository_that_cannot_be_fetched_is_never_a_pass(web, shop):
    assert shop.check("--offline").kinds == ["unknown"]
    web.on_request = lambda path: [raw_answer(404)]
    assert shop.check().status == 2


def test_fetch_fills_the_cache_for_a_check_with_no_network(web, shop):
    assert shop.run("fetch").status == 0
    web.requests.clear()
    assert (shop.replace("apps/api.yaml", "'30'", "'51'").check("--offline").kinds, web.requests) == (["invariant"], [])


def test_a_broken_root_in_the_other_repository_is_unreadable(infra, shop):
    infra.append(MAIN, "locals {\n").land()
    [error] = [error for error in shop.check().errors if error.kind == "unreadable"]
    assert MAIN in error.message


def test_the_address_of_the_other_repository_must_be_listed_under_remote(shop):
    result = shop.policy(remote=None).run("lint")
    assert (result.status, "`remote` does not list" in result.err) == (2, True)


def test_an_address_that_only_the_proposal_lists_is_not_fetched(web, infra, apps):
    with_policy(apps, web, [{"files": "apps/**"}], remote=None, invariants=None, people=["dana"])
    apps.policy(remote=[f"{web.url}/**"], environments={"prod": [{"files": "apps/**"}, at(web, "infra") | SOURCE]})
    assert (apps.check("--author", "dana").status, web.requests) == (0, [])


def flux_fleet(fleet, tenant_url):
    scaled = kustomization("shop", "./", sourceRef={"kind": "GitRepository", "name": "shop"})
    scaled["spec"]["patches"] = [patch("Deployment", SIZE, 10)]
    fleet.write("source.yaml", git_repository("flux-system", "ssh://git@git.example.com/fleet"))
    fleet.write("sync.yaml", kustomization("flux-system", "./"))
    fleet.write("shop-source.yaml", git_repository("shop", tenant_url)).write("shop.yaml", scaled)
    return {"flux": "."}


def argocd_fleet(fleet, tenant_url):
    options = {"replicas": [{"name": "api", "count": 10}]}
    fleet.write("root.yaml", application("shop", ".", repoURL=tenant_url, kustomize=options))
    return {"argocd": "root.yaml"}


@FLUX
@pytest.mark.parametrize("lay_out_fleet", [flux_fleet, argocd_fleet])
def test_a_change_in_a_tenant_repository_is_judged_with_the_patches_of_its_fleet(repo, web, lay_out_fleet):
    fleet, url = web.git("fleet.git"), "https://git.example.com/acme/shop"
    source = at(web, "fleet") | lay_out_fleet(fleet, url)
    fleet.land()
    ceiling = CEILING | {"ceiling": CEILING["ceiling"] | {"limit": 400}}
    repo.write("api.yaml", deployment("api", pods=2, pool=20)).write("kustomization.yaml", {"resources": ["api.yaml"]})
    with_policy(repo, web, [source], own=url, invariants=[ceiling]).replace("api.yaml", "'20'", "'50'")

    assert [warning.kind for warning in repo.check("--offline").warnings].count("unseen") >= 1
    [error] = repo.check().errors
    assert (error.file, error.detail["total"], error.remedy) == ("api.yaml", 500, "DB_POOL_SIZE up to 40 passes")
    web.on_request = lambda path: [raw_answer(404)]
    assert repo.check("--no-cache").status == 2

    repo.git("checkout", "api.yaml")
    with_policy(repo, web, [{"kustomize": "."}], own=url, invariants=[ceiling])
    assert repo.replace("api.yaml", "'20'", "'50'").check().findings == []
