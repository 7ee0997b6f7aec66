import apsw
import pytest

from auwai import packs
from tests.packs.support import (
    EXAMPLES,
    NOTES,
    call,
    column,
    database,
    needs_shell,
    refusal,
    shell,
    sql,
    write_pack,
)

NOW = "TEXT NOT NULL DEFAULT (datetime('now'))"


def notes_with(columns):
    return NOTES.replace("body TEXT", columns)


def start(schema=NOTES):
    write_pack(schema)
    call("save", body="mine")


def test_an_unchanged_schema_is_not_applied_again():
    start()
    before = database().read_bytes()
    (write_pack() / "schema.sql").write_bytes(NOTES.replace("\n", "\r\n").encode("utf-8-sig"))
    assert column("body") == ["mine"]
    assert database().read_bytes() == before


@pytest.mark.parametrize("kind", ["TEXT DEFAULT 'a,b)'", NOW, "TEXT UNIQUE DEFAULT (random())"])
@pytest.mark.parametrize("route", ["create", "alter", "both", "extend"])
def test_a_column_is_added_once(route, kind):
    start()
    schema = notes_with(f"added {kind}, body TEXT") if route in ("create", "both") else NOTES
    if route in ("alter", "both"):
        schema += f"ALTER TABLE notes ADD COLUMN added {kind}; -- new\n"
    settings = {"extends_columns": {"notes": {"added": kind}}} if route == "extend" else {}
    write_pack(schema, settings=settings)
    [row] = call("find")["rows"]
    assert (row["id"], row["body"], bool(row["added"])) == (1, "mine", True)
    write_pack(schema + "-- touched", settings=settings)
    call("save", body="next")
    first, second = call("find")["rows"]
    assert first == row
    assert second["added"]


def test_adding_a_column_keeps_all_that_hangs_on_the_table():
    rest = """
        CREATE TABLE child (note REFERENCES notes ON DELETE CASCADE);
        CREATE VIRTUAL TABLE words USING fts5(body, content=notes, content_rowid=id);
        CREATE VIEW bodies AS SELECT body FROM notes;
        CREATE TRIGGER copy AFTER INSERT ON notes BEGIN
          INSERT INTO child VALUES (NEW.id);
          INSERT INTO words (rowid, body) VALUES (NEW.id, NEW.body);
        END;"""
    start(NOTES + rest)
    sql("CREATE INDEX by_hand ON notes (body); UPDATE sqlite_sequence SET seq = 40")
    write_pack(notes_with(f"body TEXT, seen {NOW}") + rest)
    assert call("save", body="next")["id"] == 41
    assert sql("SELECT * FROM child") == [(1,), (41,)]
    assert sql("SELECT * FROM bodies") == [("mine",), ("next",)]
    assert sql("SELECT rowid FROM words('mine OR next')") == [(1,), (41,)]
    assert sql("SELECT name FROM pragma_index_list('notes')") == [("by_hand",)]
    assert sql("PRAGMA foreign_key_check; PRAGMA integrity_check") == [("ok",)]


def test_a_full_text_table_can_be_owned_and_extended():
    start("CREATE VIRTUAL TABLE notes USING fts5(body)")
    write_pack("CREATE VIRTUAL TABLE notes USING fts5(body, title)")
    assert call("save", body="next", title="t")["id"] == 2
    assert sql("SELECT * FROM notes('mine')") == [("mine", None)]


def test_edited_and_removed_definitions_take_effect():
    trigger = "CREATE TRIGGER t AFTER INSERT ON notes BEGIN UPDATE notes SET n = {}; END;"
    index = "CREATE UNIQUE INDEX IF NOT EXISTS i ON notes (body);"
    start(notes_with("body TEXT DEFAULT 'old', n") + index + trigger.format(1))
    write_pack(notes_with("body TEXT DEFAULT 'mine', n") + trigger.format(2))
    call("save")
    assert sql("SELECT body, n FROM notes") == [("mine", 2), ("mine", 2)]


def test_seeds_do_not_double_and_backfills_run_once():
    seeds = "INSERT OR IGNORE INTO notes (body) VALUES ('a;'), ('b')"
    start(NOTES + seeds)
    call("update", where={"id": 1}, body="edited")
    write_pack(NOTES + "-- touched\n" + seeds)
    assert column("body") == ["edited", "b", "mine"]
    grown = NOTES + "INSERT INTO notes VALUES (NULL, 'b'), (NULL, 'c');"
    grown += "ALTER TABLE notes ADD n DEFAULT 0; UPDATE notes SET n = n + 1;"
    for schema in (grown, grown + "-- touched"):
        write_pack(schema)
        assert (column("body"), column("n")) == (["edited", "b", "mine", "c"], [1] * 4)


def test_a_changed_seed_leaves_an_edited_row_with_its_key():
    start(NOTES + "INSERT INTO notes VALUES (10, 'a')")
    call("update", where={"id": 10}, body="edited")
    write_pack(NOTES + "INSERT INTO notes VALUES (10, 'a'), (20, 'b')")
    assert column("body") == ["edited", "mine", "b"]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (notes_with("body TEXT, a TEXT") + "\nCREATE TABEL x (y);", 'schema.sql:3: near "TABEL"'),
        (notes_with("body TEXT DEFAULT '\xa0',\na\xa0TEXT"), "schema.sql:2: a no-break space"),
        (notes_with("body TEXT, a TEXT NOT NULL"), "add a DEFAULT"),
        (notes_with("body TEXT UNIQUE ON CONFLICT REPLACE"), "UNIQUE constraint failed"),
        (
            "BEGIN;" + notes_with("body TEXT, a") + "COMMIT; CREATE UNIQUE INDEX i ON notes (body)",
            "UNIQUE constraint failed",
        ),
    ],
)
def test_a_schema_that_fails_changes_nothing(schema, expected):
    start()
    call("save", body="mine")
    before = database().read_bytes()
    write_pack(schema)
    assert expected in refusal(call, "recent")
    assert database().read_bytes() == before


