"""Commits and merges are read as git itself reads them."""

import os
import subprocess
from contextlib import closing

import git
import pytest

from gitops_guard.errors import GuardError
from gitops_guard.repo.git import Repository
from gitops_guard.repo.git_log import LOG_OPTIONS, parse_log
from tests.support.repos import Repo, clean_env

PERSON = b"Dana Lee <dana@example.com> 1790000000 +0100"
TRAILER = b"Fix\n\nCo-authored-by: Agent <agent@example.com>\n"


def opened(folder):
    return closing(Repository(str(folder), clean_env()))


def as_git_logs(folder, *revisions):
    command = ["git", "--no-replace-objects", "log", *LOG_OPTIONS, *revisions]
    return parse_log(subprocess.run(command, cwd=folder, env=clean_env(), capture_output=True, check=True).stdout)


def diverge(repo):
    """Makes main and the proposal edit opposite ends of one file."""
    repo.write("a.txt", "1\n2\n3\n4\n5\n").land()
    repo.replace("a.txt", "1", "one").propose()
    return repo.replace("a.txt", "5", "five").land()


def assert_history_and_merge_work(folder):
    with opened(folder) as repository:
        commits = repository.log("main")
        assert (len(commits), commits) == (2, as_git_logs(folder, "main"))
        assert repository.parents(commits[0].id) == [commits[1].id]
        tree, conflicts = repository.merge(commits[0].id, repository.commit("proposal"))
        assert (conflicts, repository.run("cat-file", "blob", f"{tree}:a.txt")) == ([], b"one\n2\n3\n4\nfive\n")


ODD_COMMITS = {
    "plain": {},
    "bytes that are no UTF-8": {"author": b"Ren\xe9 <r\xe9@example.com> 1 +0000", "message": b"caf\xe9\n\n\xff\n"},
    "no message": {"message": b""},
    "no final line end": {"message": b"\n\nFix\r\n\r\nmore"},
    "no name": {"author": b" <dana@example.com> 1 +0000"},
    "no address": {"author": b"Dana <> 1 +0000"},
    "a name like a time": {"committer": b"Dana 5 +0000 <dana@example.com> 1790000000 +0000"},
    "no time": {"committer": b"Dana <dana@example.com>"},
    "a time far ahead": {"committer": b"Dana <dana@example.com> 99999999999999 +0000"},
    "a signature": {"headers": b"gpgsig -----BEGIN-----\n \n abc\n -----END-----\n"},
    "an SHA-256 signature": {"headers": b"gpgsig-sha256 -----BEGIN-----\n \n abc\n -----END-----\n"},
    "a merged tag": {"headers": b"mergetag object 1\n type commit\n \n A tag\n"},
    "another tool's header": {"headers": b"change-id abc\n"},
    "Latin-1": {"headers": b"encoding ISO-8859-1\n", "message": b"caf\xe9\n"},
    "an unknown encoding": {"headers": b"encoding nonsense\n"},
    "an encoding that only Python has": {"headers": b"encoding unicode_escape\n", "message": b"\\x41\n"},
}


def write_commit(repo, author=PERSON, committer=PERSON, headers=b"", message=TRAILER):
    start = f"tree {repo.git('rev-parse', 'HEAD^{tree}')}\nparent {repo.git('rev-parse', 'HEAD')}\n".encode()
    repo.write("raw", b"%sauthor %s\ncommitter %s\n%s\n%s" % (start, author, committer, headers, message))
    return repo.git("hash-object", "-w", "--literally", "-t", "commit", "raw")


@pytest.mark.parametrize("parts", ODD_COMMITS.values(), ids=ODD_COMMITS)
def test_an_odd_commit_reads_as_in_git(repo, parts):
    commit = write_commit(repo.land(), **parts)
    with opened(repo.path) as repository:
        assert repository.log(commit) == as_git_logs(repo.path, commit)
        assert repository.parents(commit) == [repo.git("rev-parse", "HEAD")]


@pytest.mark.parametrize("option", ["--object-format=sha1", "--object-format=sha256"])
@pytest.mark.parametrize("name", ["repo", "a $HOME b", "zoë"])
def test_history_and_merge_work_with_either_id_format_and_any_folder_name(tmp_path, name, option):
    Repo(tmp_path).git("init", "--quiet", "--initial-branch=main", option, name)
    assert_history_and_merge_work(diverge(Repo(tmp_path / name)).path)


@pytest.mark.parametrize("command", ["clone --bare .", "worktree add --detach"])
def test_history_and_merge_work_in_a_bare_clone_and_a_linked_work_tree(repo, tmp_path, command):
    diverge(repo).git(*command.split(), tmp_path / "other")
    assert_history_and_merge_work(tmp_path / "other")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "config",
    [
        b"[user]\nname = Ren\xe9\n",
        b'[includeIf "onbranch:main"]\npath = more\n',
        b'[includeIf "hasconfig:remote.*.url:x"]\npath = more\n',
    ],
)
def test_history_and_merge_work_with_a_config_that_gitpython_cannot_read(repo, config):
    diverge(repo).write(".git/config", (repo.path / ".git/config").read_bytes() + config)
    assert_history_and_merge_work(repo.path)


def test_a_git_replace_ref_is_not_followed(repo):
    diverge(repo).git("replace", "main", "proposal")
    assert_history_and_merge_work(repo.path)


def test_the_edge_of_a_shallow_clone_has_no_parents_in_the_log_but_still_names_them(repo, tmp_path):
    diverge(repo).git("clone", "--depth=1", repo.path.as_uri(), tmp_path / "shallow")
    with opened(tmp_path / "shallow") as repository:
        [edge] = repository.log("HEAD")
        assert (edge.parents, repository.parents(edge.id)) == ((), [repo.git("rev-parse", "main~")])


def test_a_commit_that_is_missing_is_a_clear_error(repo):
    with opened(repo.land().path) as repository:
        with pytest.raises(GuardError, match="bad object"):
            repository.log("1" * 40)
        with pytest.raises(GuardError, match="1" * 40):
            repository.parents("1" * 40)


@pytest.mark.parametrize("headers", [b"", b"encoding nonsense\n"])
def test_no_git_process_outlives_a_call_of_log(repo, monkeypatch, headers):
    commit, started, execute = write_commit(repo.land(), headers=headers), [], git.Git.execute

    def recorded(*args, **options):
        running = execute(*args, **options)
        started.append(running.proc.pid)
        return running

    monkeypatch.setattr(git.Git, "execute", recorded)
    with opened(repo.path) as repository:
        repository.log(commit)
        assert len(started) == 2  # rev-list and cat-file
        for pid in started:
            with pytest.raises(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
