import textwrap
from pathlib import Path

import pytest
import yaml

from gitops_guard.errors import PolicyError
from gitops_guard.policy.load import load_policy
from gitops_guard.rules.invariants.kinds import KINDS

V1 = Path(__file__).parent / "released/v1"


def load(text, **files):
    """Loads a policy. The text follows `version: 1`, so its first line is line 2. `a=TEXT` adds the file a.yaml."""
    files = {f"{name}.yaml": f"version: 1\n{content}".encode() for name, content in files.items()}
    content = "version: 1\n" + textwrap.dedent(text).lstrip("\n")
    return load_policy("policy.yaml", content.encode(), KINDS, lambda: files, files.get)


def refusal(text, **files):
    with pytest.raises(PolicyError) as raised:
        load(text, **files)
    return raised.value


def load_beside_v1(content):
    paths = [path.relative_to(V1).as_posix() for path in V1.rglob("*.yaml")]
    return load_policy("policy.yaml", content, KINDS, lambda: paths, lambda path: (V1 / path).read_bytes())


def v1_data():
    """Returns the released version 1 policy as data, with dates and times as text, as the loader reads them."""
    text = (V1 / "policy.yaml").read_text(encoding="utf-8")
    data = yaml.safe_load(text)
    data["windows"]["once"] = {"start": "2026-11-27", "end": "2026-11-30T06:00:00Z"}
    return data
