import pytest

from tests.support.memory import workload
from tests.support.repos import NOW

IMAGE = "**.containers[web].image"
PROMOTE = "environment: prod, resource: Deployment/*, bound: {promoted_from: {environment: staging}}"


def image(tag):
    return f"images.example.com/web:{tag}"


@pytest.fixture
def stages(shop):
    shop.rules(environments={name: {"files": f"{name}/**"} for name in ("staging", "prod")})
    shop.permit(
        f"{PROMOTE}, operation: image", "resource: '*/*', operation: create", "environment: staging, operation: any"
    )
    shop.add(*(workload("Deployment/web", namespace=name) for name in ("staging", "prod")))
    return shop.set("staging/deployment-web.yaml", IMAGE, image("1.5.0")).land()


def test_production_takes_only_what_staging_has_on_the_base(stages):
    assert stages.set("prod/deployment-web.yaml", IMAGE, image("1.5.0")).check().kinds == []
    for file in ("staging", "prod"):
        stages.set(f"{file}/deployment-web.yaml", IMAGE, image("1.6.0"))
    [error] = stages.check().errors
    assert error.message.endswith("which is not what staging has on the base")
    assert error.remedy.startswith(
        f'first ship it to staging, which has "{image("1.5.0")}" now, in a change of its own'
    )
    assert error.remedy.count("passes") == 1, "what staging has now is another release, and is not offered"


def test_no_match_and_matches_that_differ_are_out_of_bounds(stages):
    stages.write("staging/canary.yaml", workload("Deployment/web", namespace="canary")).land()
    [error] = stages.set("prod/deployment-web.yaml", IMAGE, image("1.5.0")).check().errors
    assert "staging has several values" in error.message
    [error] = (
        stages.add(workload("Deployment/mail", namespace="prod"))
        .land()
        .add(workload("Deployment/new", namespace="prod"))
        .check()
        .errors
    )
    assert "staging has no such value" in error.message


def test_a_flag_is_promoted_from_any_position_in_the_list(stages):
    stages.permit(f"{PROMOTE}, operation: change, field: '**.args[--workers]'")
    args = "**.containers[web].args"
    stages.set("staging/deployment-web.yaml", args, ["--port=9", "--debug", "--workers", "8"])
    stages.set("prod/deployment-web.yaml", args, ["--workers=4"]).land()
    for workers, kinds in ((8, []), (9, ["out-of-bounds"])):
        assert stages.set("prod/deployment-web.yaml", args, [f"--workers={workers}"]).check().kinds == kinds


def test_promotion_between_folders_works_with_any_of_and_extract(shop):
    choices = "any_of: [{promoted_from: {folder: tags/staging}}, {semver: patch}], extract: ':(.*)'"
    shop.permit(f"file: tags/prod/*, operation: change, field: image, bound: {{{choices}}}")
    for file, value in (
        ("prod/web", "eu.io/web:1.0.0"),
        ("staging/web", "us.io/web:2.0.0"),
        ("staging/db", "db:3.0.0"),
    ):
        shop.write(f"tags/{file}.yaml", {"image": value})
    shop.land()
    verdicts = {
        tag: shop.write("tags/prod/web.yaml", {"image": f"eu.io/web:{tag}"}).check()
        for tag in ("2.0.0", "1.0.1", "3.0.0")
    }
    assert [each.kinds for each in verdicts.values()] == [[], [], ["out-of-bounds"]]


@pytest.mark.needs("kustomize")
def test_the_source_environment_is_rendered_even_if_the_change_does_not_touch_it(repo):
    bound = {"promoted_from": {"environment": "staging"}}
    permit = {
        "id": "promote",
        "environment": "prod",
        "resource": "Deployment/web",
        "operation": "image",
        "bound": bound,
    }
    repo.policy(
        environments={name: {"kustomize": name} for name in ("staging", "prod")}, permit=[permit], approvers=["dana"]
    )
    repo.write("base/web.yaml", workload("Deployment/web")).write(
        "base/kustomization.yaml", {"resources": ["web.yaml"]}
    )
    for name, tag in (("staging", "1.5.0"), ("prod", "1.4.0")):
        images = [{"name": "images.example.com/web", "newTag": tag}]
        repo.write(f"{name}/kustomization.yaml", {"resources": ["../base"], "namespace": name, "images": images})
    [value] = repo.land().run("scope", "--now", NOW, "--format", "json").json["permits"][0]["values"]
    assert value["room"] == [{"min": image("1.5.0"), "max": image("1.5.0")}]
    assert repo.replace("prod/kustomization.yaml", "1.4.0", "1.5.0").check().kinds == []
    assert repo.replace("prod/kustomization.yaml", "1.5.0", "1.6.0").check().kinds == ["out-of-bounds"]
