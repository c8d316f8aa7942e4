"""Our cron parser against the API server, which validates a schedule with the CronJob controller's parser."""

from gitops_guard.values.cron import parse_cron
from tests.support.cluster import named
from tests.support.sites import LIVE

pytestmark = LIVE
PARTS = "* ? 0 1 6 7 12 13 23 24 31 32 59 60 +5 -1 05 5/10 */2 */0 */+2 */ 1/2/3 ?/3 *-5 *-1-2 1-2-3 5-1 1- 1,,2 ,"
PARTS += " jan SUN mon-fri mon-sun Feb-dec/3 monday L 1W 1#2 1.0"
WHOLE = ["@daily", "@Daily", "@daily ", "@reboot", " 0  0\t* * * ", "0 0 0 * * *", "TZ=UTC 0 0 * * *", "0 0 30 2 *"]


def accepts(action, schedule):
    try:
        action(schedule)
    except (ValueError, OSError) as error:
        assert "schedule" in str(error)
        return False
    return True


def test_the_guard_accepts_the_same_schedules_as_kubernetes(servers, site):
    def apply(schedule):
        pod = {"restartPolicy": "Never", "containers": [{"name": "job", "image": "example.com/job"}]}
        spec = {"schedule": schedule, "jobTemplate": {"spec": {"template": {"spec": pod}}}}
        job = named("CronJob", "job", "batch/v1", site.namespace, spec=spec)
        servers[0].call("POST", servers[0].path(job).removesuffix("/job") + "?dryRun=All", job)

    schedules = [" ".join(["*"] * at + [part] + ["*"] * (4 - at)) for part in PARTS.split() for at in range(5)] + WHOLE
    assert [each for each in schedules if accepts(parse_cron, each) != accepts(apply, each)] == []
