"""The result of `scope`, as JSON, text and Markdown."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from ..check.guard import CheckRequest
from ..model.comparisons import Comparison, EnvironmentDiff
from ..model.states import ListedState
from ..report import markdown_text as md
from ..rules.wording import whom_to_ask
from ..workspace.inventory import Inventory
from ..workspace.tree_secrets import written_secrets
from ..workspace.workspace import Workspace
from . import phrases
from .builds import Builds
from .detail import Detail
from .limits import Scope
from .lines import add_lines
from .subjects import Asked, subjects_named
from .text import ScopeText, fitting_detail
from .view import InvariantFigures, InvariantView, ListRuleView, PermitView, RuleView, ScopeView
from .viewer import ScopeViewer

MOST_VALUES = 12
_HOW_TO_CHECK = "Run `gitops-guard check` before you propose a change."


@dataclass(slots=True)
class ScopePage:
    view: ScopeView
    whom_to_ask: str
    figures: dict[str, list[InvariantFigures]] = field(default_factory=dict)
    is_brief: bool = False  # if True, the text must fit in `MOST_BYTES`

    @classmethod
    def of(
        cls, workspace: Workspace, request: CheckRequest, subject: str | None, path: str, most: int | None = MOST_VALUES
    ) -> Self:
        """Builds the page for a subject, or for the whole repository if `subject` is None.

        `path` is the subject as a path from the repository's root. With no subject, a rule shows at most `most` values.
        """
        policy, inventory = workspace.policy, workspace.inventory
        builds = Builds(workspace)
        asked = subjects_named(subject, path, builds) if subject else Asked([])
        scope = Scope(policy, inventory, workspace.context(request), asked.subjects if subject else None)
        comparison = workspace.comparison.with_secrets(written_secrets(workspace.tree, workspace.comparer.parse_cache))
        viewer = ScopeViewer(scope, comparison, None if subject else most)
        view = viewer.view(subject)
        add_lines(view, viewer.places, builds, asked.subjects if asked.is_one_resource else [])
        return cls(view, whom_to_ask(policy), viewer.figures, asked.is_one_resource)

    @classmethod
    def of_rules(cls, workspace: Workspace, request: CheckRequest) -> Self:
        """Builds a page of the rules alone, without reading any manifest or rendering anything."""
        policy, nothing = workspace.policy, ListedState([])
        comparison = Comparison(EnvironmentDiff(nothing, nothing, changes=()))
        inventory = Inventory(comparison, [], workspace.role_of, workspace.read, is_whole=False)
        view = ScopeViewer(Scope(policy, inventory, workspace.context(request), None), comparison, 0).view(None)
        view.invariants, view.windows = [replace(invariant, state="", today=[]) for invariant in view.invariants], []
        return cls(view, whom_to_ask(policy))

    def as_data(self) -> dict[str, Any]:
        return asdict(self.view)

    def as_text(self, colour: bool) -> str:
        detail = fitting_detail(self.view, self.whom_to_ask, self.figures) if self.is_brief else Detail()
        return ScopeText(self.view, self.whom_to_ask, self.figures, detail).text(colour)

    def as_markdown(self) -> str:
        view = self.view
        blocks = [
            f"## {md.text(phrases.title(view))}",
            f"From {md.code(view.policy)}, as of {view.now}. {md.text(phrases.trust_text(view))} {_HOW_TO_CHECK}",
            *map(md.text, phrases.autoscaling(view)),
            *(md.text(f"Not shown: {build}") for build in view.unrendered),
        ]
        for title, parts in self._markdown_sections():
            blocks += [f"### {title}", *parts] if parts else []
        return "\n\n".join(blocks)

    def _markdown_sections(self) -> Iterator[tuple[str, list[str]]]:
        view = self.view
        rows = [_markdown_row(rule, *phrases.three_columns(rule)) for rule in view.permits]
        nothing = ["Nothing."] if view.held else []
        yield "Permitted", _table(("Rule", *phrases.HEADERS, "Why", "Owner"), rows) or nothing
        valued: list[PermitView | InvariantView] = [*view.permits, *view.invariants]
        rows = [
            (md.code(rule.rule), md.text(subject), _cell(*filter(None, (state, sharing))), md.code(where))
            for rule in valued
            for subject, state, where, sharing in phrases.value_lines(rule)
        ]
        yield (
            "Today's values",
            _table(("Rule", "Resource", "Value and room", "Written at"), rows)
            + ([phrases.ONE_AT_A_TIME] if rows else []),
        )
        rows = [_markdown_row(rule, rule.resource, phrases.operation(rule)) for rule in view.forbids]
        guardrails = [f"Leave the guardrails alone: {', '.join(map(md.code, view.guardrails))}."] if view.held else []
        yield "Forbidden", _table(("Rule", "Resource", "Operation", "Conditions", "Why", "Owner"), rows) + guardrails
        rows = [
            (md.code(rule.rule), _cell(rule.says, *phrases.waivers(rule)), rule.state, *_credit(rule))
            for rule in view.invariants
        ]
        yield "Invariants", _table(("Rule", "What must hold", "Today", "Why", "Owner"), rows)
        rows = [
            (md.code(phrases.window_name(one)), md.code(one.schedule), phrases.openness(one.open, one.until))
            for one in view.windows
        ]
        yield "Windows", _table(("Window", "When", "Now"), rows) + ([md.block(phrases.week(view))] if rows else [])
        yield "Whom to ask", [md.text(" ".join(phrases.closing(view, self.whom_to_ask)))] if view.held else []


def _markdown_row(rule: ListRuleView, resource: str, operation: str, *bound: str) -> tuple[str, ...]:
    return *map(md.code, (rule.rule, resource, operation)), _cell(*bound, *phrases.conditions(rule)), *_credit(rule)


def _cell(*lines: str) -> str:
    return "<br>".join(map(md.text, lines))


def _credit(rule: RuleView) -> tuple[str, str]:
    return md.text(rule.why or ""), md.code(rule.owner or "")


def _table(headers: tuple[str, ...], rows: list[tuple[str, ...]]) -> list[str]:
    return [md.table(headers, rows)] if rows else []
