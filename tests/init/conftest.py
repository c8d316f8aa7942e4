from dataclasses import dataclass

import pytest
import yaml

from tests.support.repos import POLICY


@dataclass
class Drafted:
    text: str
    err: str

    @property
    def comments(self):
        """The draft's comments as one line, so that a test does not depend on how they are wrapped."""
        return " ".join(line.strip().removeprefix("# ") for line in self.text.splitlines() if line.strip()[:1] == "#")

    @property
    def policy(self):
        return yaml.safe_load(self.text)

    @property
    def permits(self):
        """The permits by id, without `id` and `why`."""
        rules = self.policy.get("permit", [])
        return {rule["id"]: {key: rule[key] for key in rule if key not in ("id", "why")} for rule in rules}

    def under(self, question):
        """Returns the cases listed under the question that holds these words."""
        lines = self.text.partition(question)[2].splitlines()[1:]
        end = next((index for index, line in enumerate(lines) if not line.startswith("#   - ")), len(lines))
        return "\n".join(lines[:end])

    def uncommented(self, first):
        """Returns the draft with the block that starts with `first` uncommented."""
        before, start, rest = self.text.partition(f"# {first}")
        assert start
        block, gap, after = (start + rest).partition("\n\n")
        return before + "".join(line[2:] for line in block.splitlines(keepends=True)) + gap + after


@pytest.fixture
def init(repo):
    """Runs `init` and then `lint`. Both must succeed, and the draft must fit on one page."""

    def run(*args, env=None, warns_of=()):
        result = repo.run("init", *args, env=env)
        assert result.status == 0, result.err
        lines = repo.read(POLICY).splitlines()
        assert len(lines) <= 120
        assert [line for line in lines if len(line) > 120] == []
        linted = repo.run("lint", "--format", "json")
        assert linted.kinds == []
        # `lint` may only warn that the draft names no people yet, or about what it does not follow or fetch.
        expected = ("people", "no environment follows", "which `remote` does not list", *warns_of)
        assert [each.message for each in linted.findings if not any(words in each.message for words in expected)] == []
        return Drafted(repo.read(POLICY), result.err)

    return run
