import pytest

from gitops_guard.values.bounds import Bound
from gitops_guard.values.expressions import Expression
from gitops_guard.values.versions import LEVELS, parse_image

ONE, OTHER = "sha256:" + "a" * 64, "sha256:" + "b" * 64


def image(text):
    return parse_image(text, may_be_tag=True)


def test_an_image_is_split_into_repository_tag_and_digest():
    assert image(f"example.com:5000/shop/api:1.2@{ONE}") == ("example.com:5000/shop/api", "1.2", ONE)
    assert image("example.com:5000/api") == ("example.com:5000/api", "", "")
    assert image(f"shop/api@{ONE}") == ("shop/api", "", ONE)
    assert (image("nginx"), parse_image("nginx", may_be_tag=False)) == (("", "nginx", ""), ("nginx", "", ""))
    assert (image(ONE), image(f"v1@{ONE}")) == (("", "", ONE), ("", "v1", ONE))
    assert parse_image(ONE, may_be_tag=False).digest == ""
    assert [image(text) for text in ("", "api:", ":1", "api:1@latest", "api:${TAG}", "a b")] == [None] * 6
    assert [image(text) for text in (f"{ONE} x", f"api:1@{ONE} x", "api:1.2 x")] == [None] * 3
    assert parse_image("", may_be_tag=False) is None


@pytest.mark.parametrize(
    ("old", "new", "least_level"),
    [
        ("1.2.3", "1.2.4", "patch"),
        ("1.2.9", "1.2.10", "patch"),
        ("1.2.3.4", "1.2.3.5", "patch"),
        ("1.2.3", "1.2.3.1", "patch"),
        ("v1.2", "1.2.1", "patch"),
        ("1.2.3-alpine", "1.2.4-alpine", "patch"),
        (f"1.2.3@{ONE}", f"1.2.3@{OTHER}", "patch"),
        ("1.2.3", f"1.2.3@{ONE}", "patch"),
        ("1", "1.1", "minor"),
        ("1", "1.0.1", "patch"),
        ("1", "1.0.0.1", "patch"),
        ("1.2.3", "1.3.0", "minor"),
        ("0.1.0", "0.2.0", "minor"),
        ("1.2.3", "2.0.0", "major"),
        ("1.2.3", "2.3.3", "major"),
        (16, 17, "major"),
        ("v1.33.4-k3s1", "v1.33.4-k3s2", "patch"),
        ("v1.33.4+k3s9", "v1.33.4+k3s10", "patch"),
        ("v1.33.4-k3s2", "v1.34.0-k3s1", "minor"),
        ("v1.33.4-rke2r2", "v1.33.5-rke2r1", "patch"),
        ("v1.33.4-rke2r1-build20260901", "v1.33.4-rke2r2-build20260801", "patch"),
        ("v1.11.1-eksbuild.4", "v1.11.1-eksbuild.9", "patch"),
        ("17.2-35-bookworm", "17.4-3-bookworm", "minor"),
        ("17.4-3-bookworm", "17.4-4-bookworm", "patch"),
        ("21.0.2_13-jdk", "21.0.3_9-jdk", "patch"),
        ("2026.8.16-b2da6b90f", "2026.8.19-41c07aa3e", "patch"),
        ("1.2.3-1234567", "1.2.4-abc1234", "patch"),
        ("1.2.3-14-g1a2b3c4-alpine", "1.3.0-2-gabcdef0-alpine", "minor"),
        ("1.2.3+sha.1a2b3c4", "1.2.4+sha.abcdef0", "patch"),
        ("v1.33.4-k3s2", "v1.33.4-k3s1", None),
        ("v1.33.4-k3s1", "v1.33.3-k3s2", None),
        ("v1.33.4-k3s1", "v1.33.5-k4s1", None),
        ("v1.33.4-k3s1", "v1.33.5-rke2r1", None),
        ("v1.33.4-k3s1", "v1.33.5-rc1-k3s1", None),
        ("v1.33.4-k3s1", "v1.33.5-k3sN", None),
        ("17.4-3-bookworm", "17.4-2-bookworm", None),
        ("17.4-3-bookworm", "17.5-1-trixie", None),
        ("17.4-3-bookworm", "17.5-bookworm", None),
        ("1.2.3-alpine3.19", "1.2.4-alpine3.20", None),
        ("1.2.3-debian-12", "1.2.4-debian-13", None),
        ("1.2.3-pg15", "1.2.4-pg16", None),
        ("17.0-3.4-alpine", "17.0-4.4-alpine", None),
        ("1.2.3-rc1", "1.2.3-rc2", None),
        ("1.2.3-beta.1", "1.2.4-beta.2", None),
        ("1.2.3-b2da6b90f", "1.2.3-41c07aa3e", None),
        ("1.2.3-14-g1a2b3c4", "1.2.3-15-gabcdef0", None),
        ("1.2.3-b2da6b90f", "1.2.2-41c07aa3e", None),
        ("1.2.3-b2da6b90f", "1.2.4-nightly", None),
        ("1.2.3-b2da6b90f-alpine", "1.2.4-41c07aa3e-debian", None),
        ("1.2.3", "1.2.2", None),
        ("2.0.0", "1.9.9", None),
        ("1", "1.0.0.0", None),
        ("1.2.3", "1.2.4-rc1", None),
        ("1.2.3-alpine", "1.2.4", None),
        ("1.2.3-alpine", "1.2.4-bookworm", None),
        ("1.2.3", "1.2.4rc1", None),
        ("1.2.3", "1.2.3.4.5", None),
        (f"1.2.3@{ONE}", "1.2.4", None),
        ("1.2.3", "latest", None),
        ("latest", "1.2.3", None),
        ("1.2.3", "not a tag", None),
        ("not a tag", "1.2.3", None),
        ("a:1.2.3", "b:1.2.4", None),
    ],
)
def test_semver_goes_up_by_at_most_its_level(old, new, least_level):
    allowed = [level for level in LEVELS if Bound(semver=level).fault(old, new) is None]
    assert allowed == list(LEVELS[: LEVELS.index(least_level) + 1] if least_level else ())


