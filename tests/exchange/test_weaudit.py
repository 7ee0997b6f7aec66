import json

import pytest

from auwai.errors import InputError
from auwai.exchange import importing
from tests.exchange.support import (
    EDITED,
    SOURCE,
    TWO,
    audit,
    counts,
    entry,
    places,
    region,
    take,
    whole,
)
from tests.findings.support import only, spans
from tests.support import Project, chunk


def test_weaudit_marks_become_reads_and_findings(project, sha):
    details = {"severity": "High", "type": "Files", "description": "Never closed."}
    imported = audit(
        project,
        sha,
        auditedFiles=[whole()],
        treeEntries=[entry(details=details)],
        resolvedEntries=[entry(1, "Why?", entryType=1)],
    )
    assert (imported.reads, imported.findings, imported.warnings) == (2, 2, [])
    assert project.sql("SELECT DISTINCT session, via FROM reads") == [("ada", "weaudit")]
    assert [
        (f.line, f.symbol, f.title, f.text, f.severity, f.tags, f.status, f.session)
        for f in project.call("findings", all=True)
    ] == [
        (2, "one", "Why?", "Why?", None, ["weaudit", "note"], "fixed", "ada"),
        (9, "two", "Leak", "Never closed.", "high", ["weaudit", "Files"], "open", "ada"),
    ]
    project.assert_verified()


def test_code_changed_since_the_commit_is_unread_stale_and_has_a_diff(project, sha):
    project.write("a.py", EDITED)
    imported = audit(project, sha, auditedFiles=[whole()], treeEntries=[entry(), entry(1)])
    assert (imported.outdated_reads, imported.stale_findings) == (1, 1)
    assert counts(project) == {("a.py", "one"): 1}
    assert places(project) == [("a.py", 5, False), ("a.py", 9, True)]
    (stale,) = project.call("findings", stale=True)
    for name in (stale.id, "a.py"):
        assert "-    return handle.read()\n" in project.call("diff", name)[0].diff
    project.assert_verified()
    project.write("a.py", SOURCE)
    assert len(counts(project)) == 2


def test_a_mark_follows_a_renamed_file(project, sha):
    project.git("mv", "a.py", "b.py")
    audit(project, sha, auditedFiles=[whole()], treeEntries=[entry()])
    assert counts(project) == {("b.py", "one"): 1, ("b.py", "two"): 1}
    assert places(project) == [("b.py", 9, False)]


def test_a_mark_never_passes_to_a_twin(project, sha):
    project.write("twin.py", SOURCE)
    sha = project.commit()
    (project.root / "a.py").unlink()
    audit(project, sha, auditedFiles=[whole()], treeEntries=[entry()])
    assert counts(project) == {}
    assert places(project) == [("a.py", 9, True)]


def test_a_crlf_checkout_matches_its_commit(project, sha):
    project.write("a.py", SOURCE.replace("\n", "\r\n"))
    assert audit(project, sha[:8], auditedFiles=[whole()]).outdated_reads == 0
    assert len(counts(project)) == 2


def test_regions_add_up_and_a_grown_one_counts_only_its_new_lines(project, sha):
    audit(project, sha, partiallyAuditedFiles=[region(0, 1)])
    assert counts(project) == {}
    audit(project, sha, partiallyAuditedFiles=[region(0, 1), region(3, 8)])
    assert counts(project) == {("a.py", "one"): 1}
    project.call("read", "a.py::one", undo=True)
    audit(project, sha, partiallyAuditedFiles=[region(0, 9)])
    audit(project, sha, auditedFiles=[whole()])
    assert counts(project) == {("a.py", "two"): 1}
    project.assert_verified()


@pytest.mark.parametrize("named", [True, False])
def test_importing_again_doubles_and_revives_nothing(project, sha, named):
    marks = {"auditedFiles": [whole()], "treeEntries": [entry()]}
    audit(project, sha * named, **marks)
    project.call("read", "a.py::one", undo=True)
    project.call("resolve", project.call("findings")[0].id, "dismissed")
    project.write("a.py", EDITED)
    project.call("rebuild")
    again = audit(project, sha * named, **marks)
    assert again == importing.Imported(known=2)
    assert counts(project) == {}
    assert [f.status for f in project.call("findings", all=True)] == ["dismissed"]


def test_an_entry_edited_in_weaudit_is_a_revision(project, sha):
    audit(project, sha, treeEntries=[entry()])
    audit(project, sha, resolvedEntries=[entry(details={"description": "More."})])
    audit(project, sha, treeEntries=[entry()])
    found = project.call("findings", all=True)
    assert [(f.text, f.status) for f in found] == [("More.", "fixed")]


