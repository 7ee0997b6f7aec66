"""What a release imported is not imported twice. `make_imports.py` made the fixture."""

import pytest

from tests.compat.make_imports import FINDINGS, sarif, weaudit, write_sources
from tests.exchange.support import SOURCE, take
from tests.findings.support import only, spans


@pytest.fixture
def ids(project):
    write_sources(project)
    project.write(".auwai/findings.jsonl", FINDINGS.read_bytes())
    project.call("index")
    return {each.id for each in project.call("findings")}


def import_both(project, ids, shift=0):
    for document in (weaudit(), sarif(project, shift)) * 2:
        assert take(project, document).findings == 0
    assert {each.id for each in project.call("findings", all=True)} == ids
    project.assert_verified()


def test_they_gain_the_new_fields_and_the_right_file(project, ids):
    import_both(project, ids)
    entry = only(project, by=["ada"])
    assert (entry.title, entry.text, entry.recommendation) == ("Leak", "Never closed.", None)
    assert spans(entry) == [("a.py", 9, 10, False), ("a.py", 2, None, False)]
    results = project.call("findings", by=["lint"])
    assert [(f.path, f.severity) for f in results] == [("a.py", "high"), ("api/a.py", "high")]


@pytest.mark.parametrize("added", ["\n\n", "import os\n" * 7])
def test_also_after_their_code_has_moved_and_changed(project, ids, added):
    project.write("a.py", added + SOURCE.replace("read()", "read(9)"))
    import_both(project, ids, shift=added.count("\n"))


def test_what_people_made_of_them_stays(project, ids):
    for id in ids:
        project.call("edit", id, text="Mine.", severity="low")
        project.call("resolve", id, "dismissed")
    import_both(project, ids)
    found = project.call("findings", all=True)
    assert {(f.text, f.severity, f.status) for f in found} == {("Mine.", "low", "dismissed")}
