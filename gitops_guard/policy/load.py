"""Compiles a policy file and the files that it includes into a Policy."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..model.findings import ERROR, WARNING, Source
from ..model.selectors import Selector
from ..values.amounts import parse_seconds
from ..values.data import text_of
from ..values.globs import Globs, is_literal, path_globs
from ..values.windows import DAY
from . import parts
from .condition import Kinds
from .environments import compile_environment, compile_mirrors, compile_remote
from .expansion import environments_in
from .fleets import Fleet
from .located import Located, load_located
from .placeholders import as_glob
from .rules import DEFAULT_GUARDRAILS, Indicator, Invariant, ListRule, Policy, Rate, Signs, Verify
from .schema import validate

SHARED_KEYS = ("permit", "forbid", "windows", "invariants")
_DEFAULT_SOAK = 300


def load_policy(
    file: str,
    content: bytes,
    kinds: Kinds,
    paths: Callable[[], Iterable[str]] = tuple,
    read: Callable[[str], bytes] = lambda path: b"",
) -> Policy:
    """Returns the compiled policy, or raises PolicyError.

    `paths` lists the repository's files and `read` reads one. They are needed for `include` and for placeholders.
    """
    root = _load_valid_file(file, content)
    unseen = root["unseen"]
    policy = Policy(
        file=file,
        owner=root["owner"].value,
        people=parts.authors(root["people"]),
        approvers=parts.authors(root["approvers"]),
        signs=Signs(*(tuple(root["agent_signs"][key].texts()) for key in Signs._fields)),
        ignore=path_globs(root["ignore"].texts()),
        guardrails=path_globs(root["guardrails"].texts() if "guardrails" in root else DEFAULT_GUARDRAILS),
        unseen=(unseen["level"] if isinstance(unseen.value, dict) else unseen).value or WARNING,
        budget=dict(root["budget"].value or {}),
        budget_source=Source(file, root["budget"].line),
        remote=compile_remote(root["remote"]),
        mirrors=compile_mirrors(root["mirrors"]),
    )
    _add_environments(root, policy, paths)
    documents = [root, *_included(root, policy, paths, read)]
    names, permit_names = names_of(policy), names_of(policy, is_for_permits=True)
    for document in documents:
        for name, at in document["windows"].items():
            if name in names.windows:
                raise at.error(f"the window `{name}` is defined in another file too", "give it another name")
            names.windows[name] = names.window(at, name)
            permit_names.windows[name] = permit_names.window(at, name)
    policy.windows = names.windows
    policy.accepted_blind_spots = [permit_names.selector(at) for at in unseen["except"].each()]
    rules = _Rules(names, permit_names)
    for document in documents:
        policy.permits += [rules.permit(at, document) for at in document["permit"].each()]
        policy.forbids += [rules.forbid(at, document) for at in document["forbid"].each()]
        policy.invariants += [rules.invariant(at, document, kinds) for at in document["invariants"].each()]
    policy.verify = rules.verify(root["verify"], root)
    return policy


def names_of(policy: Policy, is_for_permits: bool = False) -> parts.Names:
    fleets = {fleet.name for fleet in policy.fleets}
    known = [name for name in policy.environments if name not in fleets or policy.environments[name].builds]
    return parts.Names(known, is_for_permits, policy.may_name if fleets else None)


def _add_environments(root: Located, policy: Policy, paths: Callable[[], Iterable[str]]) -> None:
    entries = dict(root["environments"].items())
    for name, at in entries.items():
        if at.value == []:
            continue
        # A fleet's entry is compiled too, so that its errors are reported even while it matches no cluster.
        environment = compile_environment(name, at, root, policy, at.each())
        if (fleet := Fleet(name, at, root, policy)).placeholders:
            policy.fleets.append(fleet)
        else:
            policy.environments[name] = environment
    left_out = {as_glob(name): at for name, at in entries.items() if at.value == []}
    for name, at in left_out.items():
        if not policy.may_name(name):
            raise at.error(f"`{name}` is empty", "give it a value, or remove it")
    policy.left_out = tuple(left_out)
    if policy.fleets:
        own_paths = sorted(paths())
        [policy.environments] = environments_in(policy, [lambda git: None if git else own_paths])


@lru_cache(maxsize=16)  # a repair, a replay or a server reads one policy many times
def _load_valid_file(file: str, content: bytes) -> Located:
    document = load_located(file, content)
    validate(document, "policy")
    return document


def _included(
    root: Located, policy: Policy, paths: Callable[[], Iterable[str]], read: Callable[[str], bytes]
) -> list[Located]:
    allowed: dict[str, set[str]] = {}
    entries = root["include"].each()
    # The plain globs form one list, so a `!` glob among them excludes files from all the others.
    left_out = [entry.value for entry in entries if isinstance(entry.value, str) and entry.value.startswith("!")]
    for entry in entries:
        if entry.value in left_out:
            continue
        globs = path_globs(entry["file"].texts() if "file" in entry else [entry.value, *left_out])
        policy.includes.append(globs)
        matched = [path for path in paths() if globs.matches(path) and path != policy.file]
        for pattern in filter(is_literal, globs.wanted):
            if not any(map(path_globs([pattern]).matches, [policy.file, *matched])):
                raise entry.error(f"the included file {pattern} does not exist", "commit it, or fix the path")
        for path in matched:
            allowed[path] = allowed.get(path, set(SHARED_KEYS)) & set(entry["may"].texts() or SHARED_KEYS)
    documents = []
    for path, keys in sorted(allowed.items()):
        document = _load_valid_file(path, read(path))
        for key, at in document.items():
            if key not in ("version", "owner", *keys):
                may = ", ".join(("version", "owner", *sorted(keys)))
                raise at.error(f"this included file may not hold `{key}`", f"it may hold {may}; see {policy.file}")
        documents.append(document)
    return documents


def _period(at: Located) -> int:
    seconds = at.parsed(parse_seconds)
    if not 0 < seconds <= 31 * DAY:
        raise at.error(f"`{at.value}` is not between 1s and 31d", "write a period such as 24h")
    return seconds


class _Rules:
    def __init__(self, names: parts.Names, permit_names: parts.Names) -> None:
        self._names, self._permit_names = names, permit_names
        self._ids: dict[str, Source] = {}

    def _common(self, at: Located, document: Located) -> dict[str, Any]:
        name, source = at["id"].value, Source(at.file, at.line)
        if name in self._ids:
            raise at["id"].error(f"the id `{name}` is already used at {self._ids[name]}", "give this rule another id")
        self._ids[name] = source
        return {
            "id": name,
            "source": source,
            "why": at["why"].value and " ".join(at["why"].value.split()),
            "owner": at["owner"].value or document["owner"].value,
            "approvers": parts.authors(at["approvers"]),
            "severity": at["severity"].value or ERROR,
        }

    def _list_rule(self, at: Located, document: Located, names: parts.Names, selector: Selector) -> ListRule:
        rule = ListRule(
            **self._common(at, document),
            selector=selector,
            operations=tuple(at["operation"].texts()) or ("any",),
            fields=names.fields(at),
            variables=parts.variables(at),
            authors=parts.authors(at["author"]) or None,
            during=tuple(map(names.window, at["during"].each())),
        )
        for operation in ("scale", "restart"):
            if rule.has_target and operation in rule.operations:
                raise at["operation"].error(
                    f"`{operation}` covers a fixed set of fields, so it takes no `field` or `env`",
                    "use `change` with `field` or `env`",
                )
        return rule

    def forbid(self, at: Located, document: Located) -> ListRule:
        is_everywhere = "field" in at and not self._names.optional_selector(at)
        rule = self._list_rule(at, document, self._names, Selector() if is_everywhere else self._names.selector(at))
        if "value" in at:
            if "field" not in at or "env" in at:
                cure = "name the field with `field` alone, such as **.env[NAME].value for a variable"
                raise at["value"].error("`value` says what a `field` may not be set to", cure)
            if set(rule.operations) <= {"delete", "remove"}:
                raise at["value"].error(f"`{rule.operations[0]}` sets no value", "take out `value` or `operation`")
            rule.values = Globs(text_of(value.spelled) for value in at["value"].each())
        return rule

    def permit(self, at: Located, document: Located) -> ListRule:
        rule = self._list_rule(at, document, self._permit_names, self._permit_names.selector(at))
        rule.selector = replace(rule.selector, is_of_permit=True)
        for key in ("field", "env", "bound", "revert"):
            if key in at and set(rule.operations) <= {"create", "delete", "move"}:
                problem = f"`{key}` has no meaning for `{rule.operations[0]}`, which is about a whole document"
                raise at[key].error(problem, "put it in a `change` rule; a created resource must meet those bounds too")
        rule.bound = parts.bound(at["bound"], names=self._names) if "bound" in at else None
        rule.rate = Rate(int(at["rate"]["max"].value), _period(at["rate"]["per"])) if "rate" in at else None
        rule.revert = _period(at["revert"]) if "revert" in at else None
        return rule

    def invariant(self, at: Located, document: Located, kinds: Kinds) -> Invariant:
        keys = [key for key in kinds if key in at]
        if len(keys) != 1:
            *most, last = (f"`{key}`" for key in kinds)
            raise at.error(f"an invariant is one of {', '.join(most)} and {last}", "give exactly one of them")
        condition = kinds[keys[0]]().compile(at[keys[0]], self._names)
        environments = self._names.environments(at["environment"])
        return Invariant(**self._common(at, document), condition=condition, environments=environments)

    def verify(self, at: Located, document: Located) -> Verify:
        indicators = tuple(
            Indicator(**self._common(rule, document), query=rule["query"].value, bound=parts.bound(rule["bound"], True))
            for rule in at["indicators"].each()
        )
        alerts = tuple(at["alerts"].texts())
        soak = _DEFAULT_SOAK if alerts or indicators else 0
        if "soak" in at:
            soak = at["soak"].parsed(parse_seconds)
        return Verify(soak, alerts, indicators, Source(at.file, at.line))
