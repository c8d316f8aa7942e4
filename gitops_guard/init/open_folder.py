"""`init --open`: drafts one permit for any change to some files, except those that store data or run the cluster."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..errors import GuardError, nearest
from ..render.specs import text_at
from ..values.globs import Globs, folders_of, path_globs, with_parents
from ..values.words import Word
from .critical import critical_part, describes_the_cluster, names_critical
from .permits import Permit
from .pins import Form, Pin
from .stored_data import STORAGE_WORDS, is_run_by_an_operator
from .survey import PastEdit, Survey
from .tooling import is_tooling
from .wide_globs import covering
from .writing import alone_or_listed, is_nameable, paragraph

# Updating these components is routine. But their settings decide what else may run, and with which rights, so their
# files are left out of the open folder.
_GOVERNING = re.compile(r"(?i)(?<![a-z])(flux-(system|instance|operator)|gotk|argo-?cd|kyverno|gatekeeper)(?![a-z])")
_TERRAFORM = ("**/*.tf", "**/*.tf.json", "**/*.tofu", "**/*.tfvars")
_WORDS = tuple(map(Word, (*STORAGE_WORDS, "HelmRelease", "FluxInstance", "Upgrade", "x-k8s.io", "cattle.io")))
_LINES_LEFT_OUT = 6
_NEARLY_ALL = 0.8
_SAFE_IN_A_COMMAND = re.compile(r"[\w./-]{1,60}")
_WHY = "Any change here is permitted, except to what stores data or runs the cluster. The forbids make that safe."
_WHY_WITH_CHARTS = "Any change here is permitted, except to templates and to what stores data or runs the cluster."


def open_globs(written: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Turns the values of `--open` into globs for the policy. Raises GuardError if one matches no file."""
    folders = {folder for path in paths for folder in with_parents(path)[1:]}
    globs = []
    for text in written:
        sign, name = ("!", text[1:]) if text.startswith("!") else ("", text)
        name = posixpath.normpath(name).lstrip("/")
        glob = "**" if name == "." else f"{name}/**" if name in folders else name
        if not text or not is_nameable(re.sub(r"[*?]", "", glob)) or not any(map(path_globs([glob]).matches, paths)):
            guess = nearest(name.rstrip("/*"), folders)
            cure = "write a folder or a glob from the repository's root, and quote it, such as 'apps/**'"
            raise GuardError(f"--open '{text}' matches no file", f"did you mean `{guess}`?" if guess else cure)
        globs.append(sign + glob)
    return globs


def open_permit(survey: Survey, pins: list[Pin]) -> Permit:
    """Returns the permit for the open folder. Raises GuardError if every file in it is critical."""
    globs = path_globs(survey.open)
    files = list(filter(globs.matches, survey.paths))
    critical = {*_named_critical(files, globs), *_holding_critical(survey, pins, globs)}
    others = [file for file in files if not any(name in critical for name in _names_of(file))]
    if not others:
        cure = "open the folder of your applications; for this one, write narrow permits by hand"
        raise GuardError(f"every file that --open {globs} matches stores data or runs the cluster", cure)
    left_out = covering(critical, others, _LINES_LEFT_OUT)
    left_out += [glob for glob in _TERRAFORM if any(map(path_globs([glob]).matches, others))]
    # Templates are left out. If a template is not rendered, no forbid can see what it deletes. If it is rendered, this
    # permit does not allow its effects.
    has_charts = any(posixpath.basename(file) == "Chart.yaml" for file in others)
    left_out += ["**/templates/**"] * has_charts
    selected = alone_or_listed([*survey.open, *(f"!{glob}" for glob in left_out)])
    return Permit(
        "open-folder", {"file": selected, "operation": "any", "why": _WHY_WITH_CHARTS if has_charts else _WHY}
    )


def _names_of(file: str) -> list[str]:
    return [file, *(f"{folder}/**" for folder in with_parents(file)[1:])]


def _named_critical(files: list[str], globs: Globs) -> Iterator[str]:
    for file in files:
        # Only names below the open folder count: a user who writes `--open argocd/apps` means that folder.
        start = max((len(folder) for folder in folders_of(globs) if file.startswith(folder)), default=0)
        parts = (part for part in reversed(with_parents(file)) if len(part) > start)
        governing = next((part for part in parts if _GOVERNING.search(posixpath.basename(part))), "")
        if part := min(filter(None, (governing, critical_part(file))), key=len, default=""):
            yield file if part == file else f"{part}/**"


def _holding_critical(survey: Survey, pins: list[Pin], globs: Globs) -> Iterator[str]:
    """Yields the files whose contents are critical. A file with both an application and its cache stays open."""
    in_use = [pin for pin in pins if pin.doc.file and pin.form is not Form.UNMARKED]
    files = {pin.doc.file or "" for pin in in_use} - {pin.doc.file for pin in in_use if not pin.is_critical}
    # The values of a database's chart are the database's settings, in any file and even if they name other images.
    charts = [pin for pin in in_use if pin.is_critical and pin.form is Form.CHART and pin.path[0] != "dependencies"]
    files |= {pin.doc.file or "" for pin in charts}
    values = tuple(posixpath.join(posixpath.dirname(pin.doc.file or ""), "values") for pin in charts)
    files |= {path for path in survey.paths if path.startswith(values)}
    sources = {pin.doc.name for pin in charts if pin.doc.kind == "OCIRepository"}
    for doc in survey.written.candidates(None, (_WORDS,)):
        chart = text_at(doc.body, "spec", "chart", "spec", "chart")
        is_release = names_critical(chart) or text_at(doc.body, "spec", "chartRef", "name") in sources
        if is_release or is_run_by_an_operator(doc) or describes_the_cluster(doc) or doc.kind == "FluxInstance":
            files.add(doc.file or "")
    yield from (file for file in files if globs.matches(file) and not critical_part(file))


def offer_lines(survey: Survey) -> list[str]:
    """Returns a comment that suggests `--open`, if coding agents have made commits and no folder is open yet."""
    commits = {past.commit.id for past in survey.history if past.is_by_agent}
    if survey.open or not commits:
        return []
    edits = [edit for edit in survey.written_edits if edit.commit.id in commits]
    return paragraph(
        f"Coding agents made {len(commits)} of the last commits. To let them edit settings and add applications, with "
        f"the forbids that make that safe, draft again: gitops-guard init --open '{_busiest_folder(edits)}/**'"
    )


def _busiest_folder(edits: list[PastEdit]) -> str:
    """Returns the top-level folder with the most commits, or its subfolder if that has nearly all of them."""
    commits = defaultdict(set)
    for commit, change in edits:
        file = change.doc.file or ""
        for folder in [] if is_tooling(file) else with_parents(file)[1:][-2:]:
            if _SAFE_IN_A_COMMAND.fullmatch(folder) and not critical_part(folder):
                commits[folder].add(commit.id)
    ranked = sorted(commits, key=lambda folder: (-len(commits[folder]), folder))
    if not ranked:
        return "FOLDER"
    # At least two commits are needed, because a single commit would point to the folder of one application.
    enough = max(2, _NEARLY_ALL * len(commits[ranked[0]]))
    below = (folder for folder in ranked if folder.startswith(f"{ranked[0]}/") and len(commits[folder]) >= enough)
    return next(below, ranked[0])
