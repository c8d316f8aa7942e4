"""How soon input past each limit of size is refused, under a 1 GB cap on memory; and how diffing scales.

Run `python -m benchmarks.limits`, with gitops-guard installed. Linux only; the render needs helm.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import empty_cache

MEMORY_CAP = 1 << 30
MOST_SECONDS = 5
# Helm holds all its output before it prints any, so this case needs more memory than the cap.
LARGE_OUTPUT = "templates that render to 205 MB"
POLICY = {".gitops-guard.yaml": b"version: 1\n"}


def _laughs():
    levels = (f"l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 9)}]\n" for level in range(1, 12))
    return ("l0: &l0 [a]\n" + "".join(levels)).encode()


# For each case: the file, a function that makes its content, and the words that the error must have.
PAST_A_LIMIT = {
    "21 MB": ("a.yaml", lambda: b"a: " + b"x" * (21 << 20), "20 MB"),
    "100,000 levels of YAML": ("a.yaml", lambda: b"a: " + b"[" * 100_000 + b"]" * 100_000, "200 levels"),
    "100,000 levels of JSON": ("a.json", lambda: b"[" * 100_000 + b"]" * 100_000, "200 levels"),
    "2.1 million nodes of YAML": (
        "a.yaml",
        lambda: b"".join(b"- %d\n" % i for i in range(2_100_000)),
        "2 million nodes",
    ),
    "3 million nodes of JSON": ("a.json", lambda: b"[" + b"1," * 3_000_000 + b"1]", "2 million nodes"),
    "aliases of aliases": ("a.yaml", _laughs, "2 million nodes"),
    "aliases of one long text": ("a.yaml", lambda: b"- &a " + b"x" * (1 << 20) + b"\n- *a" * 5000, "100 MB"),
}


def crd_bundle(size):
    """Returns about `size` bytes of CRDs, the same text with one line edited, and that line's number."""
    text = "Says how many of these the controller keeps, and what it does with the rest."
    fields = "".join(
        f"            field{index}:\n              description: {text}\n"
        f"              type: integer\n              maximum: 100\n"
        for index in range(250)
    )
    crds = (
        f"---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
        f"metadata:\n  name: things{index}.example.com\n"
        f"spec:\n  versions:\n    - name: v1\n      schema:\n        openAPIV3Schema:\n          properties:\n{fields}"
        for index in range(size // len(fields) + 1)
    )
    before = "".join(crds).encode()
    head, _, tail = before.rpartition(b"maximum: 100")
    return before, head + b"maximum: 200" + tail, head.count(b"\n") + 1


def check(before, after, is_capped=True):
    """Returns the report, the wall time and the CPU time in seconds, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder, empty_cache() as cache:
        for side, files in (("before", POLICY | before), ("after", POLICY | before | after)):
            for name, content in files.items():
                Path(folder, side, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, side, name).write_bytes(content)
        command = [sys.executable, "-m", "gitops_guard", "check", "--before=before", "--after=after", "--format=json"]
        started = time.monotonic()
        set_up = _cap_memory if is_capped else None
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | cache, stdout=subprocess.PIPE, preexec_fn=set_up
        )
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
        return report, time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _cap_memory():
    # RLIMIT_AS would not work, because Go reserves far more address space than it uses.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def _render_cases():
    chart = {
        ".gitops-guard.yaml": b"version: 1\nenvironments: {prod: {helm: {chart: chart}}}\n",
        "chart/Chart.yaml": b"apiVersion: v2\nname: huge\nversion: 0.1.0\n",
        "chart/values.yaml": b"copies: 1\n",
    }
    crds = dict.fromkeys((f"chart/crds/{index}.yaml" for index in range(52)), b"#" * (4 << 20))
    yield "a chart of 208 MB", chart, crds, lambda finding: "200 MB" in finding["message"]
    template = b'kind: ConfigMap\n# {{ repeat (int .Values.copies) "0123456789" }}\n'
    chart |= {f"chart/templates/{index}.yaml": template for index in range(210)}
    yield (
        LARGE_OUTPUT,
        chart,
        {"chart/values.yaml": b"copies: 102400\n"},
        lambda finding: "200 MB" in finding["message"] or "memory" in finding["message"],
    )


def _doubling(first, next_one):
    lines = (f"  v{number + 1} = {next_one.replace('LAST', f'local.v{number}')}\n" for number in range(60))
    return f"locals {{\n  v0 = {first}\n{''.join(lines)}}}\n"


# The text of a Terraform file, and the words that name its limit.
TERRAFORM_PAST_A_LIMIT = {
    "50,000 levels of HCL": ("locals { a = " + "[" * 50_000 + "]" * 50_000 + " }", "100 levels"),
    "a module that calls itself": ('module "m" { source = "./" }', "20 levels"),
    "a count of 1e12": ('resource "a" "b" { count = 1e12 }', "20,000 instances"),
    "modules that multiply": ('module "m" {\n source = "./"\n count = 9\n}', "limit"),
    "a list that doubles": (_doubling("[1]", "[LAST, LAST]"), "200,000 items"),
    "a text that doubles": (_doubling('"ab"', '"${LAST}${LAST}"'), "20 MB"),
    "loops of a billion rounds": (
        "locals { a = [for x in range(999) : [for y in range(999) : [for z in range(999) : z if false] if y < 0]] }",
        "steps",
    ),
}


def _terraform_cases():
    root = {".gitops-guard.yaml": b"version: 1\nenvironments: {prod: {terraform: infra}}\n", "infra/main.tf": b""}
    for name, (text, limit) in TERRAFORM_PAST_A_LIMIT.items():
        yield name, root, {"infra/main.tf": text.encode()}, lambda finding, limit=limit: limit in finding["message"]


def _cases():
    for name, (file, make, limit) in PAST_A_LIMIT.items():
        yield name, {}, {file: make()}, lambda finding, limit=limit: limit in finding["message"]
    yield from _terraform_cases()
    if shutil.which("helm"):
        yield from _render_cases()
    before, after, line = crd_bundle(5 << 20)
    yield "5 MB of CRDs, one line edited", {"a.yaml": before}, {"a.yaml": after}, lambda each: each["line"] == line


# Each function writes `count` items, all of which differ between the two sides.
SHAPES = {
    "named items": lambda count, side: "".join(f"- {{name: n{i}, value: {side}}}\n" for i in range(count)),
    "nameless items": lambda count, side: "".join(f"- n{i}\n- s{i}-{side}\n" for i in range(count)),
    "added keys": lambda count, side: "".join(f"k{i}-{side}: 1\n" for i in range(count)),
    "documents": lambda count, side: "".join(
        f"---\n{{apiVersion: v1, kind: Thing, metadata: {{name: n{i}}}, spec: {side}}}\n" for i in range(count)
    ),
}


def main():
    wrong = 0
    print(f"{'input':32}{'wall s':>8}{'CPU s':>8}{'MB':>6}")
    for name, before, after, is_right in _cases():
        report, wall, cpu, memory = check(before, after, is_capped=name != LARGE_OUTPUT)
        is_wrong = len(report["findings"]) != 1 or not is_right(report["findings"][0])
        wrong += is_wrong
        remark = "WRONG ANSWER" if is_wrong else f"over {MOST_SECONDS} s" if cpu > MOST_SECONDS else ""
        print(f"{name:32}{wall:8.1f}{cpu:8.1f}{memory:6.0f}  {remark}")
    print(f"\n{'CPU s, when all differ':32}{'2,000':>8}{'8,000':>8}")
    for name, write in SHAPES.items():
        runs = (check(*({"a.yaml": write(count, side).encode()} for side in (1, 2))) for count in (2000, 8000))
        print(f"{name:32}" + "".join(f"{cpu:8.1f}" for _, _, cpu, _ in runs))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