def test_clones_that_import_one_file_count_it_once(project, sha):
    other = Project(project.root.parent / "other")
    other.git("clone", str(project.root), ".")
    other.call("index")
    marks = {"auditedFiles": [whole()], "treeEntries": [entry()]}
    audit(project, sha, **marks)
    project.call("read", "a.py::one", undo=True)
    project.call("resolve", project.call("findings")[0].id, "fixed")
    audit(other, sha, **marks)
    project.call("merge", other.root)
    other.call("merge", project.root)
    for each in (project, other):
        assert counts(each) == {("a.py", "two"): 1}
        assert [f.status for f in each.call("findings", all=True)] == ["fixed"]
        each.assert_verified()


def test_no_commit_is_an_assumption_that_the_user_is_told(project, sha):
    file = project.write(".vscode/bo.weaudit", json.dumps({"auditedFiles": [{"path": "a.py"}]}))
    done = project.run("import", str(file))
    assert done.stdout == "Imported 2 reads and 0 findings.\n"
    assert "assumed to be about the files as they are now" in done.stderr
    assert project.sql("SELECT DISTINCT session FROM reads") == [("bo",)]


@pytest.mark.parametrize("committed", [False, True])
def test_with_no_commit_a_file_that_has_changed_waits_to_be_confirmed(project, sha, committed):
    project.write("b.py", "def b():\n    return 1\n")
    project.commit()
    project.write("a.py", EDITED)
    if committed:
        project.commit()
    marks = {"auditedFiles": [whole(), whole("b.py")]}
    imported = take(project, marks)
    assert (imported.unconfirmed, counts(project)) == (1, {("b.py", "b"): 1})
    assert "an older text may be what was read: a.py; " in imported.warnings[-1]
    take(project, marks, commit=sha)
    assert counts(project) == {("a.py", "one"): 1, ("b.py", "b"): 1}


def test_with_no_commit_a_shallow_clone_counts_nothing(project, sha):
    project.commit()
    clone = Project(project.root.parent / "clone")
    clone.git("clone", "--depth=1", project.root.as_uri(), ".")
    clone.call("index")
    assert (take(clone, {"auditedFiles": [whole()]}).unconfirmed, counts(clone)) == (1, {})


@pytest.mark.parametrize("commit", ["f" * 40, "HEAD", "--all", "beef"])
def test_a_missing_commit_counts_nothing_unless_told_to(project, sha, commit):
    project.git("branch", "beef")
    marks = {"gitSha": commit, "auditedFiles": [whole()], "treeEntries": [entry()]}
    assert "not in this repository" in take(project, marks).warnings[0]
    assert (counts(project), places(project)) == ({}, [("a.py", 9, True)])
    take(project, marks, assume_current=True)
    assert (len(counts(project)), places(project)) == (2, [("a.py", 9, False)])
    project.assert_verified()


def test_a_file_that_the_commit_lacks(project, sha):
    project.write("b.py", TWO.replace("two", "three"))
    imported = audit(
        project, sha, auditedFiles=[whole("b.py")], treeEntries=[entry(1, path="b.py")]
    )
    assert [warning.split(": ")[-1] for warning in imported.warnings] == ["b.py", "b.py:2"]
    assert (counts(project), places(project)) == ({}, [("b.py", 2, True)])
    confirmed = project.call("reanchor", project.call("findings")[0].id)
    assert (confirmed.symbol, confirmed.line, confirmed.stale) == ("three", 2, False)


def test_paths_count_from_the_workspace_folder(project, sha):
    project.write("lib/a.py", TWO)
    file = project.write(
        "lib/.vscode/ada.weaudit", json.dumps({"auditedFiles": [whole(".\\a.py")]})
    )
    project.call("import_file", file)
    assert counts(project) == {("lib/a.py", "two"): 1}


def test_another_producers_chunks_count_only_if_their_lines_have_lasted(project):
    project.write("a.py", SOURCE)
    sha = project.commit()
    project.write("a.py", EDITED)
    project.put_chunks(chunk("one", start=4, end=8), chunk("two", start=11, end=13))
    imported = audit(project, sha, auditedFiles=[whole()], treeEntries=[entry(1), entry()])
    assert project.read_ids() == {"one"}
    assert places(project) == [("a.py", 5, False), ("a.py", 9, True)]
    assert "another producer's" in imported.warnings[0]
    project.assert_verified()


def test_respelt_accents_and_spaces_are_the_same_finding(project, sha):
    for label in ("Leak in caf\u00e9", "Leak\u00a0in cafe\u0301"):
        audit(project, sha, treeEntries=[entry(label=label)])
    assert len(project.call("findings")) == 1


