"""`fix` keeps every byte that it need not alter, whatever the file's encoding."""

import codecs
import subprocess
import sys

import pytest

from gitops_guard.model.judgements import TextEdit
from gitops_guard.read.faults import MOST_BYTES
from gitops_guard.read.files import decode
from gitops_guard.read.text_edits import with_edits
from tests.support.repos import NOW, clean_env

# Each § is written as something that is not ASCII, and in most encodings not valid.
MANIFEST = """\
# caf§
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  annotations:
    owner: Ren§e  # §
data:
  pool: "{pool}"
  level: {level}
  app.properties: |
    # §
    inner={level}
"""
JSON = '{{\n  "owner": "Ren§e",\n  "data": {{\n    "pool": {pool},\n    "level": "{level}"\n  }}\n}}\n'
SETTINGS = '# caf§\n[data]\nowner = "Ren§e"\npool = {pool}\nlevel = "{level}"\n'
ENCODINGS = {
    "windows-1252": (b"", "utf-8", b"\xe9"),
    "a character cut short": (b"", "utf-8", b"\xf0\x9f\x98"),
    "windows-1252 after a BOM": (codecs.BOM_UTF8, "utf-8", b"\xe9"),
    "utf-8 with a BOM": (codecs.BOM_UTF8, "utf-8", "é😀".encode()),
    "utf-16-le": (codecs.BOM_UTF16_LE, "utf-16-le", "é😀".encode("utf-16-le")),
    "utf-16-be": (codecs.BOM_UTF16_BE, "utf-16-be", "é😀".encode("utf-16-be")),
}
HALF_A_PAIR = (codecs.BOM_UTF16_LE, "utf-16-le", b"\x3d\xd8")
TEMPLATES = {"app.yaml": MANIFEST, "app.json": JSON, "app.toml": SETTINGS, "app.ini": SETTINGS}
# A settings file that is not valid in its encoding is a plain file, which has no values to repair.
CASES = [
    (file, encoding)
    for file in TEMPLATES
    for encoding in ENCODINGS
    if TEMPLATES[file] is not SETTINGS or encoding.startswith("utf")
]


def encoded(text, encoding):
    mark, codec, odd = encoding
    return mark + odd.join(part.encode(codec) for part in text.split("§"))


@pytest.fixture(params=CASES, ids="-".join)
def app(request, repo):
    file, encoding = request.param
    newline = "\r\n" if CASES.index(request.param) % 2 else "\n"

    def content(pool, level="info"):
        return encoded(TEMPLATES[file].format(pool=pool, level=level).replace("\n", newline), ENCODINGS[encoding])

    rule = {"id": "pool", "file": file, "operation": "change", "field": "data.pool", "bound": {"max": 40}}
    repo.policy(permit=[rule]).write(file, content(15)).land()
    return repo.path / file, content


def printed_patch(repo, *args):
    command = [sys.executable, "-m", "gitops_guard", "fix", "--diff", "--now", NOW, *args]
    return subprocess.run(command, cwd=repo.path, env=clean_env(), capture_output=True).stdout


def test_a_repair_keeps_the_other_bytes(repo, app):
    path, content = app
    path.write_bytes(content(60))
    assert (repo.run("fix", "--now", NOW).status, path.read_bytes()) == (0, content(40))


def test_an_undo_keeps_the_other_bytes_and_the_permitted_edit(repo, app):
    path, content = app
    path.write_bytes(content(20, "debug"))
    assert (repo.run("fix", "--undo", "--now", NOW).status, path.read_bytes()) == (0, content(20))


def test_git_applies_the_printed_patch(repo, app, tmp_path):
    path, content = app
    path.write_bytes(content(60))
    (patch := tmp_path / "repair.patch").write_bytes(printed_patch(repo))
    repo.git("apply", patch)
    assert path.read_bytes() == content(40)


