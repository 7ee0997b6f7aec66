import json
import os
import shutil
import sysconfig

import pytest

from auwai.errors import InputError
from tests.support import Project, chunk

KEPT = "def kept(x):\n    y = x + 1\n    return y\n"
OTHER = "def other():\n    return 2\n"


@pytest.fixture
def marked(project):
    project.write("a.py", f"{KEPT}\n\n{OTHER}")
    project.commit()
    project.call("index")
    project.call("read", "a.py::kept")
    project.call("label", "a.py::kept", "adds one")
    project.call("record", "a.py:2", "why one?")
    project.commit()
    return project


def state(project):
    """Where the read code and the finding are, with no refresh asked for."""
    project.call("catch_up", None)
    (finding,) = project.call("findings")
    read = [(each.path, each.label) for each in project.call("chunks") if each.read]
    return read, (finding.path, finding.line, finding.stale)


def index_file(project):
    return (project.folder / "chunks.jsonl").read_bytes()


def test_state_survives_shifts_renames_moves_and_branches(marked):
    marked.write("a.py", "import os\n" * 49 + f"\n{KEPT}\n\n{OTHER}")
    assert state(marked) == ([("a.py", "adds one")], ("a.py", 52, False))
    marked.git("mv", "a.py", "b.py")
    assert state(marked) == ([("b.py", "adds one")], ("b.py", 52, False))
    marked.write("b.py", OTHER)
    marked.write("lib/c.py", KEPT.replace("\n", "\r\n"))
    here = ([("lib/c.py", "adds one")], ("lib/c.py", 2, False))
    assert state(marked) == here
    marked.commit()
    marked.git("switch", "-c", "edit")
    marked.write("lib/c.py", KEPT.replace("1", "2"))
    marked.commit()
    assert state(marked) == ([], ("a.py", 2, True))
    marked.git("switch", "main")
    assert state(marked) == here
    marked.assert_verified()


@pytest.mark.parametrize("method", ["status", "chunks", "findings", "map"])
def test_no_answer_counts_edited_code_as_read(marked, method):
    marked.write("a.py", KEPT.replace("1", "2"))
    marked.call(method)
    assert marked.sql("SELECT read, stale FROM coverage") == [(0, 1)]


def test_answers_follow_a_rename_and_its_undoing_with_no_refresh(marked):
    marked.git("mv", "a.py", "b.py")
    assert [(found.path, found.stale) for found in marked.call("findings")] == [("b.py", False)]
    marked.git("rm", "--force", "b.py")
    assert marked.call("status").read_chunks == 0
    marked.git("reset", "--hard")
    assert marked.call("status").read_chunks == 1


def test_a_gate_sees_new_files(marked):
    marked.call("read", ".")
    marked.run("status", "--fail-under", "100")
    marked.write("new.py", "x = 1\n")
    marked.run("status", "--fail-under", "100", code=1)
    assert marked.call("read", "new.py").chunks == 1


def test_a_line_written_by_hand_means_the_file_as_it_is_now(marked):
    marked.write("b.py", OTHER)
    marked.call("refresh")
    marked.write("b.py", f"def first():\n    pass\n\n\n{OTHER}")
    marked.put_findings({"path": "b.py", "line": 2, "text": "by hand"})
    assert marked.sync().stale_findings == 0
    assert marked.call("findings")[0].symbol == "first"


def test_refresh_parses_only_what_changed_and_equals_index(project):
    stdlib = sysconfig.get_path("stdlib")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(f"{stdlib}/json", project.root / "json", ignore=ignore)
    project.call("index")
    project.call("read", "json/decoder.py")
    (project.root / "json/tool.py").unlink()
    (project.root / "json/encoder.py").touch()
    (project.root / "json/decoder.py").rename(project.root / "json/z.py")
    project.write("a.py", KEPT)
    assert project.call("refresh").parsed_files == 2
    refreshed = index_file(project)
    assert b'"read_count":1' in refreshed
    project.call("index")
    assert index_file(project) == refreshed


def test_worker_processes_give_the_same_index(project):
    for number in range(12):
        project.write(f"f{number}.txt", "".join(f"line {number} {n}\n" for n in range(16_000)))
    project.run("index")
    parallel = index_file(project)
    project.call("index")
    assert index_file(project) == parallel


def test_touching_a_file_logs_nothing(marked):
    before = marked.actions("sync")
    (marked.root / "a.py").touch()
    assert marked.call("catch_up", None) is None
    assert marked.actions("sync") == before


