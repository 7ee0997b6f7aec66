import shutil

import pytest

from tests.lsp.support import LONG, POOL, neovim, read_symbols, repository
from tests.support import wait_for

pytestmark = pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")


def test_marking_undoing_and_following(project):
    repository(project, long=LONG)
    with neovim(project.root) as nvim:
        nvim.edit("pool.py")
        assert nvim.lenses() == {1: "Not read", 7: "Not read"}
        assert nvim.act("Mark take as read", 2)
        assert nvim.act("Mark lines 7-8 as read", 7, 8)
        assert nvim.lenses() == {1: "Read by you", 7: "Partly read by you"}
        assert read_symbols(project) == {"take"}
        assert nvim.act("Undo your mark of give", 8)

        project.git("config", "user.email", "bob@example.invalid")
        project.call("read", "pool.py::give")
        wait_for(lambda: nvim.lenses()[7] == "Read by bob@example.invalid")

        nvim.command("2s/pop()/pop(0)/")
        assert nvim.lenses()[1] == "Not saved"
        nvim.command("write")
        assert nvim.lenses()[1] == "Changed since it was read"
        assert "+    item = pool.pop(0)" in nvim.hover(1)

        assert nvim.act("Go to the next unread code", 7)
        wait_for(lambda: nvim.text().startswith("def long"))
        assert not nvim.messages()


def test_only_saved_text_that_was_on_the_screen_earns(project):
    repository(project, long=LONG)
    with neovim(project.root) as nvim:
        nvim.edit("long.py")
        assert not nvim.act("Mark long as read", 1)
        assert "line 23 has not been on the screen" in nvim.messages()[-1]
        nvim.command("30,32fold | normal! G")
        assert not nvim.act("Mark lines 1-41 as read", 1, 41)
        assert "line 30 has not" in nvim.messages()[-1]
        nvim.command("normal! zR")
        assert nvim.act("Mark long as read", 1)

        nvim.edit("pool.py")
        offered = nvim.actions(2)["Mark take as read"]
        nvim.command("2s/pop()/pop(0)/")
        assert not nvim.actions(2)
        assert not nvim.run(offered)
        nvim.command("undo")
        project.write("pool.py", POOL.replace("pop()", "pop(1)"))
        assert not nvim.run(offered)
        assert "not what is on disk" in nvim.messages()[-1]
        nvim.command("edit!")
        nvim.attached()
        assert not nvim.run(offered)
        assert "changed since it was shown" in nvim.messages()[-1]
    assert read_symbols(project) == {"long"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_findings(project, encoding):
    repository(project)
    with neovim(project.root, encoding=encoding) as nvim:
        nvim.edit("pool.py")
        nvim.command("3Finding Logs [the](command:x) item")
        [shown] = wait_for(nvim.diagnostics)
        assert (shown["lnum"], shown["col"], shown["end_lnum"]) == (2, 4, 2)
        position = shown["user_data"]["lsp"]["range"]["end"]["character"]
        assert position == {"utf-8": 30, "utf-16": 26}[encoding]

        project.call("edit", shown["code"], also=["pool.py:9"], severity="high")
        project.call("comment", shown["code"], "Seen in production")
        wait_for(lambda: "Seen in production" in nvim.hover(3))
        assert "Also at pool.py:9" in nvim.hover(3)
        assert r"Logs \[the\](command:x) item" in nvim.hover(9)

        nvim.command("1s/$/\\r    assert pool/")
        wait_for(lambda: [each["lnum"] for each in nvim.diagnostics()] == [3, 9])
        nvim.command("write")
        wait_for(lambda: nvim.diagnostics()[0]["message"].endswith("(high, stale)"))
        assert nvim.diagnostics()[0]["lnum"] == 3
        assert nvim.act("Re-anchor: Logs [the](command:x) item", 4)
        assert [(each.line, each.stale) for each in project.call("findings")] == [(4, False)]
        assert nvim.act("Dismiss: Logs [the](command:x) item", 10)
        wait_for(lambda: not nvim.diagnostics())
    assert [each.status for each in project.call("findings", all=True)] == ["dismissed"]


def test_a_change_is_reviewed_in_its_diffs(project):
    repository(project, gone="def old():\n    return 1\n")
    project.git("switch", "-c", "topic")
    project.git("rm", "gone.py")
    project.write("pool.py", POOL.replace("    check(item)\n", "") + "\n\ndef size(p):\n    pass\n")
    with neovim(project.root, "--base", "main") as nvim:
        nvim.edit("pool.py")
        assert nvim.lenses() == {7: "Modified give: not reviewed", 12: "Added size: not reviewed"}
        assert "-    check(item)" in nvim.hover(7)
        assert nvim.act("Mark size as reviewed", 12)

        nvim.act("Mark give as reviewed", 8)
        wait_for(lambda: "-    check(item)" in nvim.text())
        assert project.call("status", base="main").reviewed_units == 1
        nvim.attached()
        assert nvim.act("Mark give as reviewed", 1)
        assert nvim.lenses() == {1: "Modified give: reviewed by you"}

        nvim.act("Go to the next unreviewed code", 1)
        wait_for(lambda: "-def old():" in nvim.text())
        nvim.attached()
        nvim.command("Finding Still called")
        assert nvim.act("Mark old as reviewed", 1)
        nvim.act("Go to the next unreviewed code", 1)
        assert nvim.messages() == ["Auwai: nothing is left for you: all is reviewed"]
    assert project.call("status", base="main").percent == 100
    assert [each.unit for each in project.call("findings", base="main")] == ["removed"]
    wait_for(lambda: not list(project.folder.glob("diffs-*")))


@pytest.mark.parametrize("in_git", [True, False])
def test_without_a_ledger_it_says_so_once_and_waits_for_one(project, in_git):
    project.write("pool.py", POOL)
    if in_git:
        project.commit()
    with neovim(project.root) as nvim:
        nvim.edit("pool.py")
        assert not nvim.lenses() and not nvim.actions(1)
        assert not project.folder.exists()
        project.call("index")
        wait_for(nvim.lenses)
        [said] = nvim.messages()
        assert ("run `auwai index`" if in_git else "is in no repository") in said

        shutil.rmtree(project.folder)
        wait_for(lambda: not nvim.lenses())
        assert not project.folder.exists()
