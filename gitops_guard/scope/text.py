"""Formats the result of `scope` as text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ..report.phrases import columns, printable
from ..report.text import Writer
from ..values.plurals import count
from . import phrases
from .detail import MOST_BYTES, Detail, briefer_and_briefer
from .view import InvariantFigures, InvariantView, ListRuleView, PermitView, RuleView, ScopeView

_Rule = TypeVar("_Rule", bound=ListRuleView)
_INDENT = " " * 6
_LONGEST_VALUE_LIST = 60


def fitting_detail(view: ScopeView, whom_to_ask: str, figures: Mapping[str, list[InvariantFigures]]) -> Detail:
    """Returns the most detail with which the text, including its final newline, fits in `MOST_BYTES`."""
    for detail in briefer_and_briefer():
        text = ScopeText(view, whom_to_ask, figures, detail).text(colour=False)
        if len(text.encode(errors="backslashreplace")) < MOST_BYTES:
            break
    return detail


class ScopeText:
    def __init__(
        self, view: ScopeView, whom_to_ask: str, figures: Mapping[str, list[InvariantFigures]], detail: Detail
    ) -> None:
        self._view, self._whom_to_ask, self._figures, self._detail = view, whom_to_ask, figures, detail

    def text(self, colour: bool) -> str:
        writer, view = Writer(colour), self._view
        title = writer.paint("strong", f"{phrases.title(view)}, by {view.policy} at {view.now}")
        unrendered = self._first([f"Not shown: {build}" for build in view.unrendered], "more builds that do not render")
        intro = [phrases.trust_text(view), *phrases.autoscaling(view, self._detail.names), *unrendered]
        blocks = [[title, *map(printable, intro)]]
        sections = {
            "PERMITTED": self._permits(),
            "FORBIDDEN": self._forbids(),
            "INVARIANTS": self._invariants(),
            "WINDOWS": self._windows(),
        }
        for heading, section in sections.items():
            if lines := list(section):
                blocks.append([writer.paint("strong", heading), *lines])
        closing = [phrases.ONE_AT_A_TIME, *phrases.closing(view, self._whom_to_ask)] if view.held else []
        blocks.append(list(map(printable, [*closing, *self._how_to_see_more()])))
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _how_to_see_more(self) -> Iterator[str]:
        if left_out := ", ".join(self._detail.left_out()):
            yield f"Left out to keep this short: {left_out}."
        if self._detail.is_brief:
            yield "`gitops-guard scope --full` with the same name shows everything."

    def _permits(self) -> Iterator[str]:
        view, most = self._view, self._detail.permits
        shown = view.permits[:most]
        rows = [(rule.rule, *phrases.three_columns(self._shortened(rule))) for rule in shown]
        header, *heads = self._columns([("", *phrases.HEADERS), *rows], "  ")
        if shown and self._detail.is_aligned:
            yield header
        if view.held and not view.permits:
            yield "  nothing"
        for rule, head in zip(shown, heads, strict=True):
            yield head
            yield from self._details(rule, phrases.conditions(rule))
        yield from self._only_named("also", [rule.rule for rule in view.permits[len(shown) :]])

    def _forbids(self) -> Iterator[str]:
        view = self._view
        shown = [self._shortened(rule) for rule in view.forbids] if self._detail.has_forbid_terms else []
        heads = self._columns([(rule.rule, rule.resource, phrases.operation(rule)) for rule in shown], "  ")
        for rule, head in zip(shown, heads, strict=True):
            yield head
            yield from self._details(rule, phrases.conditions(rule))
        yield from self._only_named("these rules apply", [rule.rule for rule in view.forbids[len(shown) :]])
        if view.held:
            yield printable(f"  guardrails: {phrases.names(view.guardrails, self._detail.names)}")

    def _invariants(self) -> Iterator[str]:
        heads = [f"{rule.rule}{rule.state and f' ({rule.state})'}" for rule in self._view.invariants]
        if not self._detail.has_forbid_terms and self._view.held:
            yield from self._only_named("these rules apply", heads)
            return
        shown = self._view.invariants[: self._detail.permits]
        for rule, head in zip(shown, heads, strict=False):
            yield printable(f"  {head}: {rule.says}")
            yield from self._details(rule, [*(f"= {line}" for line in self._today(rule)), *phrases.waivers(rule)])
        yield from self._only_named("also", heads[len(shown) :])

    def _today(self, rule: InvariantView) -> Iterator[str]:
        """Yields today's figures for the invariant. In a brief text, environments with the same figures share lines."""
        if not self._detail.is_brief:
            yield from rule.today
            return
        alike: dict[tuple[str, ...], list[str]] = {}
        for figures in self._figures.get(rule.rule, ()):
            lines = list(figures.faults)
            if self._detail.has_figures:
                others = f"not shown: {count(figures.terms_left_out, 'term')} of other resources"
                lines += [*figures.lines, others] if figures.terms_left_out else figures.lines
            alike.setdefault(tuple(lines), []).extend(filter(None, [figures.environment]))
        folded = [
            f"{phrases.names(environments, self._detail.names)}: {line}" if environments else line
            for same_lines, environments in alike.items()
            for line in same_lines
        ]
        yield from folded if self._detail.has_figures else self._first(folded, "more faults")

    def _windows(self) -> Iterator[str]:
        view, most = self._view, self._detail.names
        names = [phrases.window_name(window, most) for window in view.windows]
        if not self._detail.has_forbid_terms:
            yield from self._only_named("these apply", names)
            return
        rows = [
            (name, window.schedule, phrases.openness(window.open, window.until))
            for name, window in zip(names, view.windows, strict=True)
        ]
        yield from self._columns(rows, "  ")
        if rows and not self._detail.is_brief:
            yield from ("", *(f"  {line}" for line in phrases.week(view)))

    def _details(self, rule: RuleView, notes: list[str]) -> Iterator[str]:
        detail = self._detail
        yield from (_INDENT + printable(note) for note in notes)
        if isinstance(rule, PermitView | InvariantView):
            lines = phrases.value_lines(rule, detail.names)
            for line, shown in zip(lines, self._columns([line[:3] for line in lines[: detail.values]]), strict=False):
                yield shown
                yield from [f"{_INDENT}  {printable(line.sharing)}"] if line.sharing else ()
            if left_out := len(lines) - len(lines[: detail.values]):
                yield f"{_INDENT}and {left_out} more"
        if isinstance(rule, PermitView) and detail.is_brief and detail.has_selectors and not rule.values:
            yield from self._what_it_covers(rule)
        has_reason = detail.has_permit_reasons if isinstance(rule, PermitView) else detail.has_reasons
        credit = ", ".join(filter(None, (rule.owner, rule.source))) if detail.has_credits else ""
        if rule.why and has_reason:
            yield _INDENT + printable(f"why: {rule.why} ({credit})" if credit else f"why: {rule.why}")
        elif credit:
            yield _INDENT + printable(f"rule: {credit}")

    def _what_it_covers(self, rule: PermitView) -> Iterator[str]:
        """Names what the permit selects.

        Without values, a permit for a parent or a file would not show what to edit.
        """
        if rule.applies_to != [self._view.subject]:
            yield _INDENT + printable(f"covers {phrases.names(rule.applies_to, self._detail.names)}")

    def _shortened(self, rule: _Rule) -> _Rule:
        detail = self._detail
        selected = phrases.names(rule.applies_to, detail.names)
        if not detail.has_selectors and isinstance(rule, PermitView):
            # The line of each value already names its resource.
            rule = replace(rule, resource="" if rule.values else selected)
        elif not detail.has_selectors and len(selected) < len(rule.resource):
            rule = replace(rule, resource=selected)
        if not detail.has_value_lists and len(rule.value or "") > _LONGEST_VALUE_LIST:
            rule = replace(rule, value="certain values")
        return rule

    def _columns(self, rows: Sequence[Sequence[str]], indent: str = _INDENT) -> list[str]:
        if self._detail.is_aligned:
            return columns(rows, indent)
        return [indent + printable("  ".join(filter(None, row))) for row in rows]

    def _only_named(self, lead: str, names: list[str]) -> Iterator[str]:
        if names:
            yield printable(f"  {lead}: {phrases.names(names, self._detail.rules_named)}")

    def _first(self, lines: list[str], others: str) -> list[str]:
        shown = lines[: self._detail.faults]
        return shown + ([f"and {len(lines) - len(shown)} {others}"] if len(shown) < len(lines) else [])
