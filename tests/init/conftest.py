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
        """As one line, however they are wrapped."""
        return " ".join(line.strip().removeprefix("# ") for line in self.text.splitlines() if line.strip()[:1] == "#")

    @property
    def policy(self):
        return yaml.safe_load(self.text)

    @property
    def permits(self):
        """By id, without `why`."""
        rows = self.policy.get("permit", [])
        return {row["id"]: {key: row[key] for key in row if key not in ("id", "why")} for row in rows}

    def under(self, question):
        """The cases of the question that holds these words."""
        lines = self.text.partition(question)[2].splitlines()[1:]
        end = next((index for index, line in enumerate(lines) if not line.startswith("#   - ")), len(lines))
        return "\n".join(lines[:end])

    def uncommented(self, first):
        """The text, with the block that starts so taken out of its comments."""
        before, start, rest = self.text.partition(f"# {first}")
        assert start
        block, gap, after = (start + rest).partition("\n\n")
        return before + "".join(line[2:] for line in block.splitlines(keepends=True)) + gap + after


@pytest.fixture
def init(repo):
    """Runs `init` and `lint`, which must both succeed. Every draft must be one page."""

    def run(*args, env=None, warns_of=()):
        result = repo.run("init", *args, env=env)
        assert result.status == 0, result.err
        lines = repo.read(POLICY).splitlines()
        assert len(lines) <= 120
        assert [line for line in lines if len(line) > 120] == []
        linted = repo.run("lint", "--format", "json")
        assert linted.kinds == []
        # A draft may only be warned that it names nobody yet, and of what it does not follow or fetch.
        expected = ("people", "no environment follows", "which `remote` does not list", *warns_of)
        assert [each.message for each in linted.findings if not any(words in each.message for words in expected)] == []
        return Drafted(repo.read(POLICY), result.err)

    return run
