"""Works out windows one instant at a time. This slow and obvious method is the reference for the timeline's tests."""

from datetime import datetime

from gitops_guard.values.windows import DAY, WEEK, Once, Periodic, Scheduled


def fires(window, instant):
    local, cron = datetime.fromtimestamp(instant, window.zone), window.shape.cron
    return not local.second and local.minute in cron.minutes and local.hour in cron.hours and cron.runs_on(local.date())


def is_open(window, instant):
    shape = window.shape
    if window.suspended:
        return False
    if isinstance(shape, Once):
        return shape.start <= instant < shape.end
    if isinstance(shape, Periodic):
        return (instant - shape.offset) % shape.period < shape.duration
    if isinstance(shape, Scheduled):
        minutes = range(instant // 60 * 60, instant - shape.duration - 60, -60)
        starts = (minute + second for minute in minutes if fires(window, minute) for second in shape.cron.seconds)
        return any(start <= instant < start + shape.duration for start in starts)
    local = datetime.fromtimestamp(instant, window.zone)
    clock = local.weekday() * DAY + local.hour * 3600 + local.minute * 60 + local.second
    return any((clock - start) % WEEK < length for start, length in shape.spans)
