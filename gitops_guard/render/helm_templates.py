"""Evaluates Go templates with Sprig's functions, by putting them into a small chart and running Helm on it."""

import json
import re
from dataclasses import dataclass

from .blame import nonsense_from
from .output import SEPARATOR
from .plans import Job
from .processes import Failed
from .sandbox import Sandbox

# `include` and `toJson` keep a `<no value>`, which Helm removes from what a template prints.
_MAIN = b"""{{- $rows := list }}
{{- range $data := .Files.Get "data.json" | fromJsonArray }}
{{- $row := list }}
{{- range $index := until (int $.Values.count) }}
{{- $row = append $row (include (printf "template/templates/_%d.tpl" $index) (deepCopy $data)) }}
{{- end }}
{{- $rows = append $rows $row }}
{{- end }}
rows: {{ toJson $rows }}
"""
_OUR_PART = re.compile(r"(?s).*template/templates/_[0-9]+\.tpl[:0-9\")]*\s*")


@dataclass(frozen=True)
class Evaluate(Job[list[list[str]]]):
    """A job that returns, for each item of the data, the output of each template."""

    templates: tuple[str, ...]
    data: bytes  # a JSON list
    definitions: str = ""

    def run(self, sandbox: Sandbox) -> list[list[str]]:
        files = {
            "Chart.yaml": b"{apiVersion: v2, name: template, version: 1.0.0}",
            "values.yaml": b"count: %d" % len(self.templates),
            "data.json": self.data,
            "templates/main.yaml": _MAIN,
            "templates/_definitions.tpl": self.definitions.encode(),
            **{f"templates/_{index}.tpl": text.encode(errors="replace") for index, text in enumerate(self.templates)},
        }
        for name, content in files.items():
            sandbox.write(f"template/{name}", content)
        try:
            output = sandbox.run([sandbox.program("helm"), "template", f"{sandbox.scratch}/template"])
        except Failed as error:
            raise Failed(
                f"a template fails: {_OUR_PART.sub('', str(error))}", error.cure, error.is_past_limit
            ) from None
        try:
            return list(json.loads(SEPARATOR.split(output)[-1].partition(b"\nrows: ")[2]))
        except (TypeError, ValueError):
            raise nonsense_from("helm") from None
