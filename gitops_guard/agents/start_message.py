"""Writes the message that an agent gets when it starts: a summary of the policy, with one line for each rule."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..report.phrases import printable
from ..scope import phrases
from ..scope.page import ScopePage
from ..scope.view import InvariantView, ListRuleView, PermitView, ScopeView
from ..values.plurals import count
from ..workspace.workspace import Workspace
from .session import Session

# Up to this many files, today's values take no longer to work out than a check does.
_MOST_FILES_WITH_VALUES = 100
_MOST_VALUES_A_RULE = 4
_HEADINGS = {"permit": "Permitted:", "invariant": "Must hold:", "forbid": "Forbidden, whatever is permitted:"}
# The most characters in one part of a line, such as a rule's list of files. Each is tried until the message fits.
_WIDTHS = (3000, 400, 250, 160, 100, 70)
_SHORTENED = "…"


class _Rule(NamedTuple):
    noun: str  # a key of `_HEADINGS`
    name: str
    parts: list[str]
    values: list[str]


def start_message(session: Session, most_bytes: int) -> str:
    """Returns the message.

    To fit `most_bytes`, it first drops today's values, then shortens lists, then drops rules.
    """
    page = _page(session)
    rules = _rules_in_turn(page.view)

    def message(shown: list[_Rule], width: int) -> str:
        lines = [*_opening(page, session), *_rule_lines(shown, width), *_closing(page, session, rules[len(shown) :])]
        return "\n".join(map(printable, lines))

    def fits(text: str) -> bool:
        return len(text.encode()) <= most_bytes

    if fits(with_values := message(rules, _WIDTHS[0])):
        return with_values
    bare_rules = [rule._replace(values=[]) for rule in rules]
    for width in _WIDTHS:
        if fits(with_every_rule := message(bare_rules, width)):
            return with_every_rule
    kept = 0
    while fits(message(bare_rules[: kept + 1], _WIDTHS[-1])):
        kept += 1
    return message(bare_rules[:kept], _WIDTHS[-1])


def _page(session: Session) -> ScopePage:
    with session.guard() as guard:
        workspace = Workspace(guard)
        renders = any(environment.builds for environment in workspace.policy.environments.values())
        if renders or len(workspace.tree.entries) > _MOST_FILES_WITH_VALUES:
            return ScopePage.of_rules(workspace, session.request())
        return ScopePage.of(workspace, session.request(), None, "", _MOST_VALUES_A_RULE)


def _opening(page: ScopePage, session: Session) -> list[str]:
    return [
        f"gitops-guard checks every change to this repository against {page.view.policy}, "
        "and refuses what that does not permit. "
        f"Before you edit, run `{session.command('scope')} Kind/name`: "
        "it shows how far that resource's values may move, and where they are written."
    ]


def _closing(page: ScopePage, session: Session, left_out: list[_Rule]) -> list[str]:
    lines = [phrases.budget(page.view)] if page.view.budget else []
    lines.append(f"Leave the policy, the hooks and CI's files alone. For anything else, {page.whom_to_ask}.")
    numbers = {noun: sum(rule.noun == noun for rule in left_out) for noun in _HEADINGS}
    if missing := ", ".join(count(number, noun) for noun, number in numbers.items() if number):
        lines.append(f"Left out here: {missing}.")
    return [*lines, f"`{session.command('scope')}` shows every rule in full."]


def _rules_in_turn(view: ScopeView) -> list[_Rule]:
    """Returns a permit, an invariant, a forbid, and so on in turn, so that many rules of one kind cannot hide the
    others.
    """
    kinds = (map(_permit, view.permits), map(_invariant, view.invariants), map(_forbid, view.forbids))
    return [rule for turn in zip_longest(*kinds) for rule in turn if rule]


def _permit(permit: PermitView) -> _Rule:
    resource, operation, bound = phrases.three_columns(permit, "no bound")
    parts = [resource, operation, bound, *phrases.conditions(permit)]
    values = ["  ".join(filter(None, cells)) for cells in phrases.value_lines(permit)]
    return _Rule("permit", permit.rule, parts, values)


def _invariant(invariant: InvariantView) -> _Rule:
    state = ["broken today"] if invariant.state == "broken" else []
    return _Rule("invariant", invariant.rule, [invariant.says, *state, *phrases.waivers(invariant)], [])


def _forbid(forbid: ListRuleView) -> _Rule:
    return _Rule("forbid", forbid.rule, [forbid.resource, phrases.operation(forbid), *phrases.conditions(forbid)], [])


def _rule_lines(rules: Sequence[_Rule], width: int) -> list[str]:
    lines = []
    for noun, heading in _HEADINGS.items():
        own_rules = [rule for rule in rules if rule.noun == noun]
        lines += [heading] if own_rules else []
        for rule in own_rules:
            # An invariant is one sentence, where the other rules have several parts.
            most = 2 * width if noun == "invariant" else width
            lines.append(f"- {rule.name}: {' | '.join(_shortened(part, most) for part in rule.parts if part)}")
            lines += [f"    {value}" for value in rule.values]
    return lines


def _shortened(part: str, width: int) -> str:
    """Shortens a text between two words if it can, because half of a number or a name would read as a different one."""
    if len(part) <= width:
        return part
    whole_words = part[: width + 1].rpartition(" ")[0]
    return f"{whole_words} {_SHORTENED}" if whole_words else part[:width] + _SHORTENED
