import pytest

from tests.terraform.estate import lay_out


@pytest.fixture
def estate(repo):
    return lay_out(repo).land()
