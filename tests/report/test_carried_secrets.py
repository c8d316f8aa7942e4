"""A Secret that Flux substitutes stays hidden in other forms too."""

from base64 import b64encode

import pytest

from gitops_guard.model.secrets import Secrets
from gitops_guard.report.masking import Mask

SECRET = "Otter7/tiger-42-walrus"


@pytest.fixture
def mask():
    return Mask(Secrets(carried={SECRET, "postgres"}))


@pytest.mark.parametrize(
    "form", [SECRET.upper(), SECRET[7:17], b64encode(SECRET.encode()).decode(), SECRET.replace("/", "%2F")]
)
def test_a_secret_is_hidden_in_another_case_or_encoding_or_in_part(mask, form):
    assert mask.text(f"value: {form}") == "value: (hidden)"


def test_a_secret_in_a_key_is_hidden(mask):
    assert (mask.value({SECRET: 1}), mask.field(f'labels["{SECRET}"]')) == ({"(hidden)": 1}, 'labels["(hidden)"]')


def test_a_short_secret_that_is_an_ordinary_word_is_not_hidden_in_field_names(mask):
    assert mask.field("spec.postgresql.parameters") == "spec.postgresql.parameters"
