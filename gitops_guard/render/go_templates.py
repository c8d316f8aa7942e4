"""Describes the syntax of Go templates, as regular expressions that need `re.DOTALL`."""

# A string or a comment, inside which nothing is a function's name.
STRING = r""""(?:[^"\\\n]|\\.)*+"|`[^`]*+`|/\*.*?\*/"""
ACTION = r"\{\{(?:" + STRING + r"|[^}]|\}(?!\}))*+\}\}"
LITERAL = STRING + r"|'(?:[^'\\\n]|\\.)*+'"  # a string, a comment or a character literal
KEYS = r"(?:\.[^\W\d]\w*)"  # one `.key` of a field's path
_HAS_KEY = '(or (not (kindIs "map" {0})) (hasKey {0} "{1}") (fail "{2} {1}"))'


def required_field(start: str, keys: list[str], problem: str) -> str:
    """Returns an expression that reads a field, and fails if a key is missing, as with `missingkey=error`.

    Helm always runs with `missingkey=zero`. `start` is a variable, or empty for the dot. The failure's message is
    `problem` followed by the key.
    """
    checks = (_HAS_KEY.format(".".join([start, *keys[:at]]) or ".", key, problem) for at, key in enumerate(keys))
    return f"(and {' '.join(checks)} {'.'.join([start, *keys])})"
