"""The many ways to lay the same documents out in files."""

import json
import re
from base64 import b64encode

from tests.soundness.shops import VALUES

STYLES = ("block", "flow", "json", "list", "typed list", "anchors", "merges", "escapes", "binary", "utf-16", "windows")
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w./-]*")


class Writer:
    def __init__(self, chance, style):
        self.chance, self.style = chance, style
        self.anchors = {}

    def text(self, value):
        if self.style == "escapes":
            return '"' + "".join(self.chance.choice(["\\x%02x", "\\u%04x"]) % ord(char) for char in value) + '"'
        if self.style == "binary" and value:
            return f"!!binary {b64encode(value.encode()).decode()}"
        return value if _PLAIN.fullmatch(value) and self.chance.random() < 0.8 else json.dumps(value)

    def flow(self, value):
        if self.style != "anchors":
            return self._flow(value)
        if (known := json.dumps(value, sort_keys=True)) in self.anchors:
            return f"*{self.anchors[known]} "
        name = self.anchors[known] = f"a{len(self.anchors)}"
        return f"&{name} {self._flow(value)}"

    def _flow(self, value):
        if isinstance(value, dict):
            keys = self.chance.sample(list(value), len(value))
            pairs = [f"{self.text(key)}: {self.flow(value[key])}" for key in keys]
            if self.style == "merges" and len(pairs) > 1:
                pairs[0] = f"<<: {{{pairs[0]}, {self.text(keys[1])}: overridden}}"
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        if isinstance(value, str):
            return self.text(value)
        if self.style == "flow" and type(value) is int and value > 0:
            return self.chance.choice(["0x%x", "0%o", "%d.0", "+%d"]) % value
        if self.style == "flow" and isinstance(value, bool):
            return self.chance.choice(["yes", "On", "y"] if value else ["no", "OFF", "n"])
        return json.dumps(value)

    def block(self, value, indent=""):
        if isinstance(value, dict) and value:
            slots = [(f"{self.text(key)}:", value[key]) for key in self.chance.sample(list(value), len(value))]
        elif isinstance(value, list) and value:
            slots = [("-", item) for item in value]
        elif isinstance(value, str) and value.endswith("\n"):
            return " |\n" + "".join(f"{indent}{line}\n" for line in value.splitlines())
        else:
            return f" {self.flow(value)}{self.chance.choice(['', '', ' # replicas: 99'])}\n"
        deeper = indent + " " * self.chance.choice([2, 4])
        return "\n" + "".join(f"{indent}{lead}{self.block(child, deeper)}" for lead, child in slots)


def as_list(docs, style):
    kinds = {(doc["apiVersion"], doc["kind"]) for doc in docs}
    if style != "typed list" or len(kinds) > 1:
        return {"apiVersion": "v1", "kind": "List", "items": docs}
    [(version, kind)] = kinds
    items = [{key: value for key, value in doc.items() if key not in ("apiVersion", "kind")} for doc in docs]
    return {"apiVersion": version, "kind": f"{kind}List", "items": items}


def write(chance, docs, style):
    if "kind" in docs[0] and ("list" in style or (len(docs) > 1 and style in ("json", "utf-16"))):
        docs = [as_list(docs, style)]
    if style == "json":
        return json.dumps(docs[0], indent=chance.choice([None, "\t"])).encode()
    if style in ("flow", "anchors", "merges"):
        texts = [f"# flow\n{Writer(chance, style).flow(doc)}\n" for doc in docs]
    else:
        texts = [Writer(chance, style).block(doc) for doc in docs]
    text = chance.choice(["---\n", "--- # next\n", "---\n# nothing\n---\n"]).join(texts)
    if style == "windows":
        return text.replace("\n", "\r\n").encode("utf-8-sig")
    return text.encode("utf-16" if style == "utf-16" else "utf-8")


def scatter(chance, shop):
    """Assigns each document to a random file. Some documents share a file."""
    names = ["a.yaml", "b.yaml", "c.yml", "d e.yaml", "deep/é.yaml", "deep/er/f.YAML", "g.yaml", "h.yaml"]
    files = {label: f"apps/{chance.choice(names)}" for label in shop}
    return files | {VALUES: f"apps/{chance.choice(['values.yaml', 'deep/values.yml'])}"}


def files_of(chance, shop, layout, styles=STYLES):
    docs_by_file = {}
    for label in chance.sample(sorted(shop), len(shop)):
        docs_by_file.setdefault(layout.get(label, "apps/new.yaml"), []).append(shop[label])
    return {file: write(chance, docs, chance.choice(styles)) for file, docs in docs_by_file.items()}


def files_after(chance, files, layout, shop, new_shop):
    """Rewrites only the files whose documents change, so that the guard has to search for the others."""
    labels = [label for label in shop | new_shop if repr(shop.get(label)) != repr(new_shop.get(label))]
    touched = {layout.get(label, "apps/new.yaml") for label in labels}
    written = files_of(chance, new_shop, layout)
    return {file: (written if file in touched else files)[file] for file in written}
