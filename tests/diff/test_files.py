"""Plain files, and files that cannot be read."""

import pytest

from tests.support.repos import PERMIT_ALL

TEMPLATE = "{{- if .on }}\na: {{ .a }}\n{{- end }}\n"
REPEATED = "a: 1\na: 2\nb: 1\n"
MARKED = """
containers:
  - name: api
    image: api:1 # {"$imagepolicy": "flux:api"}
  - name: worker
    image: api:1
"""


@pytest.fixture
def repo(repo):
    return repo.policy(permit=PERMIT_ALL)


def changes(repo):
    result = repo.check()
    assert result.kinds == []
    return [(change.operation, change.file, change.field) for change in result.changes]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("run.sh", b"echo 1\n", b"echo 1\r\n"),
        ("logo.png", b"\x89\0\1", b"\x89\0\2"),
        ("template.yaml", TEMPLATE, TEMPLATE + "# note\n"),
        ("chart/templates/a.yaml", "a: 1\n", "a: 1 # note\n"),
        ("chart/templates/a.yaml", "a: 1\n", TEMPLATE),
        ("app.conf", "a = 1\n", "a = 2\nload more\n"),
        ("versions", "a: 1\n", "a: 1\na: 2\n"),
    ],
)
def test_a_plain_file_is_one_change_with_no_field(repo, file, old, new):
    repo.write("chart/Chart.yaml", "name: a\n").write(file, old).land().write(file, new)
    assert changes(repo) == [("change", file, None)]


def test_a_templates_folder_outside_a_chart_holds_manifests(repo):
    repo.write("templates/a.yaml", "a: 1\n").land().write("templates/a.yaml", "a: 2\n")
    assert changes(repo) == [("change", "templates/a.yaml", "a")]


def test_a_new_file_mode_and_a_new_link_target_are_changes(repo):
    repo.write("run.sh", "echo\n").link("latest", "one").land().link("latest", "two")
    (repo.path / "run.sh").chmod(0o755)
    assert changes(repo) == [("change", "latest", None), ("change", "run.sh", None)]


def test_another_commit_of_a_submodule_is_a_change(repo):
    repo.land()
    commits = []
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor")
        repo.git("commit", "--quiet", "--message", "Pin")
        commits.append(repo.git("rev-parse", "HEAD"))
    [change] = repo.check("--base", commits[0], "--head", commits[1]).changes
    assert (change.operation, change.file) == ("change", "vendor")


@pytest.mark.parametrize(
    ("link", "target"), [("apps/a.yaml", "../docs/a.yaml"), ("apps/more", "../docs"), ("apps/a.yaml", "../docs/b")]
)
def test_ignoring_a_manifest_does_not_hide_it_from_a_link(repo, link, target):
    repo.policy(ignore="docs/**").write("docs/a.yaml", "a: 1\n").write("docs/a.md", "1").link("docs/b", "a.yaml")
    repo.link(link, target).land().write("docs/a.yaml", "a: 2\n").write("docs/a.md", "2")
    assert changes(repo) == [("change", "docs/a.yaml", "a")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("flux:api", "flux:other"),
        (' # {"$imagepolicy": "flux:api"}', ""),
        (MARKED, MARKED.replace("name: api", "name: X").replace("worker", "api").replace("X", "worker")),
    ],
)
def test_a_flux_marker_that_is_altered_removed_or_moved_is_a_change_of_its_file(repo, old, new):
    repo.write("a.yaml", MARKED).land().write("a.yaml", MARKED.replace(old, new))
    assert changes(repo) == [("change", "a.yaml", None)]


def test_a_new_image_tag_beside_a_flux_marker_changes_only_the_image(repo):
    repo.write("a.yaml", MARKED).land().replace("a.yaml", 'api:1 # {"', 'api:2   #{ "')
    assert changes(repo) == [("change", "a.yaml", "containers[api].image")]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("a.yaml", "a: 1\nb: 1\n", "a: 2\nb: [\n"),
        ("a.yml", None, TEMPLATE),
        ("a.json", '{"a": 1}', '{"a": 1'),
        ("a.json", '{"a": 1}', '{"a": 1,}'),
        ("a.yaml", "a: 1\n", REPEATED),
        ("a.yaml", REPEATED, REPEATED.replace("a: 1", "a: 3")),
        ("a.yaml", REPEATED, REPEATED + "b: 2\n"),
        ("a.yaml", "--- {a: 1}\n", "--- {a: 1}\n--- {b: 1}\n"),
        ("a.yaml", TEMPLATE, REPEATED),
    ],
)
def test_an_error_that_the_change_introduces_is_its_only_finding(repo, file, old, new):
    (repo.write(file, old) if old else repo).land().write(file, new)
    result = repo.check()
    assert (result.kinds, result.changes) == (["unreadable"], [])


def test_an_existing_ambiguity_does_not_block_another_edit_in_the_file(repo):
    repo.write("a.yaml", REPEATED).land().replace("a.yaml", "b: 1", "b: 2")
    assert changes(repo) == [("change", "a.yaml", "b")]


@pytest.mark.parametrize("text", [TEMPLATE, REPEATED])
def test_moving_a_file_does_not_make_its_existing_errors_new(repo, text):
    repo.write("a.yaml", text).land().move("a.yaml", "b.yaml")
    assert changes(repo) == [("move", "b.yaml", None)]


def test_an_unreadable_file_that_is_left_alone_blocks_nothing(shop):
    shop.write("apps/broken.yaml", "kind: Deployment\nDB_POOL_SIZE: [\n").land()
    assert shop.replace("apps/api.yaml", "replicas: 4", "replicas: 5").check().kinds == []


def test_an_invariant_that_reads_an_unreadable_file_is_not_judged(shop):
    assert shop.append("data/pg.yaml", "oops: [\n").check().kinds == ["unreadable"]
