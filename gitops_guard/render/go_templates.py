"""The syntax of Go's templates, as regular expressions that need `re.DOTALL`."""

# A string or a comment, inside which nothing is a function's name.
STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`|/\*.*?\*/"""
ACTION = r"\{\{(?:" + STRING + r"|[^}]|\}(?!\}))*+\}\}"
LITERAL = STRING + r"|'(?:[^'\\\n]|\\.)*+'"  # or a character
KEYS = r"(?:\.[^\W\d]\w*)"  # one step of a field, to be repeated
_HAS_KEY = '(or (not (kindIs "map" {0})) (hasKey {0} "{1}") (fail "{2} {1}"))'


def required_field(start: str, keys: list[str], problem: str) -> str:
    """A field that fails where a key is missing, as under `missingkey=error`. Helm always runs with `missingkey=zero`.

    `start` is a variable, or empty for the dot. The message is the `problem` and the key.
    """
    checks = (_HAS_KEY.format(".".join([start, *keys[:at]]) or ".", key, problem) for at, key in enumerate(keys))
    return f"(and {' '.join(checks)} {'.'.join([start, *keys])})"
