"""How `init` decides that a value is a version, in both the tree and the history."""

import pytest

from gitops_guard.init.version_signs import versions_at
from gitops_guard.read.files import read_manifests
from gitops_guard.values.data import leaves, text_of


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("dependencies: [{version: ^1.2.0}]", ["CHART"]),
        ("dependencies: [{version: main}]", []),
        ("image: shop/api:1.2.3", ["IMAGE_KEY", "REFERENCE"]),
        ("api: {repository: shop/api, tag: abc1234}", ["IMAGE_KEY"]),
        ("api: {tag: abc1234}", ["BARE_TAG"]),
        ("parameters: [{name: image.tag, value: abc1234}]", ["IMAGE_SETTING"]),
        ("image: {version: 1.2.3}", ["IMAGE_PARENT", "NUMBER"]),
        ("runs: shop/api:1.2.3", ["REFERENCE"]),
        ("resources: ['https://example.com/base?ref=v1.2.3']", ["ADDRESS"]),
        ("args: [--engine=1.2.3]", ["NUMBER"]),
        ("ratio: '1.2'", []),
        ("server: db:5432", []),
        ("image: shop/api", []),
    ],
)
def test_each_form_of_version_is_recognised_by_its_signs(text, signs):
    [doc] = read_manifests(text.encode(), "values.yaml").docs
    *_, (path, value) = leaves(doc.body)
    assert [version.sign.name for version in versions_at(doc, path, text_of(value))] == signs