def test_a_document_that_an_undo_leaves_keeps_its_bytes(repo):
    def content(pool):
        return encoded(MANIFEST.format(pool=pool, level="info"), ENCODINGS["windows-1252"])

    repo.policy(permit=[{"id": "pool", "resource": "*/app", "operation": "change"}]).write("app.yaml", content(15))
    repo.land().write("app.yaml", content(20) + b"---\napiVersion: v1\nkind: Namespace\nmetadata: {name: new}\n")
    assert (repo.run("fix", "--undo", "--now", NOW).status, (repo.path / "app.yaml").read_bytes()) == (0, content(20))


def test_a_utf16_file_with_a_secret_gets_no_binary_patch(repo):
    text = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2-of-the-shop}\n"
    repo.policy().write("db.yaml", text.encode("utf-16")).land()
    repo.write("db.yaml", text.replace("hunter2", "hunter3").encode("utf-16"))
    assert printed_patch(repo, "--undo") == b"Binary files a/db.yaml and b/db.yaml differ\n"


@pytest.mark.parametrize("encoding", [*ENCODINGS.values(), HALF_A_PAIR])
def test_bytes_beside_the_value_stay_and_do_not_shift_it(encoding):
    def content(pool):
        return encoded(f"# §\r\nowner: {{name: §e§, pool: {pool}}}  # §\r\n", encoding)

    column = decode(content(600)).split("\n")[1].index("600")
    assert with_edits(content(600), [TextEdit("app.yaml", 2, column, "600", "40")]) == content(40)


def test_an_edit_that_is_asked_for_twice_is_made_once():
    assert with_edits(b"a: 100\n", [TextEdit("app.yaml", 1, 3, "100", "40")] * 2) == b"a: 40\n"


def test_a_stray_byte_at_the_end_of_a_utf16_file_is_kept():
    edited = with_edits("a: 60 # ".encode("utf-16") + b"\n", [TextEdit("app.yaml", 1, 3, "60", "40")])
    assert edited == "a: 40 # ".encode("utf-16") + b"\n"


def with_pool_permit(repo, file):
    return repo.policy(
        permit={"id": "pool", "file": file, "operation": "change", "field": "pool", "bound": {"max": 40}}
    )


def test_a_line_separator_in_a_comment_does_not_move_the_repair_to_another_line(repo):
    text = "# one\u2028two\nidle=60\npool={}\n"
    with_pool_permit(repo, "app.env").write("app.env", text.format(15).encode()).land()
    result = repo.write("app.env", text.format(60).encode()).run("fix", "--now", NOW)
    assert (result.status, repo.read("app.env")) == (0, text.format(40))


@pytest.mark.parametrize(
    ("text", "line"),
    [(b"pool: %d\r%slast: 1\r", b"added: 1\r"), (b"{\n  pool: %d,  # the sale\r\n%s  last: 1\n}\n", b"  added: 1,\n")],
)
def test_an_undo_takes_out_one_line_and_leaves_its_neighbours(repo, text, line):
    with_pool_permit(repo, "app.yaml").write("app.yaml", text % (15, b"")).land().write("app.yaml", text % (20, line))
    assert (repo.run("fix", "--undo").status, (repo.path / "app.yaml").read_bytes()) == (0, text % (20, b""))


@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_file_comes_back_in_its_working_tree_encoding(repo, is_emptied):
    content = "pool: 15  # é\n".encode("utf-16")
    repo.policy().write(".gitattributes", "app.yaml working-tree-encoding=UTF-16\n").write("app.yaml", content).land()
    result = (repo.write("app.yaml", b"") if is_emptied else repo.delete("app.yaml")).run("fix", "--undo", "--now", NOW)
    assert (result.status, (repo.path / "app.yaml").read_bytes(), repo.git("diff")) == (0, content, "")


