"""Generated ApplicationSets. Each writes its parameters into the annotations of its Applications."""

import yaml

from tests.support.argocd import API, CLUSTER, NAMESPACE
from tests.support.cluster import named

FOLDERS = ["teams/shop", "teams/Data_Lake", "teams/shop/eu", "teams/.draft", "teams/old", "tools/ci.v2"]
FOLDER_GLOBS = ["teams/*", "*/*", "teams/*/*", "teams/**", "t[e]ams/[a-z]*", "teams/[^s]*", "*/[!s]*", "teams/ol?", "*"]
FILE_GLOBS = ["teams/*/config.yaml", "teams/**/config.yaml", "*.json", "teams/old", "t*/[a-o]*/config.*", "./tools/*"]
LONG = "Feature/A_very.long--branch name, with Ünicode and more than fifty characters in it!"
FIELDS = [
    "name",
    "env",
    "size",
    "server",
    "project",
    "nameNormalized",
    "values.own",
    "values.made",
    "db.pool",
    "absent",
]
FLAT_KEYS = [
    *FIELDS,
    *("db.big", "db.ratio", "db.on", "db.none", "zones.1", "path", "path[0]", "path[2]", "path.basename"),
    *("path.basenameNormalized", "path.filename", "path.filenameNormalized", "at.path", "at.path[1]", " env "),
    *("at.path.basename", "metadata.labels.tier", "metadata.annotations.example.com/owner"),
]
EXPRESSIONS = [
    *("{{ .absent }}", "{{ .absent.deeper }}", "{{ .db.none }}", "{{ .db.big }} {{ .db.ratio }}", "{{ .zones }}"),
    *('{{ .absent | default "none" | upper }}', '{{ dig "db" "pool" "none" . }}', '{{ index . "env" }}'),
    *("{{ range $key, $_ := . }}{{ $key }} {{ end }}", '{{- if eq (toString .env) "prod" }} a {{ else -}} b {{ end }}'),
    *("{{ with .path }}{{ index .segments 0 }}/{{ $.path.basename }}{{ end }}", "{{ toYaml .db }}"),
    *('{{ (fromYaml "a: [1, 2]").a | toJson }}', '{{ fromYamlArray "[a, 1]" | last }}', '{{ "{{ .kept }}" }}'),
    *(
        "{{ .metadata.labels.tier }}",
        '{{ if .metadata }}{{ index .metadata.labels "absent" }}{{ end }}',
        "{{ .values.absent }}",
    ),
    *('{{ printf "%v-%v" .env .size }}', "{{/* normalize */}}", "{{ add .db.pool 1 }}", "{{ .env }}{{ .name }}"),
]
NAMING = ["normalize", "slugify", "slugify 23", "slugify 23 false", "slugify 7 true", "slugify 5", "slugify 10 false"]
SELECTORS = {
    "matchLabels": lambda key, value: {"matchLabels": {key: value}},
    **{
        operator: lambda key, value, operator=operator: {
            "matchExpressions": [{"key": key, "operator": operator} | ({"values": [value]} if "In" in operator else {})]
        }
        for operator in ("In", "NotIn", "Exists", "DoesNotExist")
    },
}


def write_files(repo):
    for index, folder in enumerate(FOLDERS):
        db = {"pool": index, "big": 1000000 * index, "ratio": index / 4, "on": bool(index % 2), "none": None}
        repo.write(f"{folder}/config.yaml", {"env": ["prod", "test"][index % 2], "db": db, "zones": ["a", "b"]})
    repo.write("tools/several.json", '[{"env": "prod", "db": {"pool": 7}}, {"env": "test", "db": {"pool": 0}}]')
    repo.write("tools/empty.yaml", "")


