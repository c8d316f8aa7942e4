"""A scope as text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ..report.phrases import columns, printable
from ..report.text import Writer
from ..values.plurals import count
from . import phrases
from .detail import MOST_BYTES, Detail, briefer_and_briefer
from .view import Figures, InvariantView, ListRuleView, PermitView, RuleView, ScopeView

_Rule = TypeVar("_Rule", bound=ListRuleView)
_INDENT = " " * 6
_LONGEST_VALUE_LIST = 60


def fitting_detail(view: ScopeView, whom_to_ask: str, figures: Mapping[str, list[Figures]]) -> Detail:
    """The most detail with which the text and its last line end stay within the limit."""
    for detail in briefer_and_briefer():
        text = ScopeText(view, whom_to_ask, figures, detail).text(colour=False)
        if len(text.encode(errors="backslashreplace")) < MOST_BYTES:
            break
    return detail


class ScopeText:
    def __init__(self, view: ScopeView, whom_to_ask: str, figures: Mapping[str, list[Figures]], detail: Detail) -> None:
        self._view, self._whom_to_ask, self._figures, self._detail = view, whom_to_ask, figures, detail

    def text(self, colour: bool) -> str:
        writer, view = Writer(colour), self._view
        title = writer.paint("strong", f"{phrases.title(view)}, by {view.policy} at {view.now}")
        unrendered = self._first([f"Not shown: {each}" for each in view.unrendered], "more builds that do not render")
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
        rows = [(row.rule, *phrases.three_columns(self._shortened(row))) for row in shown]
        header, *heads = self._columns([("", *phrases.HEADERS), *rows], "  ")
        if shown and self._detail.is_aligned:
            yield header
        if view.held and not view.permits:
            yield "  nothing"
        for row, head in zip(shown, heads, strict=True):
            yield head
            yield from self._details(row, phrases.conditions(row))
        yield from self._only_named("also", [row.rule for row in view.permits[len(shown) :]])

    def _forbids(self) -> Iterator[str]:
        view = self._view
        shown = [self._shortened(row) for row in view.forbids] if self._detail.has_forbid_terms else []
        heads = self._columns([(row.rule, row.resource, phrases.operation(row)) for row in shown], "  ")
        for row, head in zip(shown, heads, strict=True):
            yield head
            yield from self._details(row, phrases.conditions(row))
        yield from self._only_named("these rules apply", [row.rule for row in view.forbids[len(shown) :]])
        if view.held:
            yield printable(f"  guardrails: {phrases.names(view.guardrails, self._detail.names)}")

    def _invariants(self) -> Iterator[str]:
        heads = [f"{row.rule}{row.state and f' ({row.state})'}" for row in self._view.invariants]
        if not self._detail.has_forbid_terms and self._view.held:
            yield from self._only_named("these rules apply", heads)
            return
        shown = self._view.invariants[: self._detail.permits]
        for row, head in zip(shown, heads, strict=False):
            yield printable(f"  {head}: {row.says}")
            yield from self._details(row, [*(f"= {line}" for line in self._today(row)), *phrases.waivers(row)])
        yield from self._only_named("also", heads[len(shown) :])

    def _today(self, row: InvariantView) -> Iterator[str]:
        """Environments with the same figures are folded."""
        if not self._detail.is_brief:
            yield from row.today
            return
        alike: dict[tuple[str, ...], list[str]] = {}
        for figures in self._figures.get(row.rule, ()):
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

    def _details(self, row: RuleView, notes: list[str]) -> Iterator[str]:
        detail = self._detail
        yield from (_INDENT + printable(note) for note in notes)
        if isinstance(row, PermitView | InvariantView):
            lines = phrases.value_lines(row, detail.names)
            for line, shown in zip(lines, self._columns([each[:3] for each in lines[: detail.values]]), strict=False):
                yield shown
                yield from [f"{_INDENT}  {printable(line.sharing)}"] if line.sharing else ()
            if left_out := len(lines) - len(lines[: detail.values]):
                yield f"{_INDENT}and {left_out} more"
        if isinstance(row, PermitView) and detail.is_brief and detail.has_selectors and not row.values:
            yield from self._what_it_covers(row)
        has_reason = detail.has_permit_reasons if isinstance(row, PermitView) else detail.has_reasons
        credit = ", ".join(filter(None, (row.owner, row.source))) if detail.has_credits else ""
        if row.why and has_reason:
            yield _INDENT + printable(f"why: {row.why} ({credit})" if credit else f"why: {row.why}")
        elif credit:
            yield _INDENT + printable(f"rule: {credit}")

    def _what_it_covers(self, row: PermitView) -> Iterator[str]:
        """With no value to show, a permit for a parent or a file would not say what to edit."""
        if row.applies_to != [self._view.subject]:
            yield _INDENT + printable(f"covers {phrases.names(row.applies_to, self._detail.names)}")

    def _shortened(self, row: _Rule) -> _Rule:
        detail = self._detail
        selected = phrases.names(row.applies_to, detail.names)
        if not detail.has_selectors and isinstance(row, PermitView):
            # The line of each value says whose it is.
            row = replace(row, resource="" if row.values else selected)
        elif not detail.has_selectors and len(selected) < len(row.resource):
            row = replace(row, resource=selected)
        if not detail.has_value_lists and len(row.value or "") > _LONGEST_VALUE_LIST:
            row = replace(row, value="certain values")
        return row

    def _columns(self, rows: Sequence[Sequence[str]], indent: str = _INDENT) -> list[str]:
        if self._detail.is_aligned:
            return columns(rows, indent)
        return [indent + printable("  ".join(filter(None, row))) for row in rows]

    def _only_named(self, lead: str, names: list[str]) -> Iterator[str]:
        if names:
            yield printable(f"  {lead}: {phrases.names(names, self._detail.rows_named)}")

    def _first(self, lines: list[str], others: str) -> list[str]:
        shown = lines[: self._detail.faults]
        return shown + ([f"and {len(lines) - len(shown)} {others}"] if len(shown) < len(lines) else [])
