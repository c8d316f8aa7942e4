"""The blocks of the README and of the pages for contributors that install, build or release."""

import shutil
import subprocess

import pytest

from tests.support.installs import PINS, pip_env, release
from tests.support.manual import named_blocks
from tests.support.needs import PACKAGE_INDEX
from tests.support.repos import POLICY, ROOT, Repo, clean_env


def bash(script, folder, env):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.needs("bash", "make")
def test_the_readmes_two_commands_start_the_demo_and_the_tests():
    """A real run would start these tests again. tests/test_make.py and `.ci/run` run the targets."""
    [commands] = named_blocks("readme-make")
    steps = bash(commands, ROOT, clean_env(MAKEFLAGS="--dry-run"))
    assert steps.index("python examples/demo.py") < steps.index("bin/pytest")


@pytest.mark.needs("bash", PACKAGE_INDEX)
def test_the_readmes_commands_install_the_guard_and_set_a_repository_up(shop, tmp_path):
    commands, _steps = named_blocks("readme-use")
    shop.delete(POLICY).delete(".gitops-guard.test.yaml").land()
    source = release(tmp_path / "source").path.as_uri()
    commands = commands.replace("https://github.com/OWNER/gitops-guard", source)
    commands = commands.replace("your-gitops-repository", str(shop.path))
    env = pip_env(PIPX_HOME=str(tmp_path / "pipx"), PIPX_BIN_DIR=str(tmp_path / "bin"), PIPX_MAN_DIR=str(tmp_path))
    output = bash(commands, tmp_path, env | {"PATH": f"{tmp_path / 'bin'}:{env['PATH']}"})
    assert "PASSED" in output
    assert (tmp_path / "bin/gitops-guard").exists()
    assert "gitops-guard fix" in shop.read("AGENTS.md")


@pytest.mark.needs("bash", "uv", PACKAGE_INDEX)
def test_the_command_for_the_actions_pins_writes_a_file_of_their_form(tmp_path):
    [command] = named_blocks("release-pins")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copytree(ROOT / "action", tmp_path / "action", ignore=shutil.ignore_patterns(PINS.name))
    bash(command, tmp_path, pip_env(UV_NO_CACHE="1"))
    written = (tmp_path / "action" / PINS.name).read_text(encoding="utf-8")
    assert written.splitlines()[:2] == PINS.read_text(encoding="utf-8").splitlines()[:2]
    assert "\nhatchling==" in written and "--hash=sha256:" in written


@pytest.mark.needs("bash")
def test_the_commands_of_a_release_push_its_tag_and_move_the_major_tag(repo, tmp_path):
    full_tag, major_tag = named_blocks("release-tags")
    origin = Repo(tmp_path / "origin")
    repo.land().git("remote", "add", "origin", origin.path)
    repo.git("push", "origin", "HEAD:refs/tags/v1")
    released = repo.commit()
    bash(full_tag + major_tag, repo.path, clean_env())
    assert origin.git("rev-parse", "v1.2.3^{commit}", "v1").split() == [released, released]