class Generator:
    def __init__(self, case, address, is_go):
        self.case, self.address, self.is_go = case, address, is_go

    def tag(self, key):
        return f"{{{{ .{key} }}}}" if self.is_go else f"{{{{{key}}}}}"

    def any(self, depth=0):
        nesting = ["matrix", "merge"] if depth == 0 or (depth == 1 and self.case.has("nested", 0.3)) else []
        kind = self.case.one("generator", ["list", "directories", "files", "clusters", *nesting, *nesting])
        found = getattr(self, kind)(*[depth + 1] * (kind in nesting))
        if self.case.has("selector", 0.2):
            label = self.case.choice([("env", "prod"), ("path.basename", "shop"), ("db.pool", "2"), ("name", "eu-1")])
            found["selector"] = SELECTORS[self.case.one("selector", SELECTORS)](*label)
        return found

    def list(self):
        elements = [{"env": env, "size": self.case.choice(["s", "m", ""])} for env in ("prod", "test")]
        if not self.is_go and self.case.has("an element's values"):
            elements[0]["values"] = {"own": "listed"}
        if self.is_go and self.case.has("an element that is not flat"):
            elements[1]["db"] = {"pool": self.case.choice([0, 12]), "on": False, "more": [1]}
        more = {"elementsYaml": yaml.safe_dump([{"env": "more", "size": 3}])} if self.case.has("elementsYaml") else {}
        return {"list": {"elements": elements} | more}

    def directories(self):
        return self._git("directories", FOLDER_GLOBS)

    def files(self):
        return self._git("files", FILE_GLOBS)

    def _git(self, key, globs):
        paths = [{"path": each} for each in self.case.several(globs, 1, 2)]
        if self.case.has(f"excluded {key}"):
            paths.insert(self.case.randint(0, 1), {"path": self.case.choice(globs[2:]), "exclude": True})
        spec = {"repoURL": self.address, "revision": "main", key: paths} | self.case.some(0.25, pathParamPrefix="at")
        return {"git": spec | self._values("at.path.basename" if "pathParamPrefix" in spec else "path.basename")}

    def clusters(self):
        spec = self._values("name")
        if self.case.has("a selector of clusters", 0.6):
            spec["selector"] = SELECTORS[self.case.one("selector", SELECTORS)]("tier", "prod")
        if self.is_go and self.case.has("flatList", 0.2):
            # Only one cluster is selected, because Argo CD lists clusters in no fixed order.
            spec |= {"flatList": True, "selector": {"matchLabels": {"tier": self.case.choice(["prod", "test"])}}}
        return {"clusters": spec}

    def _values(self, key):
        return self.case.some(values={"made": f"of {self.tag(key)}", "plain": "text"})

    def matrix(self, depth):
        if self.case.has("a second generator that uses the first one's parameters", 0.3):
            second = self.clusters()
            second["clusters"]["selector"] = {"matchLabels": {"tier": self.tag("env")}}
            return {"matrix": {"generators": [self.list(), second]}}
        return {"matrix": {"generators": [self.any(depth), self.any(depth)]}}

    def merge(self, depth):
        key, make = self.case.choice([("env", self.list), ("name", self.clusters)])
        is_any = self.case.has("broken, mostly, by merging anything", 0.15)
        first = self.any(depth) if is_any else make()
        override = {key: {"env": "test", "name": "eu-1"}[key], "size": self.case.choice(["", "xl"])}
        override |= {"db": {"pool": 0, "new": None}} if self.is_go else {}
        last = {"list": {"elements": [override, {key: "unmatched"}]}}
        return {"merge": {"mergeKeys": [key], "generators": [first, make(), last]}}


def go_annotations(case):
    if case.has("only plain fields", 0.15):
        return {key: f"{{{{ .{key} }}}}" for key in case.several(FIELDS[:3])}
    annotations = {"all": "{{ toJson . }}", "for-{{ len . }}": "a key"}
    annotations |= {f"expression-{index}": case.one("expression", EXPRESSIONS) for index in range(3)}
    for index in range(2):
        function, text = case.one("function", NAMING), f'"{LONG[case.randrange(30) :]}"'
        annotations[f"name-{index}"] = case.choice([f"{{{{ {text} | {function} }}}}", f"{{{{ {function} {text} }}}}"])
    return annotations


def template_patch(case, generator):
    patch = {
        "metadata": {"labels": {"patched": "yes", "common": None}, "finalizers": ["example.com/patched"]},
        "spec": {"project": "other", "source": {"helm": {"valueFiles": [f"{generator.tag('env')}.yaml"]}}},
    }
    if case.has("a patch that keeps the finalizers"):
        del patch["metadata"]["finalizers"]
    condition = '{{- if eq (toString .env) "prod" }}\n  syncPolicy: {automated: {prune: true}}\n{{- end }}\n'
    return yaml.safe_dump(patch) + condition * generator.is_go


def applicationset(case, address, is_go):
    generator = Generator(case, address, is_go)
    annotations = go_annotations(case) if is_go else {key.strip(): generator.tag(key) for key in FLAT_KEYS}
    helm = {
        "valueFiles": ["common.yaml"],
        "valuesObject": {"env": generator.tag("env"), "count": 3, "list": [True], "gone": None},
    }
    source = {"repoURL": "https://git.example.com/other", "path": "app", "targetRevision": "main", "helm": helm}
    metadata = {"name": f"{case.name}-{generator.tag('env')}", "labels": {"common": "yes"}, "annotations": annotations}
    metadata |= case.some(0.2, finalizers=["example.com/own"], namespace="elsewhere")
    destination = {"name": CLUSTER, "namespace": "target"}
    template = {"metadata": metadata, "spec": {"project": "default", "source": source, "destination": destination}}
    generators = [generator.any() for _ in range(1 + case.has("two generators", 0.2))]
    if case.has("a generator's template", 0.3):
        own = {"project": "", "destination": {"namespace": "own"}, "source": {"repoURL": "", "path": "own"}}
        own["source"] |= case.some(helm={"valueFiles": ["own.yaml"], "valuesObject": {"own": 0}})
        next(iter(generators[0].values()))["template"] = {"metadata": {"labels": {"own": "yes"}}, "spec": own}
    spec = {"goTemplate": is_go, "generators": generators, "template": template}
    spec |= case.some(0.2, syncPolicy={"preserveResourcesOnDeletion": True})
    if case.has("templatePatch", 0.3):
        spec["templatePatch"] = template_patch(case, generator)
    if is_go and case.has("goTemplateOptions", 0.35):
        spec["goTemplateOptions"] = [f"missingkey={case.one('missingkey', ['error', 'zero', 'invalid'])}"]
    return named("ApplicationSet", case.name, API, NAMESPACE, spec=spec)