def test_a_deleted_file_comes_back_with_the_line_ends_of_a_checkout(repo):
    repo.git("config", "core.autocrlf", "true")
    result = repo.policy().write("app.yaml", b"pool: 15\r\n").land().delete("app.yaml").run("fix", "--undo")
    assert (result.status, (repo.path / "app.yaml").read_bytes()) == (0, b"pool: 15\r\n")


def test_a_file_that_a_filter_alters_is_not_written(repo):
    repo.git("config", "filter.redact.clean", "sed s/hunter2/redacted/")
    with_pool_permit(repo, "app.yaml").write(".gitattributes", "app.yaml filter=redact\n")
    result = repo.write("app.yaml", "pool: 15  # hunter2\n").land().replace("app.yaml", "15", "60").run("fix")
    assert (result.status, repo.read("app.yaml")) == (2, "pool: 60  # hunter2\n")
    assert "app.yaml is not on disk as it was judged" in result.err


def test_an_encoding_with_two_spellings_of_a_character_is_not_written_in_the_other_one(repo):
    # Both these bytes and 0x81E0 are U+2252 in this code page.
    text = b"# \x87\x90\npool: %d\n"
    with_pool_permit(repo, "app.yaml").write(".gitattributes", "app.yaml working-tree-encoding=CP932\n")
    result = repo.write("app.yaml", text % 15).land().write("app.yaml", text % 60).run("fix")
    assert (result.status, (repo.path / "app.yaml").read_bytes()) == (2, text % 60)
    assert "cannot keep the bytes of app.yaml in its working-tree-encoding, CP932" in result.err


def test_a_deleted_file_past_the_size_limit_does_not_come_back_as_zeros(repo):
    result = repo.policy().write("dump.sql", b"x" * (MOST_BYTES + 9)).land().delete("dump.sql").run("fix", "--undo")
    assert (result.status, (repo.path / "dump.sql").exists()) == (2, False)
    assert "dump.sql is too large, so nothing was written" in result.err


def test_a_line_separator_above_a_secret_does_not_unmask_it(repo):
    text = "# a\u2028# b\napiVersion: v1\nkind: Secret\nstringData: {pin: '%d'}\nmetadata:\n  name: db\n"
    repo.policy().write("db.yaml", (text % 71).encode()).land().write("db.yaml", (text % 93).encode())
    patch = printed_patch(repo, "--undo")
    assert (b"name: db" in patch, b"71" in patch, b"93" in patch) == (True, False, False)


def test_the_header_of_a_hunk_quotes_no_line_of_the_file(repo):
    text = "token: hunter2\n" + "# comment\n" * 5 + "pool: {}\n"
    with_pool_permit(repo, "app.yaml").write("app.yaml", text.format(15)).land().write("app.yaml", text.format(60))
    assert b"\n@@ -4,4 +4,4 @@\n" in printed_patch(repo)


def test_a_converted_line_end_stays_with_its_key_among_lone_carriage_returns(repo):
    text = b"level: %s\rpool: %d\r\n"
    with_pool_permit(repo, "app.yaml").write(".gitattributes", "app.yaml text\n")
    repo.write("app.yaml", text % (b"info", 15)).land()
    repo.write("app.yaml", b"level: debug\radded: 1\npool: 20\r\n")
    assert (repo.run("fix", "--undo").status, (repo.path / "app.yaml").read_bytes()) == (0, text % (b"info", 20))


def test_an_ident_keyword_keeps_its_hash_when_an_undo_restores_a_line_above_it(repo):
    text = b"first: 1\n%slevel: %s  # $Id: 0123abc $\npool: %d\n"
    with_pool_permit(repo, "app.yaml").write(".gitattributes", "app.yaml ident\n")
    repo.write("app.yaml", text % (b"gone: 1\r", b"info", 15)).land().write("app.yaml", text % (b"", b"debug", 20))
    assert (repo.run("fix", "--undo").status, (repo.path / "app.yaml").read_bytes().count(b"0123abc")) == (0, 1)
