"""Writes the `environments` and `remote` sections of a draft, with notes on what is left out or must be added."""

from .survey import Deployments, EnvironmentEntry
from .writing import comment, first_that_fit, fits, lines_under, naming, paragraph, yaml_lines

# A longer `environments` section would leave no room for the rules.
MOST_LINES_OF_ENTRIES = 32


def environment_lines(found: Deployments, cases: int) -> list[str]:
    notes = [f"Judged as written, since {why}: {naming(names, lines=1)}." for why, names in found.left_out.items()]
    lines = [line for note in (*notes, *found.notes) for line in paragraph(note)]
    is_in_force = bool(found.environments)
    lines += [comment("Changes are judged by what these render. Do they match what you deploy?")] * is_in_force
    offered = _offered(found, 2 * cases)
    if found.repository and (is_in_force or offered):
        lines += yaml_lines("repository", found.repository, is_commented=not is_in_force)
    if is_in_force or offered:
        lines.append("environments:" if is_in_force else "# environments:")
    return [*lines, *(line for entry in found.entries for line in lines_of(entry)), *offered]


def lines_of(entry: EnvironmentEntry) -> list[str]:
    today = f"Today: {naming(entry.matches, lines=5)}."
    if len(entry.sources) > 1:
        today += " An empty entry excludes a match that is not a cluster, or is named above."
    return [*(paragraph(today, before="  ") if entry.matches else []), *lines_under("environments", entry.as_written)]


def _offered(found: Deployments, most_lines: int) -> list[str]:
    """Returns the commented-out entries that fit in `most_lines`. The notes above them name every one."""
    lines: list[str] = []
    written = {name for entry in found.entries for name in entry.sources}
    for entry in (entry for entry in found.offered if written.isdisjoint(entry.sources)):
        own = lines_under("environments", entry.as_written, is_commented=True)
        lines += own if fits(own) and len(lines + own) <= most_lines else []
    return lines


def remote_lines(found: Deployments, most_lines: int) -> list[str]:
    if not (shown := first_that_fit(found.remote, most_lines)):
        return []
    more = " `gitops-guard lint` names the others." if len(found.remote) > len(shown) else ""
    advice = comment(f"To see inside these charts too, let the guard fetch them.{more}")
    return [advice, *yaml_lines("remote", sorted(shown), is_commented=True)]
