"""Marks on text that stands in more than one place, with our own index."""

import pytest

CLOSING = "class {}:\n    def close(self):\n        pass\n"
TWIN = "if MODE == '{}':\n    def allowed(user):\n        return True\n\n"


def modes(project, *names, path="auth.py"):
    """Write a twin under each mode, and return the modes whose twin is read."""
    project.write(path, "".join(map(TWIN.format, names)))
    project.call("refresh")
    twins = [each for each in project.call("chunks", path) if each.symbol]
    project.assert_verified()
    return [name for name, twin in zip(names, twins, strict=True) if twin.read]


def finding(project):
    (found,) = project.call("findings")
    return None if found.stale else (found.path, found.line)


def test_a_mark_on_one_twin_is_in_doubt_while_their_number_differs(project):
    modes(project, "demo", "live")
    project.call("read", "auth.py:2")
    project.call("record", "auth.py:3", "always true")
    for names in (["live"], ["demo"], ["staging", "demo", "live"]):
        assert (modes(project, *names), finding(project)) == ([], None)
    assert (modes(project, "demo", "live"), finding(project)) == (["demo"], ("auth.py", 3))


def test_twins_that_were_all_read_stay_read_but_no_finding_jumps(project):
    modes(project, "demo", "live")
    project.call("read", "auth.py:2")
    project.call("record", "auth.py:3", "always true")
    project.call("read", "auth.py:6")
    assert (modes(project, "live"), finding(project)) == (["live"], None)
    assert modes(project, "staging", "demo", "live") == ["demo", "live"]
    project.call("read", "auth.py:6", undo=True)
    assert modes(project, "staging", "demo", "live") == []


@pytest.mark.parametrize(("names", "line"), [(["new", "old"], 7), (["old", "new"], 3)])
def test_a_first_copy_inherits_nothing_wherever_it_is_put(project, names, line):
    modes(project, "old")
    project.call("read", "auth.py")
    project.call("record", "auth.py:3", "always true")
    assert (modes(project, *names), finding(project)) == (["old"], ("auth.py", line))


@pytest.mark.parametrize("edited", ["listen = local\nverify = off\n", ""])
@pytest.mark.parametrize("keep", ["copy", "rename"])
def test_a_finding_stays_off_the_backup_of_its_file(project, keep, edited):
    path = project.write("server.conf", "listen = all\nverify = off\n")
    project.call("index")
    project.call("record", "server.conf:2", "not verified")
    project.write("server.conf.orig", path.read_bytes())
    if keep == "rename":
        path.unlink()
        project.call("refresh")
        assert finding(project) == ("server.conf.orig", 2)
    project.write("server.conf", edited)
    project.call("refresh")
    assert finding(project) is None


@pytest.fixture
def crates(project):
    """Identical files, of which one is read, and a file with twins, of which one is."""
    for name in ("cli", "core"):
        project.write(f"crates/{name}/LICENSE", "Free to use.\n")
        project.write(f"crates/{name}/lib.py", CLOSING.format(name))
    modes(project, "demo", "live", path="crates/auth.py")
    project.call("read", "crates/cli", "crates/auth.py:6")
    project.call("record", "crates/cli/lib.py:3", "closes nothing")
    project.commit()
    return project


def states(project):
    return [(each.path.partition("/")[2], each.read) for each in project.call("chunks")]


@pytest.mark.parametrize("first", [("status",), ("index",), ("show", "moved/cli/LICENSE")])
def test_a_renamed_file_keeps_its_marks_on_repeated_text(crates, first):
    before = states(crates)
    crates.git("mv", "crates", "moved")
    crates.call(*first)
    assert (states(crates), finding(crates)) == (before, ("moved/cli/lib.py", 3))
    crates.git("mv", "moved", "further")
    assert (states(crates), finding(crates)) == (before, ("further/cli/lib.py", 3))
    crates.git("reset", "--hard")
    assert (states(crates), finding(crates)) == (before, ("crates/cli/lib.py", 3))
    crates.assert_verified()


def test_a_file_that_was_edited_after_it_was_read_keeps_them_too(crates):
    crates.write("crates/cli/lib.py", "import os\n\n\n" + CLOSING.format("cli"))
    before = states(crates)
    crates.git("mv", "crates", "moved")
    assert states(crates) == before


def test_an_edit_after_a_rename_is_a_change_to_what_was_read(crates):
    crates.git("mv", "crates", "moved")
    crates.call("refresh")
    crates.write("moved/cli/lib.py", CLOSING.format("cli").replace("pass", "return"))
    assert "+        return" in crates.call("diff", "moved/cli/lib.py")[0].diff
    (stale,) = crates.call("findings", "moved/cli", stale=True)
    assert crates.call("reanchor", stale.id).path == "moved/cli/lib.py"
    crates.assert_verified()


def test_an_identical_file_that_was_there_all_along_inherits_nothing(crates):
    crates.git("rm", "-r", "crates/cli")
    assert [path for path, read in states(crates) if read] == ["auth.py"]


def test_a_merge_brings_the_renames(crates, tmp_path):
    crates.git("mv", "crates", "moved")
    before = states(crates)
    (crates.folder).rename(tmp_path / "old")
    crates.call("index")
    crates.call("merge", tmp_path / "old/auwai.sqlite")
    assert states(crates) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rs", "use a;\n\n#[admin]\n\n// Why.\n\n#[inline]\nfn purge() {\n    clear()\n}\n"),
        ("a.rs", "impl A {\n    #[admin]\n\n    fn purge() {\n        clear()\n    }\n}\n"),
        ("a.ts", "class A {\n  @admin()\n  // Why.\n\n  purge() {\n    clear();\n  }\n}\n"),
        ("a.js", "class A {\n  @admin\n\n  purge() {\n    clear();\n  }\n}\n"),
        ("a.ts", "@admin()\n\nexport class purge {\n}\n"),
        ("a.py", "@admin\n\n# Why.\n\ndef purge():\n    clear()\n"),
        ("A.java", "class A {\n  @admin\n\n  void purge() {\n    clear();\n  }\n}\n"),
        ("a.cs", "class A {\n  [admin]\n\n  void purge() {\n    clear();\n  }\n}\n"),
        ("a.kt", "import b\n\n@admin\n\nfun purge() {\n  clear()\n}\n"),
        ("a.kt", '@admin("x")\n\n// Why.\n\nfun purge() {\n  clear()\n}\n'),
        ("a.php", "<?php\n\n#[admin]\n\nfunction purge() {\n  clear();\n}\n"),
        ("a.cpp", "[[admin]]\n\nvoid purge() {\n  clear();\n}\n"),
        ("a.c", "__attribute__((admin))\n\nvoid purge() {\n  clear();\n}\n"),
    ],
    ids=lambda value: value[:6],
)
def test_an_attribute_that_stands_apart_is_part_of_its_definition(project, name, text):
    project.write(name, text)
    project.call("index")
    project.call("read", name)
    without = "".join(line for line in text.splitlines(True) if "admin" not in line)
    for changed in (text.replace("admin", "anyone"), without):
        project.write(name, changed)
        assert not project.call("show", f"{name}::purge")[0].chunk.read
