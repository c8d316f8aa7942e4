"""How soon a bad download is refused, and with how much memory, under the real limits.

Run `python -m benchmarks.downloads`, with gitops-guard, kustomize and helm installed. It takes about four minutes, and
its only server is its own, on loopback.
"""

import gzip
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MEGABYTE = 1 << 20
INDEX = b"HTTP/1.0 200 OK\r\n\r\nentries: {api: [{version: 1.0.0, urls: [api.tgz]}]}"
POLICY = "{version: 1, remote: ['%s'], environments: {prod: {kustomize: app}}}"
KUSTOMIZATION = "helmCharts: [{name: api, version: 1.0.0, repo: '%s'}]"


def _head(length=None):
    return b"HTTP/1.0 200 OK\r\n" + (b"Content-Length: %d\r\n" % length if length else b"") + b"\r\n"


def _slowly(seconds):
    yield _head(1000)
    while True:
        time.sleep(seconds)
        yield b"x"


# For each bad answer: a function that makes its parts, and the words that the error must have.
ANSWERS = {
    "truncated": (lambda: [_head(1000), b"x"], "closed early"),
    "announces 201 MB": (lambda: [_head(201 * MEGABYTE)], "200 MB"),
    "has no end": (lambda: itertools.chain([_head()], itertools.repeat(bytes(MEGABYTE))), "200 MB"),
    "unpacks to 1 GB": (lambda: [_head(), *[gzip.compress(bytes(MEGABYTE))] * 1024], "100 MB"),
    "stalls": (lambda: _slowly(600), "nothing for 30 s"),
    "sends a byte a second": (lambda: _slowly(1), "120 s"),
    "429, Retry-After: 25": (lambda: [b"HTTP/1.0 429 Too Many Requests\r\nRetry-After: 25\r\n\r\n"], "429"),
}


def render(make_parts):
    """Returns whether the error names the server, the error, the wall time in seconds, and the peak memory in MB."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                self.wfile.writelines([INDEX] if self.path.endswith("index.yaml") else make_parts())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        Path(folder, "app").mkdir()
        Path(folder, "app/kustomization.yaml").write_text(KUSTOMIZATION % url)
        Path(folder, ".gitops-guard.yaml").write_text(POLICY % url)
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
        started = time.monotonic()
        command = [sys.executable, "-m", "gitops_guard", "render", "--no-cache"]
        process = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
        error = process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - started
        server.shutdown()
    return url in error, error, seconds, usage.ru_maxrss / 1024


def main():
    wrong = 0
    print(f"{'the download':24}{'wall s':>8}{'MB':>6}")
    for name, (make_parts, cause) in ANSWERS.items():
        names_server, error, seconds, memory = render(make_parts)
        is_wrong = not names_server or cause not in error
        wrong += is_wrong
        print(f"{name:24}{seconds:8.1f}{memory:6.0f}  {f'WRONG ANSWER: {error}' if is_wrong else ''}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
