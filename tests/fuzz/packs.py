"""The target for a pack's schema: one version of it or several, with a line `====` between.

Our statements mean what the whole script means to SQLite. A schema is applied or refused, and one
that is refused changes nothing. One that is applied again adds no row.
"""

import shutil
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import apsw

from auwai import packs
from auwai.errors import AuwaiError
from auwai.packs import sandbox, sqltext
from auwai.packs.tables import read_objects, read_tables

_MANIFEST = "name: demo\nversion: %d\nschema: {owned_tables: [t]}\n"


@contextmanager
def pack(folder):
    yield partial(_check, Path.home() / ".aouo")


def _check(home, data):
    shutil.rmtree(home, ignore_errors=True)
    folder, database = home / "packs/demo", home / "data/store/demo.db"
    folder.mkdir(parents=True)
    applied = False
    for major, script in enumerate(data.split(b"\n====\n")[:3], 1):
        (folder / "pack.yml").write_text(_MANIFEST % major)
        (folder / "schema.sql").write_bytes(script)
        try:
            packs.validate(folder)
        except AuwaiError:
            continue
        demo = packs.Pack("demo")
        before = _contents(database)
        if not (applied := _is_applied(demo)):
            assert _contents(database) == before, "a refusal changed the database"
            with suppress(AuwaiError):
                demo.rebuild()
            applied = _is_applied(demo)
        if not applied:
            continue
        after = _contents(database)
        if not before and (plain := _as_sqlite_runs(script)):
            assert plain == after, "the script means something else to SQLite"
        (folder / "schema.sql").write_bytes(b"-- edited\n" + script.removeprefix(b"\xef\xbb\xbf"))
        assert _is_applied(demo), "a comment made the schema unfit"
        assert _contents(database) == after, "a comment changed the database"
        for action in ("save", "find"):
            with suppress(AuwaiError):
                demo.persist({"action": action, "table": "t", "a": f"row {major}"})
    return applied


def _is_applied(demo):
    try:
        demo.persist({"action": "summary", "table": "t"})
    except AuwaiError as error:
        assert sandbox.RESERVED not in str(error), "blamed for a table of ours"
        return False
    return True


def _contents(database):
    if not database.exists():
        return {}
    with closing(apsw.Connection(str(database))) as db:
        return _shape(db)


def _shape(db):
    """Each table's columns and number of rows, and the names of all else."""
    return dict.fromkeys(read_objects(db)) | {
        name: (
            [(column.name, column.storage) for column in table.columns.values()],
            db.execute(f"SELECT count(*) FROM {sqltext.quote(table.name)}").get,
        )
        for name, table in read_tables(db).items()
    }


def _as_sqlite_runs(script):
    """None if it fails there: we take more, such as a column that is added twice."""
    with (
        suppress(AuwaiError),
        sandbox.connect(None) as db,
        sandbox.bounded(db, "the script", sandbox.SECONDS),
    ):
        sandbox.run(db, script.decode("utf-8-sig"))
        return _shape(db)
    return None
