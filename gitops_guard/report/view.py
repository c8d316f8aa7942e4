"""Builds the Report that every format reads. It has file names and lines, masked values, and no parsed documents."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..model.changes import Change
from ..model.comparisons import Comparison, OtherCommit
from ..model.documents import Place
from ..model.findings import ERROR, WARNING, Finding, FindingKind, Note
from ..model.judgements import Advice, Judgement, Repair, ValueEdit
from ..model.secrets import Secrets
from ..read.spans import Span, in_edited_line, line_at, locate, sole_edited_line, text_of_file
from ..rules.trust import AuthorTrust
from ..rules.wording import HIDDEN, action, shown, written_name
from ..values.data import ABSENT, value_at
from ..values.fields import path_text, short_text
from .masking import Mask

_SECRET_LINE = re.compile(r"""kind["']?\s*:\s*["']?Secret|stringData|secretGenerator""")
_SECRET_FILE = re.compile(r"secret|passw|stringdata", re.IGNORECASE)
_KIND = re.compile(r"""\bkind["']?\s*:""")
_VALUES = re.compile(r"""\b(values|valuesObject|valuesInline|values\.yaml|parameters|substitute)["']?\s*:""")
_VERSION_LABELS = ("helm.sh/chart", "app.kubernetes.io/version", "chart", "version")
_WIDEST = 160
_QUOTE_THE_CLUSTER = (FindingKind.NOT_APPLIED, FindingKind.NOT_READY, FindingKind.ALERT)


class Snippet(NamedTuple):
    text: str
    column: int
    end: int
    label: str = ""


@dataclass(slots=True)
class ChangeView:
    operation: str
    resource: str | None
    namespace: str | None
    environment: str | None
    field: str | None
    old: Any  # ABSENT on a side that lacks the value
    new: Any
    file: str | None
    line: int | None
    rule: str | None
    action: str  # the change in words
    step: str  # `4 → 5`, or empty
    chain: tuple[str, ...] = ()  # the Flux or Argo CD objects that its resource is made from
    is_version_label: bool = False  # a new chart version changes these labels on every resource that it renders
    is_effect: bool = False  # caused by a change to the resource's parent
    name: str = ""  # the field, as a sentence names it
    old_text: str = ""  # the first half of `step`
    loss: str = ""  # why the cluster deletes a resource that the repository still has


@dataclass(slots=True)
class FindingView:
    kind: str
    severity: str
    rule: str | None
    resource: str | None
    namespace: str | None
    environment: str | None
    field: str | None
    file: str | None
    line: int | None
    message: str  # a renderer's message may have several lines
    why: str | None
    owner: str | None
    help: str  # the cure, without `suggested_rule`
    detail: dict[str, Any]
    rule_source: str | None = None
    notes: tuple[str, ...] = ()
    snippet: Snippet | None = None
    change: ChangeView | None = None
    group_help: str = ""  # replaces `help` when several such findings are shown as a group
    suggested_rule: str = ""
    render_problem: str = ""
    chain: str = ""
    action: str | None = None
    shared_rule: str = ""  # one permit that covers this edit and the same edit to other resources
    other_refusals: tuple[tuple[str, str], ...] = ()
    blind_spot: tuple[str, str] | None = None  # its parent's `Kind/name` and namespace

    @property
    def remedy(self) -> str:
        return f"{self.help} {self.suggested_rule}".rstrip()


class EditView(NamedTuple):
    file: str
    line: int
    field: str
    value: Any
    name: str  # the field, as a sentence names it
    step: str  # `12 → 8`


class RepairView(NamedTuple):
    passes: bool
    edits: tuple[EditView, ...]


@dataclass(frozen=True, slots=True)
class StageView:
    """One stage of `verify`."""

    name: str
    outcome: str
    lines: tuple[str, ...] = ()
    detail: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Report:
    held: bool
    base: str | None
    head: str | None
    author: str | None = None
    reason: str = ""  # why the author is restricted, or is not
    changes: list[ChangeView] = field(default_factory=list)
    findings: list[FindingView] = field(default_factory=list)
    stages: list[StageView] = field(default_factory=list)
    undo: str | None = None  # the command that reverts a change that failed `verify`
    is_author_reason: bool = False  # `reason` has no subject of its own, as in "is a bot"
    mask: Mask | None = None  # masks other text that is printed with the report
    repair: RepairView | None = None
    other_commits: Sequence[OtherCommit] = ()
    manual_url: str = ""  # the address of docs/findings.md, which only the Action knows

    @property
    def errors(self) -> list[FindingView]:
        return [finding for finding in self.findings if finding.severity == ERROR]

    @property
    def verdict(self) -> str:
        return "fail" if self.errors else "pass"


def build_report(
    judgement: Judgement,
    comparison: Comparison,
    trust: AuthorTrust,
    base: str | None,
    head: str | None,
    advice: Mapping[Finding, Advice] | None = None,
    repair: Repair | None = None,
) -> Report:
    viewer = Viewer(comparison)
    changes = {change: viewer.change(change, judgement.allowed.get(change)) for change in judgement.changes}
    findings = [
        viewer.finding(
            finding,
            changes.get(finding.change) if finding.change else None,
            advice.get(finding) if advice else None,
            judgement.waivers.get(finding, ""),
        )
        for finding in judgement.findings
    ]
    findings.sort(key=lambda finding: (finding.severity != ERROR, finding.file or "", finding.line or 0))
    report = Report(trust.is_restricted, base, head, trust.author, trust.reason, list(changes.values()), findings)
    report.is_author_reason, report.mask = trust.is_author_reason, viewer.mask
    report.other_commits = comparison.other_commits
    if repair:
        report.repair = RepairView(repair.passes, tuple(map(viewer.edit, repair.edits)))
    return report


class Viewer:
    def __init__(self, comparison: Comparison) -> None:
        sources = [doc for change in comparison.changes if change.source for doc in change.source.docs]
        self.mask = Mask(comparison.with_secrets(Secrets(holders=sources)).secrets_to_mask())
        causes = (cause for diff in comparison.diffs for cause in diff.causes if not cause.is_written)
        self._effects = {effect for cause in causes for effect in cause.effects if effect not in cause.changes}
        self._spans: dict[Place, Span | None] = {}

    def change(self, change: Change, rule: str | None = None) -> ChangeView:
        doc, old, new = change.doc, change.old, change.new
        if change.operation != "move":
            is_secret = self._is_secret(change)
            old, new = (self._value(change, value, is_secret) for value in (old, new))
        texts = [
            "(none)" if value is ABSENT else HIDDEN if value == HIDDEN else shown(Place(doc), value)
            for value in (old, new)
        ]
        short_field = self.mask.field(short_text(change.path))
        has_step = change.operation == "change" and bool(change.path)
        return ChangeView(
            change.operation,
            doc.resource,
            doc.namespace or None,
            change.environment,
            self.mask.field(path_text(change.path)) or None,
            old,
            new,
            change.written.doc.file,
            self._line_of(change),
            rule,
            self.mask.message(action(change, short_field)),
            " → ".join(texts) if has_step else "",
            change.chain,
            bool(change.chain) and change.path[-3:-1] == ("metadata", "labels") and change.path[-1] in _VERSION_LABELS,
            change in self._effects,
            short_field,
            texts[0] if has_step else "",
            self.mask.message(change.loss.reason) if change.loss else "",
        )

    def _value(self, change: Change, value: Any, is_secret: bool) -> Any:
        if value is ABSENT:
            return value
        if is_secret:
            return HIDDEN
        return value if self.mask.is_name(change.doc, change.path, value) else self.mask.value(value)

    def edit(self, edit: ValueEdit) -> EditView:
        mask, path = self.mask, edit.place.path
        step = " → ".join(mask.text(shown(edit.place, each)) for each in (edit.proposed, edit.value))
        field, name = mask.field(path_text(path)), mask.field(written_name(edit.place))
        return EditView(edit.text.file, edit.text.line, field, mask.value(edit.value), name, step)

    def finding(
        self, finding: Finding, change: ChangeView | None = None, advice: Advice | None = None, waiver: str = ""
    ) -> FindingView:
        """Returns the view of a finding. A `waiver` is the reason why an error counts only as a warning."""
        advice = advice or Advice(finding.remedy, finding.group_remedy)
        if advice.blamed:
            blamed, at = advice.blamed
            finding = replace(finding, change=blamed, place=at if blamed.operation == "create" else None)
            change = None
        subject = finding.place or (
            Place(finding.change.doc, finding.block or finding.change.path) if finding.change else None
        )
        own = None if finding.place and finding.place.doc.is_written else finding.change
        if own and own.value_sources and finding.place:
            own = replace(own, source=own.source_at(finding.place.path))
        place = _written_place(own) if own else finding.place
        span = self._span_of(own) if own else self._span(place)
        file = own.written.doc.file if own else place and place.doc.file
        scrub = self._scrubber(finding)
        offered = {"row": scrub(advice.suggested_rule)} if advice.suggested_rule else {}
        excuse = finding.excuse or waiver
        notes = [*finding.notes, *([(f"only a warning: {excuse}",)] if excuse else []), *advice.notes]
        view = FindingView(
            finding.kind.value,
            WARNING if waiver else finding.severity,
            finding.rule,
            subject.doc.resource if subject else None,
            (subject.doc.namespace or None) if subject else None,
            finding.environment,
            (self.mask.field(path_text(subject.path)) or None) if subject else None,
            file,
            span.line if span else None,
            scrub(finding.message),
            finding.why,
            finding.owner,
            scrub(advice.remedy),
            self._detail(dict(finding.detail)) | offered,
            str(finding.rule_source) if finding.rule_source else None,
            tuple(scrub(self.note(note)) for note in notes),
            change=change or (self.change(finding.change) if finding.change else None),
            group_help=scrub(advice.group_remedy),
            suggested_rule=scrub(advice.suggested_rule),
            render_problem=scrub(finding.render_problem),
            action=advice.action.value if advice.action else None,
            other_refusals=tuple((kind.value, rule) for kind, rule in finding.other_refusals),
            shared_rule=advice.shared_rule and scrub(advice.shared_rule),
            blind_spot=(finding.blind_spot.label, finding.blind_spot.namespace) if finding.blind_spot else None,
        )
        if finding.change and finding.change.chain:
            view.chain = " → ".join((*finding.change.chain, finding.change.doc.label))
            view.notes = (f"made by {view.chain}", *view.notes)
        if place and span:
            view.snippet = self._snippet(finding, place, span, view)
        elif not file and (source := finding.source or finding.rule_source):
            view.file, view.line = source
            text = text_of_file(content := finding.content[: 1 << 22])
            if source.line and text and source.file not in self.mask.files and _may_quote(finding, text):
                view.snippet = self._line(content, Span(source.line))
        return view

    def note(self, note: Note) -> str:
        return "".join(part if isinstance(part, str) else self._whereabouts(part, note) for part in note)

    def _whereabouts(self, place: Place, note: Note) -> str:
        span = self._span(place)
        where = f"{place.doc.file}:{span.line}" if span else place.doc.file
        is_named = any(isinstance(part, str) and place.doc.label in part for part in note)
        parts = [part for part in (None if is_named else place.doc.resource, where) if part]
        return f" ({', '.join(parts)})" if parts else ""

    def _detail(self, value: Any, key: str = "") -> Any:
        """Masks the values in a finding's `detail`. The keys are our own words, and need no masking."""
        if isinstance(value, dict):
            return {key: self._detail(child, key) for key, child in value.items()}
        if isinstance(value, list):
            return [self._detail(child, key) for child in value]
        return value if key in ("resource", "namespace") else self.mask.value(value)

    def _scrubber(self, finding: Finding) -> Callable[[str], str]:
        if finding.kind is FindingKind.UNREADABLE:
            return self.mask.fault
        if finding.kind in _QUOTE_THE_CLUSTER:
            return self.mask.foreign
        docs = [*(finding.change.docs if finding.change else ()), *([finding.place.doc] if finding.place else ())]
        if not any(doc.file in self.mask.files for doc in docs):
            return self.mask.message
        # The rules cannot know that a whole file is secret, and they put every text value in quotes.
        return lambda text: self.mask.fault(re.sub(r'"(?:[^"\\]|\\.)*"', HIDDEN, text))

    def _is_secret(self, change: Change) -> bool:
        return any(
            self.mask.hides(doc, change.path, value) for doc in change.docs for value in (change.old, change.new)
        )

    def _line_of(self, change: Change) -> int | None:
        edit = change.written
        is_altered = edit.before and edit.after and edit.old is not ABSENT
        if line := is_altered and sole_edited_line(edit.docs[0], edit.doc, edit.new):
            return line
        span = self._span_of(change)
        return span.line if span else None

    def _span_of(self, change: Change) -> Span | None:
        edit, span = change.written, self._span(_written_place(change))
        return span and in_edited_line(span, edit.old, edit.new, change.new)

    def _span(self, place: Place | None) -> Span | None:
        if not place or place.gone:
            return None
        if place not in self._spans:
            self._spans[place] = locate(place.doc, place.path)
        return self._spans[place]

    def _snippet(self, finding: Finding, place: Place, span: Span, view: FindingView) -> Snippet | None:
        change = finding.change
        if place.doc.kind == "Secret" or self.mask.hides(place.doc, place.path, value_at(place.doc.body, place.path)):
            return None
        if change and (change.doc.kind == "Secret" or self._is_secret(change)):
            return None
        label = ""
        if change and view.change and change.operation == "change" and not finding.place:
            label = _label(change, view.change, self.mask)
        if finding.block and change and not change.source:
            label = f"had {self.mask.field(path_text(finding.block[-1:]))}, with {len(finding.related) + 1} values"
        return self._line(place.doc.content, span, label)

    def _line(self, content: bytes, span: Span, label: str = "") -> Snippet | None:
        if _SECRET_LINE.search(line := line_at(content, span.line).rstrip()) or not line:
            return None
        masked = self.mask.foreign(line)
        column = span.column or len(line) - len(line.lstrip())
        end = span.end or len(line)
        if masked != line:
            column, end = (column if masked[:column] == line[:column] else 0), len(masked)
        start = max(0, column - _WIDEST // 4) if len(masked) > _WIDEST else 0
        cut = masked[start : start + _WIDEST]
        return Snippet(cut, column - start, max(column - start + 1, min(end - start, len(cut))), label)


def _may_quote(finding: Finding, text: str) -> bool:
    """Whether a line of this file may be shown.

    In a file that does not parse, no value can be masked by its place. A chart's values may become a Secret.
    """
    is_unparsed = finding.kind is FindingKind.UNREADABLE and not finding.render_problem
    return not _SECRET_FILE.search(text) and (not is_unparsed or bool(_KIND.search(text) and not _VALUES.search(text)))


def _written_place(change: Change) -> Place:
    return change.written.place


def _label(change: Change, view: ChangeView, mask: Mask) -> str:
    if source := change.source:
        is_copied = source.new == change.new and change.new is not ABSENT
        if source.path and source.new is ABSENT:
            removed = mask.field(path_text(source.path[source.kept or 0 :]))
            return f"without {removed or 'the value'}, renders as {view.step}"
        if not is_copied or (change.old is ABSENT and source.old is not ABSENT):
            return f"renders as {view.step}"
    if change.new is ABSENT:
        return f"had {path_text(change.path[change.kept or 0 :]) or 'the value'}: {view.old_text}"
    return "is new" if change.old is ABSENT else f"was {view.old_text}"
