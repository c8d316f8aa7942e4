"""Downloads every wheel that the Action pins, for each runner that it supports.

That is a large download, so `make test` does not collect this file. `.ci/release` runs it by name.
"""

import subprocess
import sys

import pytest

from tests.support.installs import PINS, pip_env
from tests.support.needs import PACKAGE_INDEX


@pytest.mark.needs(PACKAGE_INDEX)
@pytest.mark.parametrize(
    "platforms",
    [
        ["macosx_14_0_arm64"],
        ["macosx_14_0_x86_64"],
        ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
        ["manylinux_2_28_aarch64", "manylinux2014_aarch64"],
    ],
    ids=lambda platforms: platforms[0],
)
def test_each_pin_has_a_wheel_with_its_hash_for_each_supported_runner(platforms, tmp_path):
    options = ("--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", f"--dest={tmp_path}")
    wanted = (*(f"--platform={platform}" for platform in platforms), f"--requirement={PINS}")
    command = [sys.executable, "-m", "pip", "download", *options, *wanted]
    done = subprocess.run(command, env=pip_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
