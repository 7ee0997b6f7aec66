"""What needs no editor. Here none reports its screen, unless a test says so."""

from contextlib import closing, contextmanager

import pytest

from auwai.errors import AuwaiError
from auwai.lsp import commands
from auwai.lsp.commands import Order
from auwai.lsp.desk import Desk
from auwai.lsp.screen import Buffer, Screen
from tests.lsp.support import POOL, read_symbols, repository


@contextmanager
def desk_of(project, base=None, screen=None):
    with closing(Desk(project.ledger(), base, screen or Screen())) as desk:
        yield desk


def held(project, text=POOL, name="pool.py"):
    return Buffer.of(project.root / name, text)


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + POOL, POOL.replace("\n", "\r\n"), POOL.rstrip()],
    ids=["bom", "crlf", "end"],
)
def test_line_ends_make_no_difference(project, saved):
    with desk_of(repository(project, pool=saved)) as desk:
        commands.mark(desk, held(project), Order(first=8))
    assert read_symbols(project) == {"give"}


def test_text_in_another_encoding_is_refused_by_name(project):
    text = POOL.replace("😀", "")
    repository(project, pool=text.encode("latin-1"))
    with desk_of(project) as desk, pytest.raises(AuwaiError, match="not UTF-8"):
        commands.mark(desk, held(project, text), Order(first=2))


@pytest.mark.parametrize("command", [commands.mark, commands.undo, commands.record])
def test_unsaved_text_is_refused(project, command):
    with desk_of(repository(project)) as desk, pytest.raises(AuwaiError, match="save or reload"):
        command(desk, held(project, "\n" + POOL), Order(first=2, last=3, text="x"))


def test_a_finding_is_not_put_on_lines_that_changed_while_it_was_written(project):
    with desk_of(repository(project)) as desk, pytest.raises(AuwaiError, match="changed since"):
        commands.record(desk, held(project), Order(first=2, lines=["    other()"], text="x"))


@pytest.mark.parametrize("now", ["", "    skip(item)\n"], ids=["deleted", "edited"])
def test_what_changed_off_the_screen_must_be_seen_again(project, now):
    screen, text = Screen(), "\n\n" + POOL.replace("    check(item)\n", now)
    screen.is_reported = True
    screen.note(held(project), range(1, 11))
    with desk_of(repository(project, pool=text), screen=screen) as desk:
        with pytest.raises(AuwaiError, match="line 9 has not been on the screen"):
            commands.mark(desk, held(project, text), Order(first=10))
        commands.mark(desk, held(project, text), Order(first=3))
    assert read_symbols(project) == {"take"}


def test_an_edit_is_reviewed_only_in_its_diff_and_only_as_that_showed_it(project):
    repository(project).write("pool.py", text := POOL.replace("    check(item)\n", ""))
    with desk_of(project, "main") as desk:
        with pytest.raises(AuwaiError, match="open the diff"):
            commands.mark(desk, held(project, text), Order(first=1, last=9))
        file = commands.mark(desk, held(project, text), Order(first=8)).file
        desk.opened(sheet := Buffer.of(file, file.read_text()))
        project.write("pool.py", text.replace("append", "extend"))
        with pytest.raises(AuwaiError, match="changed since"):
            commands.mark(desk, sheet, Order())
    assert project.call("status", base="main").reviewed_units == 0


def test_an_agents_read_is_named_and_stays_yours_to_do(project):
    with repository(project).ledger(agent=True, session="bot") as agent:
        agent.show("pool.py")
        agent.read("pool.py")
    with desk_of(project) as desk:
        assert [each.summary("read") for each in desk.pieces(held(project))] == [
            "Read by an agent"
        ] * 2
        assert desk.next(held(project), 1).line == 7


def test_saving_an_ignored_file_does_not_index_it(project):
    project.write(".gitignore", "secret.py\n")
    with desk_of(repository(project)) as desk:
        project.write("secret.py", POOL)
        project.write("new.py", POOL)
        desk.catch_up({"secret.py", "new.py"})
        assert not desk.pieces(held(project, name="secret.py"))
        assert len(desk.pieces(held(project, name="new.py"))) == 2
