"""Adds three facts to each value in a view: its file and line, who else reads that line, and where to override it."""

from collections.abc import Mapping

from ..model.documents import Place
from ..report.masking import without_url_passwords
from ..values.data import Path
from ..values.fields import path_text
from ..workspace.inventory import Match
from .builds import Builds
from .governors import PageDocument
from .overrides import Override
from .readers import runs_pods
from .sharing import PageValue, SharingSearch, source_of
from .view import OwnPlaceView, ReaderView, ScopeView, ValueView
from .written_values import written_at, written_in

_Places = Mapping[ValueView, tuple[Match, Path]]


def add_lines(view: ScopeView, places: _Places, builds: Builds, subjects: list[PageDocument]) -> None:
    """Fills in the view. The readers of a line are worked out only for the values of `subjects`."""
    written = written_at(builds, {value: place for value, place in places.items() if not value.file})
    for value, (source, _) in written.items():
        value.file, value.line = source
    subject_of = {subject.match: subject for subject in subjects}
    asked = {}
    for value, (match, path) in places.items():
        if match in subject_of and value.file and path:
            asked[value] = PageValue(subject_of[match], path, written.get(value) or written_in(Place(match.doc, path)))
    results = SharingSearch(builds, subjects, asked).results()
    for value, sharing in results.items():
        workloads_first = sorted(sharing.others, key=lambda reader: not runs_pods(reader.doc))
        value.shared_with = list(map(_reader, workloads_first))
        value.own_place = _own_place(sharing.override) if sharing.override else None
        value.decided_by = sharing.autoscaler.label if sharing.autoscaler else value.decided_by
    for_others = {value for value, sharing in results.items() if sharing.is_only_for_others}
    for permit in view.permits:
        permit.values = [value for value in permit.values if value not in for_others]


def _reader(match: Match) -> ReaderView:
    return ReaderView(match.doc.label, match.doc.namespace or None, match.diff.environment)


def _own_place(override: Override) -> OwnPlaceView:
    file, line = source_of(override)
    patch = override.patch
    return OwnPlaceView(
        file,
        line,
        _field(override.path),
        override.doc.resource,
        {"resource": f"{patch.kind}/{patch.name}", "field": _field(patch.path)} if patch else None,
        override.is_whole_list,
    )


def _field(path: Path) -> str:
    return without_url_passwords(path_text(path))