OLD = notes_with("body TEXT, mood TEXT")


@pytest.mark.parametrize(
    ("schema", "expected", "rest"),
    [
        (NOTES, "drops or renames notes.mood", {}),
        (notes_with("body TEXT, feel TEXT"), "drops or renames notes.mood", {"feel": None}),
        (OLD + "ALTER TABLE notes DROP COLUMN mood", "drops or renames notes.mood", {}),
        (OLD + "ALTER TABLE notes RENAME mood TO feel", "renames notes.mood", {"feel": "07"}),
        (notes_with("body TEXT, mood INTEGER"), "changes the type of notes.mood", {"mood": 7}),
    ],
)
def test_a_loss_waits_for_a_major_version_and_a_rebuild(schema, expected, rest):
    write_pack(OLD)
    call("save", body="mine", mood="07")
    before = database().read_bytes()
    write_pack(schema, version="1.9.0")
    assert expected in refusal(call, "recent")
    assert "raise the major version in pack.yml to 2" in refusal(packs.Pack("demo").rebuild)
    write_pack(schema, version="2.0.0")
    assert "or run `auwai pack rebuild demo`" in refusal(call, "save", body="x")
    assert database().read_bytes() == before

    result = packs.Pack("demo").rebuild()
    assert result.rows == {"notes": 1}
    assert call("find")["rows"] == [{"id": 1, "body": "mine", **rest}]
    backup = apsw.Connection(str(result.backup))
    assert backup.execute("SELECT * FROM notes").fetchall() == [(1, "mine", "07")]


def test_a_removed_table_or_extension_is_a_loss_too():
    write_pack(NOTES + "CREATE TABLE old (a)", settings={"extends_columns": {"notes": {"x": ""}}})
    call("save", body="mine")
    write_pack(version="2")
    assert "drops or renames old, notes.x" in refusal(call, "recent")
    assert packs.Pack("demo").rebuild().dropped == ("old", "notes.x")
    assert call("find")["rows"] == [{"id": 1, "body": "mine"}]
    assert sql("SELECT 1 FROM sqlite_schema WHERE name = 'old'") == []


def test_a_rebuild_that_fails_changes_nothing():
    start(OLD)
    before = database().read_bytes()
    write_pack(notes_with("body TEXT, feel TEXT NOT NULL"), version="2.0.0")
    assert "NOT NULL" in refusal(packs.Pack("demo").rebuild)
    assert database().read_bytes() == before
    assert list(database().parent.glob("backups/*")) == []


@needs_shell
def test_a_database_from_the_stock_shell_opens_with_its_rows():
    schema = (EXAMPLES / "coach" / "schema.sql").read_text()
    shell(
        f"PRAGMA journal_mode = wal; {schema} INSERT INTO vocabulary (word) VALUES ('ayer');",
        "coach",
    )
    assert packs.link(EXAMPLES / "coach").warnings == ()
    call("save", "vocabulary", "coach", word="hoy")
    assert column("word", "vocabulary", "coach") == ["ayer", "hoy"]
    assert shell("SELECT word FROM vocabulary", "coach").split() == ["ayer", "hoy"]


@needs_shell
def test_an_older_database_keeps_its_seeds_and_its_unknown_columns():
    seed = "INSERT OR IGNORE INTO notes (body) VALUES ('seed');"
    shell(OLD + seed + "UPDATE notes SET mood = 'calm';")
    for columns in (f"body TEXT, seen {NOW}", f"body TEXT, seen {NOW}, more"):
        write_pack("PRAGMA foreign_keys = ON;" + notes_with(columns) + seed)
        [row] = call("find")["rows"]
        assert (row["body"], row["mood"], bool(row["seen"])) == ("seed", "calm", True)
    assert shell("PRAGMA integrity_check") == "ok\n"


def test_a_renamed_column_takes_its_index_trigger_and_view_along():
    script = """CREATE TABLE notes (body TEXT, size INT);
        CREATE UNIQUE INDEX by_body ON notes (body);
        CREATE VIEW bodies AS SELECT body FROM notes;
        CREATE TRIGGER measure AFTER INSERT ON notes
        BEGIN UPDATE notes SET size = length(body); END;
        """
    write_pack(script)
    call("save", body="one")
    write_pack(script + "ALTER TABLE notes RENAME COLUMN body TO text;", version="2.0.0")
    packs.Pack("demo").rebuild()
    call("save", text="three", upsert="text")
    assert column("size") == [3, 5]
    assert sql("SELECT * FROM bodies ORDER BY 1") == [("one",), ("three",)]


def test_an_edited_insert_after_a_with_clause_skips_the_rows_that_are_there():
    seed = "WITH w (n) AS (VALUES {}) INSERT INTO notes (body) SELECT n FROM w; ANALYZE {};"
    write_pack(NOTES + seed.format("(replace('a', 'a', 'one'))", "notes"))
    assert column("body") == ["one"]
    write_pack(NOTES + seed.format("('one'), ('two')", ""))
    assert column("body") == ["one", "two"]
