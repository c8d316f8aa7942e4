"""Tests of which commit a name resolves to."""

import pytest


@pytest.fixture
def proposed(shop):
    shop.git("update-ref", "refs/remotes/origin/main", "main")
    shop.git("switch", "--create", "wider")
    shop.replace("apps/api.yaml", '"15"', '"500"').commit()
    return shop


@pytest.mark.parametrize(
    ("base", "shadow"),
    [("main", "refs/tags/main"), ("origin/main", "refs/tags/origin/main"), ("origin/main~0", "refs/heads/origin/main")],
)
def test_a_ref_of_the_same_name_cannot_replace_the_base(proposed, base, shadow):
    proposed.git("update-ref", shadow, "HEAD")
    result = proposed.check("--base", base, "--head", "HEAD")
    assert (result.status, shadow in result.err) == (2, True)


def test_a_tag_of_the_same_commit_does_no_harm(proposed):
    proposed.git("tag", "--annotate", "--message=Release", "main", "main")
    assert proposed.check("--base", "main", "--head", "HEAD").kinds == ["invariant"]