def test_every_skipped_file_has_its_reason(project):
    project.write(".auwai/config.toml", "[index]\nmax_file_bytes = 100\n")
    project.write("binary", b"\0\1")
    project.write("large.py", "x = 1\n" * 100)
    project.write("wide.txt", "text".encode("utf-16"))
    project.write(os.fsdecode(b"caf\xe9.py"), KEPT)
    project.write("back\\slash.py", KEPT)
    project.write("latin.py", b"# caf\xe9\n")
    os.symlink("/etc/hostname", project.root / "link")
    assert project.call("index").chunks == 1
    listed = json.loads((project.folder / "files.json").read_text())["files"]
    assert {entry["path"]: entry.get("skip_reason") for entry in listed} == {
        "back%slash.py": "backslash in name",
        "binary": "binary",
        "caf%xe9.py": "name not UTF-8",
        "large.py": "too large",
        "latin.py": None,
        "link": "symlink",
        "wide.txt": "UTF-16",
    }
    assert project.call("catch_up", None) is None
    assert "too large" in project.run("read", "large.py", code=1).stderr


def test_a_change_of_settings_takes_effect_on_refresh(marked):
    marked.write(".auwai/config.toml", '[scopes]\nvendor = ["a.py"]\n')
    marked.call("refresh")
    assert {each.scope for each in marked.call("chunks")} == {"vendor"}
    marked.write(".auwai/config.toml", "[index]\nexlude = []\n")
    assert "did you mean 'exclude'" in marked.run("refresh", code=1).stderr


@pytest.mark.parametrize("content", [json.dumps(chunk("theirs")) + end for end in ("", "\n{")])
def test_another_producers_index_is_replaced_only_by_force(marked, content):
    marked.write(".auwai/chunks.jsonl", content)
    marked.write("a.py", f"{KEPT}\n# edited\n")
    for method in ("index", "refresh"):
        with pytest.raises(InputError, match="--force"):
            marked.call(method)
    marked.call("export")
    assert index_file(marked) == content.encode()
    marked.call("index", force=True)
    assert state(marked)[0] == [("a.py", "adds one")]


@pytest.mark.parametrize("lose_ledger", [False, True])
def test_the_index_stays_ours_through_a_crash_between_its_files(marked, lose_ledger):
    before = index_file(marked)
    marked.write("b.py", OTHER)
    marked.call("refresh")
    marked.write(".auwai/chunks.jsonl", before)
    if lose_ledger:
        marked.delete_ledger()
    assert marked.call("refresh").chunks == 3


def test_an_interrupt_leaves_the_last_good_state(marked):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    before = index_file(marked), sorted(os.listdir(marked.folder))
    marked.write("b.py", OTHER)
    with pytest.raises(KeyboardInterrupt):
        marked.call("index", progress=interrupt)
    assert (index_file(marked), sorted(os.listdir(marked.folder))) == before
    assert marked.call("refresh").added == 1


def test_export_brings_a_lost_ledger_back(marked):
    before = marked.call("chunks"), marked.call("findings")
    marked.call("export")
    assert marked.actions("read") == ["read"]
    marked.delete_ledger()
    marked.sync()
    assert (marked.call("chunks"), marked.call("findings")) == before
    assert marked.call("has_own_index")


def test_another_producers_index_exports_to_a_folder(project, tmp_path):
    theirs = project.put_chunks(chunk("a"), chunk("b", "b.py")).read_bytes()
    project.call("read", "a")
    project.call("record", "b", "text")
    copy = Project(tmp_path / "copy")
    for _ in range(2):
        project.call("export", copy.folder)
    assert index_file(project) == theirs
    assert (copy.call("chunks"), copy.call("findings")) == (
        project.call("chunks"),
        project.call("findings"),
    )
    assert not copy.call("has_own_index")
    copy.put_chunks(chunk("z"))
    with pytest.raises(InputError, match="--force"):
        project.call("export", copy.folder)


def test_the_pages_keep_markup_as_text_and_stale_findings_apart(marked):
    marked.call("record", "a.py::other", "<img src=x> [a](b)\n# not_a_heading")
    assert (
        "&lt;img src=x&gt; \\[a\\](b) \\# not_a_heading"
        in (marked.folder / "findings.md").read_text()
    )
    marked.write("a.py", OTHER)
    marked.call("refresh")
    current, stale = (marked.folder / "findings.md").read_text().split("## Stale")
    assert "why one?" in stale and "why one?" not in current


def test_the_map_stays_short(project):
    project.put_chunks(*(chunk(f"c{n}", f"d{n % 900}/f{n}.py") for n in range(3000)))
    project.call("export")
    assert 100 < (project.folder / "map.md").read_text().count("\n") < 420
