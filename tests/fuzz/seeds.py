"""Ordinary inputs for each target to start from."""

from tests.fuzz import terraform

SEEDS = terraform.SEEDS | {
    "fields": [
        "rules[kind=allow].to",
        "**[to.n='1']",
        "args[--n]",
        "*[--*]",
        'spec["a.b"][api].env[X#2].value',
        "**.env[*]",
        "spec.*[0]",
        "['spec'].n",
        '["\\u0061\\""].**',
    ],
    "globs": ["apps/**/*.y?ml\napps/a/b/c.yaml", "*[bot]\nrenovate[bot]", "**/a*b*c\nx/aabbcc", "a**b*/c\nax/b/c"],
    "amounts": ["512Mi\n1Gi", "1h30m\n10%", "-1.5e3\n2", "250m\n0.5", ".5ms\n1µs", "12.5 %\n2w", "1.5G\n100n"],
    "cron": [
        "*/15 2-4,22 ? JAN-jun/2 mon-fri",
        "5/10 0 1,15 * 0",
        "@weekly",
        "@every 1h",
        "TZ=UTC 0 3 * * *",
        "@daily",
        "*/5 0 3 * * 1",
    ],
    "windows": [
        "cron=30 2 * * *\nduration=45m\ntimezone=Europe/Amsterdam",
        "cron=30 2 * * * *\nduration=2m",
        "days=fri-sun,tue\nfrom=22:00\nto=03:00\ntimezone=Europe/London",
        "start=2027-03-27T18:00:05+01:00\nend=2027-03-28",
        "range=sun:01:00-sun:04:00\nsuspend=false",
        "range=Sat:23:00-04:00",
        "period=3600\noffset=90s\nduration=10m",
    ],
    "configs": [
        "# pool\n[db]\nsize = 10 ; most\nname = 'shop'\r\n",
        'title = "a"\n[[jobs]]\nat = 2026-12-25\n[a."b.c"]\nx = [1, {y = inf}]\ntext = """\nb = 1\n"""\n',
        "POOL=10\n! note\nURL=postgres://db/shop\nlong = a \\\n b\n",
    ],
    "yaml": [
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a.yaml: |\n    b: 1\n",
        "base: &b {x: 0o10, y: [yes, ~, 1e3, 1_0]}\nmore:\n  <<: *b\n  1.5: !!binary YQ==\n"
        "--- # two\n- >-\n a\n b\n...\n",
        '{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "\\u0061"}, "n": 1.0}]} [2]',
        "? [a]\n: !foo 5\n'it''s': \"a\\\n  b\\x41\"\n%YAML 1.1\n",
    ],
    "versions": [
        "example.com:5000/a:v1.2.3-debian-12-r9\nexample.com:5000/a:v1.3.0-debian-12-r0",
        "stable@sha256:ab\nstable@sha256:cd",
        ">=1.2.0 <2.0.0\n>=1.3.0 <2.1.0",
        "^0.5.x\n^0.6.x",
        "RELEASE.2026-03-04T10-11-12Z\nRELEASE.2026-04-01T00-00-00Z",
        "20260101-1a2b3c4\n20260102-4c3b2a1",
    ],
    "identities": [
        "apiVersion: v1\nspec:\n  a: 'b'\n\n# c\nkind: Pod\nrules:\n- d\nmetadata:\n  e: \"f\"\n  name: api\n",
        'apiVersion: v1\nkind: Pod\nmetadata:\n  a: "b\nspec:\n  c"\n  name: api\n',
        "apiVersion: v1\nkind: Pod\nmetadata: {a: b,\nspec:\n  c, name: api}\n",
        "apiVersion: v1\nspec:\n  a: &a api\n  b: &b {kind: Pod}\n<<: *b\nmetadata: {name: *a}\n",
        "kind: PodList\napiVersion: v1\nitems:\n- metadata:\n    generateName: >-\n      api\r\n",
    ],
    "quick_yaml": [
        "a: &a |+\n  b: 010\n\nc: >-\n  d\n   e\nf: \"g\\\n  \\u00e9\"\r\n---\nh: &h [0x1f, 'on', -.5]\ni: *h\n",
        "# note\na: 1\nb:\n  c: 'x'  # more\n  d: \"y\"\n  e:\n  - f: 1.0\n    g: no\n  - --h=i j\n---\nk: ~\n",
        "a:\n    -  b: {c: [1, d], e: 'f'}\n       g:\n         - []\n--- # two\n---\nh: http://i:1/#j\n",
    ],
    "bundles": [
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  labels:\n    app: 'api'\n---\n"
        "apiVersion: v1\nkind: Job\nmetadata: {name: api}\nspec:\n  kind:\n    a: b\n",
        "# note\n---\nx: &k name\napiVersion: v1\nkind:\n  Pod\nmetadata:\n  a: b\n  *k : api\n"
        "--- # c\n---\nb: |\n  c\n",
        'kind: PodList\napiVersion: v1\nitems:\n- metadata:\n    uid: "a"\n    generateName: api\r\n---\na: 1\n',
    ],
    "substitution": [
        "a ${A} $$B ${B:=${A}} ${#A} ${unknown:-x}\nvalue",
        "${A:1:-2} ${A^^} ${A,} ${A//a/\\/} ${A/#a/b} ${A/%a}\nßaa",
        "${C##*.} ${C%[a-z]} ${A%%?}\na.b",
    ],
    "templates": [
        "a-{{ name }}-{{path.basename}}-{{ values.n }}",
        '{{ .name | normalize }}{{ .path.basename | slugify 9 false }} {{ index .values "a.b" }}',
        "{{- range $a := .values }}{{ $a.B.c }}{{ `}}` }}{{/* . */}}{{ end }}{{ define }}",
    ],
    "hook_input": [
        '{"hook_event_name": "Stop", "cwd": "/a", "stop_hook_active": true}',
        '{\n  "workspace_roots": ["/a", 1],\n  "loop_count": 1.5,\n  "status": "aborted"\n}',
        '{"source": "new", "initialPrompt": {"a": []}}',
    ],
}