def test_notes_on_an_entrys_locations_are_kept(project, sha):
    locations = [region(8, 8) | {"description": "opened"}, region(1, 1) | {"label": "used"}]
    audit(project, sha, treeEntries=[entry(locations=locations)])
    assert project.call("findings")[0].text == "Leak\nopened\nAlso at a.py:2: used"


def test_an_audited_empty_file_is_no_cause_for_a_warning(project, sha):
    project.write("__init__.py", "")
    assert audit(project, project.commit(), auditedFiles=[whole("__init__.py")]).warnings == []


def test_the_named_commit_counts_only_once_it_is_confirmed(project, sha):
    project.write("a.py", EDITED)
    later = project.commit()
    marks = {"gitSha": later, "auditedFiles": [whole()], "treeEntries": [entry()]}
    hinted = take(project, marks)
    assert (hinted.unconfirmed, counts(project)) == (1, {})
    assert f"--commit {later[:12]}`" in hinted.warnings[0]

    assert project.run("import", "../marks.json", "--commit", "HEAD~").stderr == ""
    assert counts(project) == {("a.py", "one"): 1}
    found = only(project)
    assert (found.symbol, found.line, found.stale, found.commit) == ("two", 9, True, sha)
    assert take(project, marks) == importing.Imported(known=2)
    project.assert_verified()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"commit": "nope"}, "not a commit"), ({"commit": "HEAD", "assume_current": True}, "both")],
)
def test_a_confirmation_must_name_one_version(project, sha, options, cause):
    with pytest.raises(InputError, match=cause):
        take(project, {"auditedFiles": [whole()]}, **options)


def test_a_folder_vouches_for_no_file(project):
    for name in ("src/a.py", "src/later.py", "lib/later.py"):
        project.write(name, TWO)
    project.call("index")
    listed = [whole(path) for path in ("src\\a.py", "src", "src", "lib", "")]
    assert audit(project, project.commit(), auditedFiles=listed).warnings == []
    assert counts(project) == {("src/a.py", "two"): 1}


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("Short term, \nLong term, \n", None), *[("Short term, close it.\nLong term, lint.",) * 2]],
)
def test_the_untouched_template_is_no_recommendation(project, sha, typed, kept):
    audit(project, sha, treeEntries=[entry(details={"recommendation": typed})])
    assert (only(project).text, only(project).recommendation) == ("Leak", kept)


def test_an_entry_keeps_every_location_and_goes_stale_with_any(project, sha):
    details = {"exploit": "Open many.", "difficulty": "Low", "description": "Never closed."}
    audit(
        project, sha, treeEntries=[entry(locations=[region(0, 1), region(8, 9)], details=details)]
    )
    found = only(project)
    assert (found.author, found.text) == (
        "ada",
        "Never closed.\nExploit: Open many.\nDifficulty: Low",
    )
    assert spans(found) == [("a.py", 1, 2, False), ("a.py", 9, 10, False)]
    project.write("a.py", EDITED)
    assert only(project).stale


def test_what_was_edited_here_outlasts_an_edit_in_weaudit(project, sha):
    audit(project, sha, treeEntries=[entry(details={"severity": "Low", "description": "Old."})])
    id = project.call("edit", only(project).id, severity="critical", target="a.py:10").id
    project.call("comment", id, "Seen.")
    edited = entry(details={"severity": "High", "description": "New."})
    edited["locations"].append(region(1, 1))
    assert audit(project, sha, treeEntries=[edited]).findings == 1
    found = only(project)
    assert (found.text, found.severity, found.line) == ("New.", "critical", 10)
    assert [each.text for each in found.comments] == ["Seen."]
    project.assert_verified()


def test_a_finding_reopened_here_stays_open(project, sha):
    audit(project, sha, resolvedEntries=[entry()])
    project.call("resolve", only(project, all=True).id, "open")
    audit(project, sha, resolvedEntries=[entry(details={"description": "More."})])
    assert (only(project).status, only(project).text) == ("open", "More.")


def test_its_readers_are_named_in_activity_and_the_report(project, sha):
    regions = [region(7, 9) | {"author": "bo"}]
    audit(
        project, sha, auditedFiles=[whole()], partiallyAuditedFiles=regions, treeEntries=[entry()]
    )
    listed = project.call("activity")
    assert [(each.author, each.lines, each.findings) for each in listed] == [
        ("ada", 8, 1),
        ("bo", 3, 0),
    ]
    report = project.call("report", "markdown").decode()
    assert "| `ada` | 8 |" in report
    assert "| `bo` | 3 |" in report
