"""A scope in each format."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ..check.guard import CheckRequest
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.states import ListedState
from ..report import markdown_text as md
from ..report.phrases import columns, printable
from ..report.text import Writer
from ..rules.wording import whom_to_ask
from ..workspace.inventory import Inventory
from ..workspace.tree_secrets import written_secrets
from ..workspace.workspace import Workspace
from . import phrases
from .limits import Scope
from .subjects import subjects_named
from .view import InvariantView, ListRowView, PermitView, RowView, ScopeView, ScopeViewer
from .written_values import written_at

MOST_VALUES = 12
_HOW_TO_CHECK = "Run `gitops-guard check` before you propose a change."
_ONE_AT_A_TIME = "A range holds if that value alone changes."


@dataclass(slots=True)
class ScopePage:
    view: ScopeView
    whom_to_ask: str

    @classmethod
    def of(
        cls, workspace: Workspace, request: CheckRequest, subject: str | None, path: str, most: int | None = MOST_VALUES
    ) -> Self:
        """`path` is the subject as a path from the repository's root. With no subject, a row shows `most` values."""
        policy, inventory = workspace.policy, workspace.inventory
        subjects = subjects_named(subject, path, policy, inventory) if subject else None
        scope = Scope(policy, inventory, workspace.context(request), subjects)
        comparison = workspace.comparison.with_secrets(written_secrets(workspace.tree, workspace.comparer.parse_cache))
        viewer = ScopeViewer(scope, comparison, None if subject else most)
        view = viewer.view(subject)
        for value, source in written_at(workspace, viewer.rendered).items():
            value.file, value.line = source
        return cls(view, whom_to_ask(policy))

    @classmethod
    def of_rows(cls, workspace: Workspace, request: CheckRequest) -> Self:
        """The policy alone, for which no manifest is read and nothing is rendered."""
        policy, nothing = workspace.policy, ListedState([])
        comparison = Comparison(EnvironmentDiff(nothing, nothing, changes=()))
        inventory = Inventory(comparison, [], workspace.role_of, workspace.read, is_whole=False)
        view = ScopeViewer(Scope(policy, inventory, workspace.context(request), None), comparison, 0).view(None)
        view.invariants, view.windows = [replace(each, state="", today=[]) for each in view.invariants], []
        return cls(view, whom_to_ask(policy))

    def as_data(self) -> dict[str, Any]:
        return asdict(self.view)

    def as_text(self, colour: bool) -> str:
        writer, view = Writer(colour), self.view
        intro = [writer.paint("strong", f"{self._title()}, by {view.policy} at {view.now}")]
        intro += map(printable, (phrases.trust_text(view), *(f"Not shown: {each}" for each in view.unrendered)))
        blocks = [intro]
        for title, lines in self._text_sections():
            blocks += [[writer.paint("strong", title), *lines]] if lines else []
        blocks += [[_ONE_AT_A_TIME, *map(printable, self._closing())]] if view.held else []
        return "\n\n".join("\n".join(block) for block in blocks)

    def as_markdown(self) -> str:
        view = self.view
        blocks = [
            f"## {md.text(self._title())}",
            f"From {md.code(view.policy)}, as of {view.now}. {md.text(phrases.trust_text(view))} {_HOW_TO_CHECK}",
            *(md.text(f"Not shown: {each}") for each in view.unrendered),
        ]
        for title, parts in self._markdown_sections():
            blocks += [f"### {title}", *parts] if parts else []
        return "\n\n".join(blocks)

    def _title(self) -> str:
        return f"What may change{f' in {self.view.subject}' if self.view.subject else ''}"

    def _closing(self) -> list[str]:
        return [*([phrases.budget(self.view)] if self.view.budget else []), f"For anything else, {self.whom_to_ask}."]

    def _text_sections(self) -> Iterator[tuple[str, list[str]]]:
        view = self.view
        heads = columns(
            [("", *phrases.HEADERS), *((row.rule, *phrases.three_columns(row)) for row in view.permits)], "  "
        )
        lines = heads[:1] if view.permits else ["  nothing"] if view.held else []
        for row, head in zip(view.permits, heads[1:], strict=True):
            lines += [head, *_details(row, phrases.conditions(row))]
        yield "PERMITTED", lines
        lines = []
        heads = columns([(row.rule, row.resource, phrases.operation(row)) for row in view.forbids], "  ")
        for forbid, head in zip(view.forbids, heads, strict=True):
            lines += [head, *_details(forbid, phrases.conditions(forbid))]
        yield "FORBIDDEN", lines + ([printable(f"  guardrails: {', '.join(view.guardrails)}")] if view.held else [])
        lines = []
        for each in view.invariants:
            lines.append(printable(f"  {each.rule}{each.state and f' ({each.state})'}: {each.says}"))
            lines += _details(each, [*(f"= {line}" for line in each.today), *phrases.waivers(each)])
        yield "INVARIANTS", lines
        states = [
            (phrases.window_name(one), one.schedule, phrases.openness(one.open, one.until)) for one in view.windows
        ]
        yield "WINDOWS", [*columns(states, "  "), "", *(f"  {line}" for line in phrases.week(view))] if states else []

    def _markdown_sections(self) -> Iterator[tuple[str, list[str]]]:
        view = self.view
        rows = [_markdown_row(row, *phrases.three_columns(row)) for row in view.permits]
        nothing = ["Nothing."] if view.held else []
        yield "Permitted", _table(("Row", *phrases.HEADERS, "Why", "Owner"), rows) or nothing
        valued: list[PermitView | InvariantView] = [*view.permits, *view.invariants]
        rows = [
            (md.code(row.rule), md.text(subject), md.text(text), md.code(where))
            for row in valued
            for subject, text, where in phrases.value_lines(row)
        ]
        yield (
            "Today's values",
            _table(("Row", "Resource", "Value and room", "Written at"), rows) + ([_ONE_AT_A_TIME] if rows else []),
        )
        rows = [_markdown_row(row, row.resource, phrases.operation(row)) for row in view.forbids]
        guardrails = [f"Leave the guardrails alone: {', '.join(map(md.code, view.guardrails))}."] if view.held else []
        yield "Forbidden", _table(("Row", "Resource", "Operation", "Conditions", "Why", "Owner"), rows) + guardrails
        rows = [
            (md.code(row.rule), _cell(row.says, *phrases.waivers(row)), row.state, *_credit(row))
            for row in view.invariants
        ]
        yield "Invariants", _table(("Row", "What must hold", "Today", "Why", "Owner"), rows)
        rows = [
            (md.code(phrases.window_name(one)), md.code(one.schedule), phrases.openness(one.open, one.until))
            for one in view.windows
        ]
        yield "Windows", _table(("Window", "When", "Now"), rows) + ([md.block(phrases.week(view))] if rows else [])
        yield "Whom to ask", [md.text(" ".join(self._closing()))] if view.held else []


def _details(row: RowView, notes: list[str]) -> list[str]:
    indent = " " * 6
    values = columns(phrases.value_lines(row), indent) if isinstance(row, PermitView | InvariantView) else []
    credit = ", ".join(filter(None, (row.owner, row.source)))
    why = f"why: {row.why} ({credit})" if row.why else f"row: {credit}"
    return [*(indent + printable(note) for note in notes), *values, indent + printable(why)]


def _markdown_row(row: ListRowView, resource: str, operation: str, *bound: str) -> tuple[str, ...]:
    return *map(md.code, (row.rule, resource, operation)), _cell(*bound, *phrases.conditions(row)), *_credit(row)


def _cell(*lines: str) -> str:
    return "<br>".join(map(md.text, lines))


def _credit(row: RowView) -> tuple[str, str]:
    return md.text(row.why or ""), md.code(row.owner or "")


def _table(headers: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    return [md.table(headers, rows)] if rows else []
