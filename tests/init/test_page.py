"""A draft is one page, however large the repository. The fixture `init` checks each draft's length and width."""

import re

import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.init.wide_globs import covering
from gitops_guard.init.writing import width_of
from gitops_guard.policy.write import block, wrapped
from gitops_guard.values.globs import path_globs
from tests.support.histories import BOT, deployment, resource

TEXTS = st.text("ab/*!, :{}[]\"'#0.", max_size=40)
BOUNDS = st.recursive(
    TEXTS | st.integers(0, 9),
    lambda inner: st.lists(st.fixed_dictionaries({"not": inner}), min_size=1, max_size=3),
    max_leaves=3,
)
RULES = st.lists(
    st.fixed_dictionaries({"id": TEXTS, "file": st.lists(TEXTS, max_size=12), "bound": BOUNDS}), min_size=1, max_size=3
)
PATHS = st.lists(
    st.sampled_from(["apps", "redis", "a-long-name-of-a-folder", "x*", "b" * 120]), min_size=1, max_size=5
).map("/".join)


@given(RULES)
def test_block_and_wrapped_yaml_read_back_the_same_and_fit_in_120_columns(rules):
    flat = [{"id": rule["id"], "file": rule["file"]} for rule in rules]
    for written, lines in ((rules, block({"permit": rules}, 120)), (flat, wrapped("permit", flat, 120))):
        assert yaml.safe_load("\n".join(lines)) == {"permit": written}
        assert max(map(len, lines)) <= 120


@given(st.sets(PATHS, max_size=40), st.sets(PATHS, max_size=10))
def test_wide_globs_match_every_file_and_fit(files, others):
    globs = covering(files, others - files, lines=2)
    assert all(map(path_globs(globs).matches, files))
    assert width_of(globs) <= 200


def test_many_databases_are_excluded_by_a_few_globs_and_stay_critical(repo, init):
    for number in range(40):
        folder = f"platform/teams/team-{number}/production"
        repo.write(f"{folder}/postgres-{number}.yaml", deployment(f"postgres-{number}", "1.2.0"))
        repo.write(f"{folder}/api.yaml", deployment(f"api-{number}", "1.2.0"))
    repo.land().replace(f"{folder}/api.yaml", "1.2.0", "1.2.1").commit(env=BOT)
    assert init().permits["image-releases"]["file"] == ["platform/**", "!**postgres**"]
    repo.land().replace(f"{folder}/api.yaml", "1.2.1", "1.3.0").replace(f"{folder}/postgres-39.yaml", "1.2.0", "1.2.1")
    assert repo.check().kinds == []
    assert repo.replace(f"{folder}/postgres-39.yaml", "1.2.1", "1.3.0").check().kinds == ["out-of-bounds"]


def test_a_database_with_a_path_too_long_for_a_line_is_critical_too(repo, init):
    file = f"apps/{'team-' * 40}/cache.yaml"
    repo.write(file, deployment("redis", "1.2.0")).write("apps/api.yaml", deployment("api", "1.2.0")).land()
    repo.write("web/web.yaml", deployment("web", "1.2.0")).land().replace("web/web.yaml", "1.2.0", "1.2.1").commit(
        env=BOT
    )
    init()
    assert repo.land().replace(file, "1.2.0", "1.3.0").check().kinds == ["out-of-bounds"]


def test_recurring_edits_with_the_same_bound_share_a_rule(repo, init):
    for value in "123":
        repo.write("api.yaml", deployment("api", env={f"LIMIT_{number}": value for number in range(25)})).land()
    [rule] = init().permits.values()
    assert (len(rule["env"]), rule["bound"]) == (25, {"min": 1, "max": 3})


def test_a_permit_that_does_not_fit_is_named_in_the_draft_and_printed_in_full(repo, init):
    for turn in (1, 2, 3):
        repo.write("api.yaml", deployment("api", env={f"LIMIT_{number}": str(turn + number) for number in range(25)}))
        repo.land()
    drafted = init()
    printed = yaml.safe_load(drafted.err.partition("\n")[2])
    assert sorted(rule["env"] for rule in (*drafted.permits.values(), *printed)) == sorted(
        f"LIMIT_{n}" for n in range(25)
    )
    assert re.search(rf"no room for {len(printed)} permits, .* {printed[0]['id']},", drafted.comments)


def test_advice_is_shortened_before_any_permit_is_dropped(repo, init):
    for number in range(30):
        repo.write(f"jobs/{number}.yaml", resource("CronJob", f"j{number}", "batch/v1", spec={"schedule": "0 3 * * *"}))
    for turn in range(1, 16):
        repo.write("api.yaml", deployment("api", env={f"LIMIT_{number}": str(turn + number) for number in range(9)}))
        repo.write(f"role-{turn}.yaml", resource("ServiceAccount", f"a{turn}")).write(f"{turn}.sh", "true").land()
    drafted = init()
    assert (len(drafted.permits), drafted.err) == (9, "")
    assert "ServiceAccount/a15" in drafted.under("access rights")
    assert "more CronJobs" in drafted.text
