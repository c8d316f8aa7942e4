"""Adds the suffix that Flux puts on a chart's version. Templates print it, as in the label `helm.sh/chart`."""

import re
from pathlib import Path

from ..values.data import map_at
from .archives import packed, unpacked
from .specs import as_json, parsed, text_at

_VERSION_LINE = re.compile(rb"(?m)^version:[ \t]+\S.*")


def with_version_suffix(chart_yaml: bytes, suffix: str) -> bytes:
    """Returns a Chart.yaml whose version ends in `+suffix`. Raises Failed."""
    metadata = map_at(parsed(chart_yaml, "Chart.yaml"))
    version = f"{text_at(metadata, 'version').partition('+')[0]}+{suffix}"
    # If possible, only the version line is rewritten, so that `appVersion: 1.10` keeps its spelling.
    edited, count = _VERSION_LINE.subn(lambda line: b"version: " + as_json(version).strip(), chart_yaml)
    return edited if count else as_json(metadata | {"version": version})


def add_version_suffix(chart: Path, suffix: str) -> None:
    """Edits a chart's folder or archive in a sandbox. Raises Failed."""
    file = chart if chart.is_file() else chart / "Chart.yaml"
    if not file.is_file():
        return  # Helm says what is missing.
    if file is chart:
        files = dict(unpacked(file.read_bytes()))
        for path in [path for path in files if path.partition("/")[2] == "Chart.yaml"]:
            files[path] = with_version_suffix(files[path], suffix)
        content = packed(files)
    else:
        content = with_version_suffix(file.read_bytes(), suffix)
    # The file may be a symlink to one that another chart reads too, so it is replaced and not overwritten.
    file.unlink()
    file.write_bytes(content)
