"""Tests the command in its own process: signals, closed streams and a lack of memory."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repos import clean_env
from tests.support.servers import HOST, wait_for

CHECK = (sys.executable, "-m", "gitops_guard", "check")
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")


def run(repo, *command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, cwd=repo.path, env=clean_env(GITOPS_GUARD_DEBUG=""), text=True, **streams)


@pytest.fixture(params=[(5, 0), (1, 1)], ids=["passing", "refused"])
def verdict(request, shop):
    replicas, status = request.param
    shop.replace("apps/api.yaml", "replicas: 4", f"replicas: {replicas}")
    return status


def test_a_pipe_that_no_one_reads_keeps_the_exit_code_and_the_output_files(shop, verdict, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(shop, *CHECK, "--output", f"json={tmp_path / 'report.json'}", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (verdict, "")
    assert '"verdict"' in (tmp_path / "report.json").read_text()


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_keeps_the_exit_code(shop, verdict, closed):
    done = run(shop, "sh", "-c", f'exec "$@" {closed}', "sh", *CHECK)
    assert (done.returncode, done.stderr) == (verdict, "")


@ON_LINUX
def test_a_report_that_a_full_disk_loses_is_exit_2(shop):
    with open("/dev/full", "w") as full:
        done = run(shop, *CHECK, stdout=full)
    assert (done.returncode, done.stderr.splitlines()[0]) == (
        2,
        "error: cannot write the output: No space left on device",
    )


@ON_LINUX
def test_a_lack_of_memory_is_not_called_a_bug(shop):
    shop.write("large.json", "[" + "[[]]," * 500_000 + "[]]")
    with_little_memory = (
        "import resource, gitops_guard.cli, gitops_guard.commands.check\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 40_000_000,) * 2)\n"
        "gitops_guard.cli.main()"
    )
    done = run(shop, sys.executable, "-c", with_little_memory, "check")
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, "error: the check ran out of memory")


def renderers_in(folder):
    def is_renderer(process):
        try:
            return (process / "cwd").readlink().is_relative_to(folder) and b"template" in (
                process / "cmdline"
            ).read_bytes()
        except OSError:
            return False

    return list(filter(is_renderer, Path("/proc").glob("[0-9]*")))


@ON_LINUX
@pytest.mark.needs("helm")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_render_leaves_nothing_behind(chart, tmp_path, ending):
    [templates] = chart.path.glob("**/templates")
    (templates / "slow.yaml").write_text("{{ range until 40000 }}{{ range until 10000 }}{{ end }}{{ end }}")
    (scratch := tmp_path / "scratch").mkdir()
    command = ("env", "--default-signal", *CHECK)
    with subprocess.Popen(command, cwd=chart.path, env=clean_env(TMPDIR=str(scratch))) as process:
        wait_for(lambda: renderers_in(scratch), "helm")
        process.send_signal(ending)
    assert (process.returncode, renderers_in(scratch), list(scratch.iterdir())) == (-ending, [], [])


@ON_LINUX
@pytest.mark.needs("kustomize", "helm")
def test_a_killed_guard_takes_its_renderers_and_their_children_with_it(repo, tmp_path):
    repo.policy(environments={"prod": {"kustomize": "app"}})
    repo.write("app/kustomization.yaml", {"helmCharts": [{"name": "slow"}]})
    repo.write("app/charts/slow/Chart.yaml", {"apiVersion": "v2", "name": "slow", "version": "1.0.0"})
    repo.write("app/charts/slow/values.yaml", "{}").land()
    repo.write("app/charts/slow/templates/a.yaml", "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}")
    (scratch := tmp_path / "scratch").mkdir()

    def is_endless(renderer):
        return (renderer / "cwd/app/charts/slow/templates").exists()

    with subprocess.Popen(CHECK, cwd=repo.path, env=clean_env(TMPDIR=str(scratch))) as process:
        wait_for(lambda: any(map(is_endless, renderers_in(scratch))), "the helm below kustomize")
        process.kill()
    wait_for(lambda: not renderers_in(scratch), "helm to end", seconds=20)


@ON_LINUX
@pytest.mark.needs("kustomize")
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_signal_stops_a_download_from_a_silent_server(overlays, ending, status):
    with socket.create_server((HOST, 0)) as server:
        server.settimeout(120)
        address = f"http://{HOST}:{server.getsockname()[1]}"
        overlays.policy(remote=[f"{address}/**"]).land()
        overlays.write("overlays/prod/kustomization.yaml", {"resources": [f"{address}/app.yaml"]})
        command = ("env", "--default-signal", *CHECK)
        with subprocess.Popen(command, cwd=overlays.path, env=clean_env()) as process, server.accept()[0]:
            process.send_signal(ending)
            # By itself, the download would give up only after 30 s.
            assert process.wait(20) == status