def test_direction_up_adds_nothing_to_semver():
    bound = Bound(semver="minor", direction="up")
    assert bound.fault("1.9", "1.10") is bound.image_fault(image("a:1.2.3"), image("a:1.3.0")) is None
    assert bound.fault("1.10", "1.9") == "is an older version"
    assert Bound(semver="minor", direction="down").fault("1.1", "1.2") == "goes up, and it may only go down"
    assert Bound(direction="up").image_fault(image("a:7"), image("a:6")) == "goes down, and it may only go up"


@pytest.mark.parametrize(
    ("new", "fault"),
    [
        (f"db:pg18-1.5@{OTHER}", None),
        (f"db:pg18-1.4@{OTHER}", None),
        (f"db:pg18-2.0@{OTHER}", "is a major release"),
        (f"db:pg18-1.3@{OTHER}", "is an older version"),
        ("db:pg18-1.5", "loses the digest"),
        (f"db:pg19-1.5@{OTHER}", r"alters the text around `^pg\d+-(.+)$`"),
    ],
)
def test_for_an_image_semver_reads_what_extract_takes_from_the_tag(new, fault):
    bound = Bound(semver="minor", extract=Expression(r"^pg\d+-(.+)$"))
    assert bound.image_fault(image(f"db:pg18-1.4@{ONE}"), image(new)) == fault


def test_for_an_image_the_bound_is_on_the_tag():
    def passing(bound, *texts, old="api:1.0.0"):
        return [text for text in texts if bound.image_fault(old and image(old), image(text)) is None]

    release = Bound(matches=Expression(r"[0-9.]+"))
    assert passing(release, "api:1.1", f"api:2@{ONE}", "api:latest", f"a/b@{ONE}") == ["api:1.1", f"api:2@{ONE}"]
    assert passing(Bound(one_of=("1.1", "api:1.2")), "api:1.1", "api:1.2", "api:1.3") == ["api:1.1", "api:1.2"]
    assert passing(Bound(semver="patch"), "api:1.0.1", "api:1.1.0") == ["api:1.0.1"]
    assert passing(Bound(semver="patch"), "api:1.0.1", old=f"api:1.0.0@{ONE}") == []
    assert passing(Bound(semver="patch", one_of=("7",)), "api:7", "api:8", old=None) == ["api:7"]
    assert passing(Bound(one_of=(ONE,)), ONE, OTHER, f"a/b@{ONE}") == [ONE]
