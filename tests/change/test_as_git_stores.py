"""Filters, encodings, links and modes: the same units, whether a file is committed or touched."""

import os
import shlex
import sys
from hashlib import sha256

import pytest

from auwai.git import change, commits, history
from tests.change.support import Branch, module

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
EDIT = ["-    b_b = b_a + 1", "+    b_b = b_a + 2"]
OLD, NEW = module("a", "b"), module("a", "b", b=2)
# Git LFS in small: contents are kept in a folder, and each one that is asked for is noted.
LFS = r"""
import hashlib, pathlib, sys
store, data = pathlib.Path(__file__).parent, sys.stdin.buffer.read()
if data.startswith(b"version "):
    if sys.argv[1] == "smudge":
        oid = data.split()[3][7:].decode()
        (store / f"asked-{oid}").touch()
        data = (store / oid).read_bytes()
elif sys.argv[1] == "clean":
    oid = hashlib.sha256(data).hexdigest()
    (store / oid).write_bytes(data)
    first = "version https://git-lfs.github.com/spec/v1"
    data = f"{first}\noid sha256:{oid}\nsize {len(data)}\n".encode()
sys.stdout.buffer.write(data)
"""


@pytest.fixture
def branch(branch, tmp_path):
    (tmp_path / "lfs.py").write_text(LFS)
    branch.git("init")
    for way in ("clean", "smudge"):
        branch.git("config", f"filter.rot.{way}", ROT13)
        lfs = shlex.join([sys.executable, str(tmp_path / "lfs.py"), way])
        branch.git("config", f"filter.lfs.{way}", lfs)
    return branch


def touch(branch):
    for name in branch.git("ls-files", "-z").split("\0")[:-1]:
        os.utime(branch.root / name, (1e9, 1e9), follow_symlinks=False)


def settled(branch):
    """The units, which neither a commit nor new times on the files alter."""

    def units():
        return [(u.id, u.kind, u.path, u.text) for u in branch.units(patch=True)]

    before = units()
    branch.commit()
    assert units() == before
    touch(branch)
    assert units() == before
    return branch.left()


@pytest.mark.parametrize(
    ("attributes", "encoding", "end"),
    [
        ("filter=rot", "utf-8", "\n"),
        ("filter=rot text eol=crlf", "utf-8", "\r\n"),
        ("filter=lfs -text", "utf-8", "\n"),
        ("working-tree-encoding=ISO-8859-1", "latin-1", "\n"),
        ("working-tree-encoding=UTF-16LE", "utf-16-le", "\n"),
        ("working-tree-encoding=IBM037", "cp037", "\n"),
    ],
)
def test_an_edit_to_a_converted_file_is_readable(branch, attributes, encoding, end):
    old, new = (f"# \xe9\n{text}".replace("\n", end).encode(encoding) for text in (OLD, NEW))
    branch.start({".gitattributes": f"m.py {attributes}\n", "m.py": old}).write("m.py", new)
    assert settled(branch) == [("modified", "m.py", "b")]
    assert branch.lines_left() == EDIT
    branch.review()
    assert branch.passes()


def test_a_review_of_a_filtered_file_reaches_the_index_below_gits_root(branch):
    branch.start({".gitattributes": "/sub/m.py filter=rot\n", "sub/m.py": OLD})
    inner = Branch(branch.root / "sub")
    inner.folder.mkdir()
    inner.read_all()
    inner.write("m.py", NEW)
    assert inner.lines_left() == EDIT
    inner.review()
    assert inner.read_symbols() == {"a", "b"}


def test_an_expanded_id_is_as_on_disk(branch):
    branch.start({".gitattributes": "m.py ident\n", "m.py": f"ID = '$Id$'\n\n\n{OLD}"})
    (branch.root / "m.py").unlink()
    branch.git("checkout", "m.py")
    branch.replace("m.py", "b_a + 1", "b_a + 2")
    assert settled(branch) == [("modified", "m.py", "b")]


def test_line_ends_that_a_filter_stores_are_a_unit(branch):
    branch.start({".gitattributes": "m.py filter=rot\n", "m.py": OLD})
    branch.write("m.py", OLD.replace("\n", "\r\n"))
    assert settled(branch) == [("file", "m.py", "")]


def test_crlf_that_git_already_stores_is_kept(branch):
    branch.start({"m.py": OLD.replace("\n", "\r\n"), "same.py": "a\r\n"})
    branch.git("config", "core.autocrlf", "true")
    branch.write("m.py", NEW.replace("\n", "\r\n"))
    assert settled(branch) == [("modified", "m.py", "b")]


