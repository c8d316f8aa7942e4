import json

import pytest

from gitops_guard.errors import PolicyError
from gitops_guard.policy.rules import KustomizeOptions
from tests.policy.loading import load_beside_v1
from tests.policy.test_released import released


def loaded(options):
    source = "{from: {files: root.yaml},\n  kustomize_options: " + json.dumps(options) + "}"
    text = f"version: 1\nrepository: https://git.example.com/a\nenvironments: {{prod: {{argocd: {source}}}}}\n"
    return load_beside_v1(text.encode()).environments["prod"].builds[0].kustomize_options


def test_the_released_forms_of_kustomize_options_keep_their_meaning():
    environments = released("v1-kustomize-options").environments.values()
    assert [environment.builds[0].kustomize_options for environment in environments] == [
        KustomizeOptions(enables_helm=True, reads_outside=True, is_known=True),
        KustomizeOptions(reads_outside=True, is_known=True),
        KustomizeOptions(is_known=True),
    ]


@pytest.mark.parametrize(
    ("options", "enables_helm", "reads_outside"),
    [
        ([], False, False),
        (["--load-restrictor", "LoadRestrictionsNone"], False, True),
        (["--load-restrictor LoadRestrictionsNone", "--enable-helm=true"], True, True),
        ("--enable-helm=false\n--load-restrictor LoadRestrictionsRootOnly\n", False, False),
    ],
)
def test_the_options_are_read_as_kustomize_reads_them(options, enables_helm, reads_outside):
    assert loaded(options) == KustomizeOptions(enables_helm, reads_outside, is_known=True)


@pytest.mark.parametrize(
    "options", ["enable-helm", "--load-restrictor", "--load-restrictor none", "--load_restrictor LoadRestrictionsNone"]
)
def test_an_option_that_kustomize_would_refuse_is_an_error_at_its_line(options):
    with pytest.raises(PolicyError) as raised:
        loaded(options)
    assert (raised.value.line, bool(raised.value.cure)) == (4, True)
