"""A fake GitHub on loopback, written from GitHub's documentation, and a job that runs against it."""

import json
import re
import subprocess
import threading
from base64 import b64encode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.repos import Repo, Result, clean_env

TOKEN = "stand-in-token"
REPOSITORY = "example/shop"
NUMBER = 7
ACTIONS_BOT = "github-actions[bot]"


class GitHub(ThreadingHTTPServer):
    """Serves a pull request's commits, pushes, reviews and comments, and git over HTTP.

    Every request needs the token.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pull, self.git_dir = None, None
        self.reviews, self.comments, self.calls = [], [], []
        self.commits, self.pushes = [], []
        self.permissions = {}  # by login; anyone else may read
        self.login = ACTIONS_BOT  # the owner of the token
        # Maps a pattern for `METHOD path?query` to the statuses or answers that are sent before the real one.
        self.faults = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def review(self, login, state, commit):
        self.reviews.append({"user": login and {"login": login}, "state": state, "commit_id": commit})

    def push(self, branch, commit, sender, author):
        """Records a push. `author` is the account that has the commit's email address, or None."""
        self.commits.append({"sha": commit, "author": author and {"login": author}})
        kind = "push" if self.pushes else "branch_creation"
        push = {"ref": f"refs/heads/{branch}", "after": commit, "activity_type": kind, "actor": {"login": sender}}
        self.pushes.insert(0, push)

    def comment(self, login, body):
        self.comments.append({"id": 1000 + len(self.comments), "user": {"login": login}, "body": body})
        return self.comments[-1]

    def answer(self, method, path, query, data):
        if len(data.get("body", "")) > 65536:
            return 422, {"message": "Validation Failed"}, {}
        route = f"{method} {path.removeprefix(f'/repos/{REPOSITORY}')}"
        listed = {f"GET /pulls/{NUMBER}/reviews": self.reviews, f"GET /issues/{NUMBER}/comments": self.comments}
        listed[f"GET /pulls/{NUMBER}/commits"] = self.commits[:250]
        listed["GET /activity"] = [each for each in self.pushes if each["ref"] in query.get("ref", [each["ref"]])]
        if route in listed:
            size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
            last = -(-len(listed[route]) // size)
            pages = {"prev": page - 1, "next": page + 1, "last": last}
            links = [
                f'<{self.url}{path}?{urlencode(query | {"page": number}, doseq=True)}>; rel="{name}"'
                for name, number in pages.items()
                if 1 <= number <= last and number != page
            ]
            return 200, listed[route][(page - 1) * size : page * size], {"Link": ", ".join(links)} if links else {}
        if route == f"GET /pulls/{NUMBER}":
            return 200, self.pull, {}
        if asked := re.fullmatch(r"GET /collaborators/([^/]+)/permission", route):
            role = self.permissions.get(asked[1], "read")
            return 200, {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}, {}
        if route == f"POST /issues/{NUMBER}/comments":
            return 201, self.comment(self.login, data["body"]), {}
        for comment in self.comments:
            if route == f"PATCH /issues/comments/{comment['id']}":
                comment["body"] = data["body"]
                return 200, comment, {}
        if route == "GET /user":
            refusal = (403, {"message": "Resource not accessible by integration"}, {})
            return refusal if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
        if route == "POST /graphql":
            return 200, {"data": {"viewer": {"login": self.login}}}, {}
        return 404, {"message": "Not Found"}, {}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path.startswith(f"/{REPOSITORY}/"):
            return self.serve_git(url, body)
        server.calls.append(call := f"{self.command} {self.path}")
        fault = next((left for pattern, left in server.faults.items() if left and re.search(pattern, call)), None)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, data, headers = 401, {"message": "Bad credentials"}, {}
        elif fault:
            given = fault.pop(0)
            status, data, headers = (given, {"message": "Refused by the stand-in"}, {}) if type(given) is int else given
        else:
            status, data, headers = server.answer(self.command, url.path, parse_qs(url.query), json.loads(body or "{}"))
        return self.send(status, headers, json.dumps(data).encode())

    do_GET = do_POST = do_PATCH = serve

    def serve_git(self, url, body):
        given = [value.split()[-1] for value in self.headers.get_all("Authorization", [])]
        if given != [basic_credentials()]:
            return self.send(400 if len(given) > 1 else 401, {}, b"")
        env = clean_env(
            GIT_PROJECT_ROOT=str(self.server.git_dir),
            GIT_HTTP_EXPORT_ALL="1",
            GIT_PROTOCOL=self.headers.get("Git-Protocol", ""),
            REQUEST_METHOD=self.command,
            PATH_INFO=url.path.removeprefix(f"/{REPOSITORY}"),
            QUERY_STRING=url.query,
            CONTENT_TYPE=self.headers.get("Content-Type", ""),
            HTTP_CONTENT_ENCODING=self.headers.get("Content-Encoding", ""),
        )
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        return self.send(200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content)

    def send(self, status, headers, content):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


def basic_credentials():
    return b64encode(f"x-access-token:{TOKEN}".encode()).decode()


@dataclass
class Step:
    log: Result
    outputs: dict
    summary: str

    @property
    def status(self):
        return self.log.status

    @property
    def report(self):
        """The JSON report, as a Result."""
        assert self.status != 2, self.log.err
        return Result(self.status, Path(self.outputs["report"]).read_text(encoding="utf-8"), "")

    def annotations(self, level):
        return [line for line in self.log.out.splitlines() if line.startswith(f"::{level} ")]


class Job:
    """A job of GitHub Actions. `origin` is the repository on GitHub, and `workspace` is the runner's clone of it."""

    def __init__(self, origin, github, folder):
        self.origin, self.github, self.folder = origin, github, folder
        self.event_name, self.event, self.attempt = "push", {}, 1
        github.git_dir = origin.path / ".git"

    def open_pull_request(self, author="repair-agent[bot]", branch="repair", message="Proposal"):
        """Opens a pull request with the edits in the origin's work tree."""
        base = self.origin.git("rev-parse", "main")
        self.head = self.origin.propose(message)
        self.github.pull = self.pull = {
            "number": NUMBER,
            "commits": 1,
            "user": {"login": author},
            "head": {"ref": branch, "sha": self.head, "repo": {"full_name": REPOSITORY}},
            "base": {"ref": "main", "sha": base},
        }
        self.github.push(branch, self.head, author, author)
        return self.happens("opened", author)

    def happens(self, action, sender):
        self.event_name = "pull_request"
        self.event = {"action": action, "number": NUMBER, "pull_request": self.pull, "sender": {"login": sender}}
        return self

    def push(self, message="More", env=None, sender=None, author=None):
        self.origin.git("switch", "--quiet", "proposal")
        self.head = self.pull["head"]["sha"] = self.origin.commit(message, env=env)
        self.pull["commits"] += 1
        self.origin.git("switch", "--quiet", "main")
        sender = sender or self.pull["user"]["login"]
        self.github.push(self.pull["head"]["ref"], self.head, sender, author)
        return self.happens("synchronize", sender)

    def merge(self, *parents):
        tree = self.origin.git("merge-tree", "--write-tree", parents[0], self.head)
        commit = self.origin.git("commit-tree", tree, "-m", "Merge", *(f"-p{each}" for each in parents))
        self.origin.git("update-ref", f"refs/pull/{NUMBER}/merge", commit)
        return commit

    def enqueue(self, behind="main"):
        base, squashed = self.origin.git("rev-parse", behind), self.merge(behind)
        ref = f"refs/heads/gh-readonly-queue/main/pr-{NUMBER}-{base}"
        self.event_name = "merge_group"
        group = {"base_sha": base, "base_ref": "refs/heads/main", "head_sha": squashed, "head_ref": ref}
        self.event = {"merge_group": group}
        return self.checkout(squashed)

    def checkout(self, commit=None, depth=1, blobless=False):
        """Checks out a commit as actions/checkout does with `persist-credentials: false`.

        The default is the merge commit.
        """
        self.sha = self.origin.git("rev-parse", commit) if commit else self.merge("main", self.head)
        self.workspace = Repo(self.folder / f"workspace-{self.sha[:8]}")
        self.origin.git("config", "uploadpack.allowFilter", "true")
        self.workspace.git("config", "remote.origin.url", self.origin.path.as_uri())
        flags = [f"--depth={depth}"] * bool(depth) + ["--filter=blob:none"] * blobless
        self.workspace.git("fetch", "--quiet", *flags, "origin", self.sha)
        if blobless:
            self.workspace.git("sparse-checkout", "set", ".github")
        self.workspace.git("update-ref", f"refs/remotes/pull/{NUMBER}/merge", self.sha)
        self.workspace.git("checkout", "--quiet", "--detach", self.sha)
        self.workspace.git("remote", "set-url", "origin", f"{self.github.url}/{REPOSITORY}")
        return self

    def commits_fetched(self):
        return self.workspace.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").count("commit")

    def environment(self):
        (self.folder / "event.json").write_text(json.dumps(self.event))
        return {
            "GITHUB_EVENT_NAME": self.event_name,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ATTEMPT": str(self.attempt),
            "GITHUB_SHA": self.sha,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_GRAPHQL_URL": f"{self.github.url}/graphql",
            "RUNNER_TEMP": str(self.folder),
        }

    def run(self, variables=None, **inputs):
        output, summary = self.folder / "output", self.folder / "summary"
        for file in (output, summary):
            file.write_text("")
        env = {f"INPUT_{name.upper()}": value for name, value in {"github_token": TOKEN, **inputs}.items()}
        env |= self.environment() | {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
        log = self.workspace.run("action", env=env | (variables or {}))
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        return Step(log, outputs, summary.read_text(encoding="utf-8"))
