"""Proposes windows and `schedule` invariants for jobs, because few teams write down why a job runs at its hour."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from ..errors import InvalidValue
from ..model.documents import Doc
from ..model.states import State
from ..report.phrases import shortened
from ..values.cron import parse_cron
from ..values.data import leaves, value_at
from ..values.fields import path_text
from ..values.words import Word
from .survey import DraftInvariant, Survey
from .writing import DOTS, comment, fits, is_nameable, lines_under, slug

BUSY_HOURS = {"days": "mon-fri", "from": "09:00", "to": "17:00", "timezone": "UTC"}
_JOBS = ("CronJob", "ScheduledBackup")
_PROVIDERS_WINDOWS = ("preferredMaintenanceWindow", "preferredBackupWindow", "maintenanceWindow", "backupWindow")
_DURATION = "30m"
_MOST_JOBS = 3
_MOST_WINDOWS = 2
_ANY_NEW_YEAR = date(2027, 1, 1)


class ScheduledJob(NamedTuple):
    name: str
    window: dict[str, Any]
    schedule: str
    doc: Doc

    @property
    def has_an_hour(self) -> bool:
        return "*" not in "".join(self.schedule.split()[-4:-3])

    @property
    def is_backup(self) -> bool:
        return "backup" in self.doc.label.lower()


def jobs_in(state: State) -> list[ScheduledJob]:
    """Returns the scheduled jobs. Backups come first, then the jobs that run at a fixed hour."""
    jobs: dict[str, ScheduledJob] = {}
    for doc in state.candidates(None, (tuple(Word(kind, whole=True) for kind in _JOBS),)):
        schedule = value_at(doc.body, ("spec", "schedule"))
        if doc.kind in _JOBS and isinstance(schedule, str) and is_nameable(doc.name) and "/" not in doc.name:
            # The schedule may come from a Secret through a variable. In that case it is not shown.
            shown = "" if ("spec", "schedule") in doc.secret_paths else schedule
            name = slug(doc.name) or "job"
            jobs.setdefault(name, ScheduledJob(name, {"resource": doc.label, "duration": _DURATION}, shown, doc))
    return sorted(jobs.values(), key=lambda job: (not job.is_backup, not job.has_an_hour))


def window_lines(survey: Survey, most: int) -> list[str]:
    """Returns the commented-out `windows` section, with at most `most` jobs."""
    jobs = {job.name: job for state in survey.deployed.values() for job in jobs_in(state) if job.name != "busy-hours"}
    lines = ["# windows:  # how long does each one take, and why does it run at that hour?"] if jobs else []
    for job in list(jobs.values())[:most]:
        first, *rest = lines_under("windows", {job.name: job.window}, is_commented=True)
        has_room = job.schedule and fits([f"{first}  # {job.schedule}"])
        lines += [comment(job.schedule, before=f"{first}  ") if has_room else first, *rest]
    if len(jobs) > most:
        lines.append(comment(f"and {len(jobs) - most} more CronJobs", before="#   "))
    [busy] = lines_under("windows", {"busy-hours": BUSY_HOURS}, is_commented=True)
    return [*lines, comment("an example of a time to avoid", before=f"{busy}  ")] if jobs else []


def schedules(state: State) -> Iterator[DraftInvariant]:
    """Yields invariants that keep each job running as often as today, and out of the windows it avoids today."""
    windows = list(_providers_windows(state))[:_MOST_WINDOWS]
    for job in jobs_in(state)[:_MOST_JOBS]:
        every = _longest_pause(job)
        keys = {"window": job.window, **({"every": every} if every else {})}
        about = {"id": f"{job.name}-timing", "why": "Write here what goes wrong if it runs late, or at another hour."}
        note = f"It runs at {shortened(job.schedule, 30, DOTS)}."
        # The strictest variant comes first. The caller keeps the first one that holds today.
        for avoid in ([*windows, "busy-hours"], windows, ["busy-hours"], []):
            if avoid or every:
                yield DraftInvariant({**about, "schedule": keys | ({"avoid": avoid} if avoid else {})}, note)


def _providers_windows(state: State) -> Iterator[dict[str, Any]]:
    for doc in state.candidates(None, (tuple(map(Word, _PROVIDERS_WINDOWS)),)):
        if doc.resource and is_nameable(doc.resource) and b"Window" in doc.content:
            paths = (path for path, value in leaves(doc.body) if isinstance(value, str) and path[:1] == ("spec",))
            for path in (path for path in paths if path[-1] in _PROVIDERS_WINDOWS):
                yield {"range": {"resource": doc.resource, "field": path_text(path)}}


def _longest_pause(job: ScheduledJob) -> str:
    """Returns the longest time between two runs, with a margin for the extra hour at the end of summer time."""
    try:
        cron = parse_cron(job.schedule, of_cronjob=job.doc.kind == "CronJob", seconds_first=job.doc.kind != "CronJob")
    except InvalidValue:
        return ""
    days = [day for day in range(400) if cron.runs_on(_ANY_NEW_YEAR + timedelta(day))]
    starts = [day * 24 + hour for day in days for hour in sorted(cron.hours)]
    hours = max((later - earlier for earlier, later in pairwise(starts)), default=0)
    return "" if not hours else f"{hours + 1}h" if hours < 72 else f"{hours // 24 + 1}d"