@pytest.mark.parametrize("attribute", ["ident", "filter=lfs", "text"])
def test_attributes_that_a_change_adds_hide_nothing_that_it_commits(branch, attribute):
    branch.start({"m.py": "a = '$Id$'\n"}).write("m.py", "a = '$Id: '; run(); ' $'\r\n")
    branch.commit()
    branch.write(".gitattributes", f"m.py {attribute}\n")
    touch(branch)
    assert "+a = '$Id: '; run(); ' $'" in branch.lines_left()
    assert ("file", "m.py", "") in branch.left()


def test_what_a_checkout_writes_over_is_still_shown(branch):
    branch.start({"m.py": "a = '$Id$'\n"}).write("m.py", "a = '$Id:';run();'$'\n")
    branch.commit()
    branch.put({".gitattributes": "m.py ident\n", "m.py": None})
    branch.git("checkout", "m.py")
    touch(branch)
    assert "+a = '$Id:';run();'$'" in branch.lines_left()


def test_one_blob_is_shown_as_each_of_its_files_has_it(branch):
    branch.start({".gitattributes": "a.py filter=rot\n"}).put({"a.py": "run\n", "b.py": "eha\n"})
    settled(branch)
    assert branch.lines_left() == ["+run", "+eha"]


def test_lfs_downloads_only_the_old_version_of_a_text(branch, tmp_path):
    files = {"a.bin": "\0old", "gone.csv": "gone\n", "m.csv": "old\n"}
    branch.start({".gitattributes": "*.bin filter=lfs\n*.csv filter=lfs\n", **files})
    branch.put({"a.bin": "\0new", "gone.csv": None, "m.csv": "new\n"})
    assert [kind for kind, _, _ in settled(branch)] == ["file", "file", "modified"]
    old = sha256(b"old\n").hexdigest()
    assert [file.name for file in tmp_path.glob("asked-*")] == [f"asked-{old}"]
    branch.review()
    branch.write("a.bin", branch.git("show", "HEAD:a.bin"))  # as where it was never downloaded
    assert branch.passes()


def test_a_link_that_is_checked_out_as_a_file_stays_a_link(branch):
    (branch.root / "link").symlink_to("a.py")
    branch.start({"a.py": OLD}).git("config", "core.symlinks", "false")
    branch.put({"link": None})
    branch.write("link", "b.py")
    assert settled(branch) == [("file", "link", "")]
    assert "points to b.py" in branch.units()[0].note


def test_a_mode_that_git_ignores_is_no_unit(branch):
    branch.start({"a.py": OLD}).git("config", "core.fileMode", "false")
    for name, text in (("a.py", NEW), ("b.py", "b = 1\n")):
        branch.write(name, text).chmod(0o755)
    assert [kind for kind, _, _ in settled(branch)] == ["modified", "added"]


def test_looking_writes_nothing_to_git(branch):
    branch.start({".gitattributes": "m.py filter=rot\n", "m.py": OLD}).write("m.py", NEW)
    branch.git("config", "core.splitIndex", "true")
    branch.git("status")
    before = set(branch.root.glob(".git/**/*"))
    change.contents(branch.root, change.changed_files(branch.root, "main"), 1000)
    assert set(branch.root.glob(".git/**/*")) == before


@pytest.mark.parametrize("way", ["ids", "sizes", "paths", "from the top", "versions"])
def test_a_partial_clone_fetches_once(branch, tmp_path, monkeypatch, way):
    made = []
    for n in range(13):
        branch.put({"sub/a.py": f"a{n}", "sub/[b].py": f"b{n}", "sub/b.py": f"other{n}"})
        made.append(branch.commit())
    branch.git("config", "uploadpack.allowFilter", "true")
    branch.git("clone", "--filter=blob:none", branch.root.as_uri(), "../clone")
    root, trace = tmp_path / "clone/sub", tmp_path / "trace"
    absent = ["1" * 40, "2" * 40]
    ids = [commits.blob_id(b"a%d" % n, made[0]) for n in range(13)]
    texts = {b"a%d" % n for n in range(13)}
    monkeypatch.setenv("GIT_TRACE", str(trace))
    if way == "ids":
        assert set(commits.blobs(root, ids).values()) == texts
    elif way == "sizes":
        assert commits.sizes(root, ids).keys() == set(ids)
    elif way == "versions":
        assert set(history.versions(root, "HEAD", "a.py", ())) == texts
    else:
        folder = "./" if way == "paths" else "sub/"
        names = [f"{c}:{folder}{f}" for c in absent + made for f in ("a.py", "[b].py", "none.py")]
        assert set(commits.blobs(root, names).values()) == texts | {b"b%d" % n for n in range(13)}
    assert trace.read_text().count("built-in: git upload-pack") == 1
