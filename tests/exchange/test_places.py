"""A result never lands on code that it is not about."""

import json
import subprocess
import sys
from hashlib import sha256

import pytest

from tests.exchange.support import EDITED, ONE, SOURCE, TWO, at, entry, log, quoting, result, take
from tests.findings.support import only


def landed(project):
    """Each finding's first place; None if it is on no code."""
    found = sorted(project.call("findings"), key=lambda each: each.tags)
    return [None if f.stale else (f.path, f.line, f.end_line) for f in found]


def scan(project, *locations, **run):
    results = (result(ruleId=f"R{n}", locations=[each]) for n, each in enumerate(locations))
    take(project, log(*results, **run))
    return landed(project)


def test_offsets_and_other_line_ends(project, sha):
    text = "a = '😀😀😀😀😀😀'\r\nb = 2\r\nc = '\u2028'\r\nd = 4\r\n"
    project.write("b.py", "\ufeff" + text)
    character, byte = text.index("c ="), 3 + text.encode().index(b"c =")
    locations = [
        at("b.py", charOffset=character, charLength=9),
        at("b.py", charOffset=character - 1, charLength=2),
        at("b.py", byteOffset=byte, charOffset=-1),
        at("b.py", byteOffset=byte - 1),
        at("b.py", charOffset=999),
        at("b.py", startLine=5),
    ]
    assert scan(project, *locations, newlineSequences=["\r\n", "\u2028"]) == [
        *[("b.py", 3, None), ("b.py", 2, 3), ("b.py", 3, None), ("b.py", 2, None)],
        *[None, ("b.py", 4, None)],
    ]
    project.put_findings()
    in_units = at("b.py", charOffset=character + 5)
    assert scan(project, in_units, columnKind="utf16CodeUnits") == [("b.py", 2, None)]


def test_with_no_line_it_is_about_the_definition_or_the_whole_file(project, sha):
    named = at() | {"logicalLocations": [{"fullyQualifiedName": "pkg::a::two(path)"}]}
    assert scan(project, at(), named) == [("a.py", 1, 10), ("a.py", 8, 10)]
    project.call("resolve", project.call("findings")[0].id, "dismissed")
    project.write("a.py", EDITED)
    assert scan(project, at(), named, language="en") == [("a.py", 11, 13)]


def test_a_quote_finds_its_code_or_shows_that_it_is_gone(project, sha):
    def quote(text, line, **more):
        return quoting(text, line, **more)["locations"][0]

    locations = [
        quote("open(path)", 2),
        quote("def two(path):\r\n\thandle = open(path)\r\n", 9),  # with context
        quote("open(url)", 9),
        at(startLine=2, startColumn=60),
        quote("handle = op******", 4),
    ]
    assert scan(project, *locations) == [
        *[("a.py", 9, None), ("a.py", 9, None), None, None, ("a.py", 9, None)]
    ]


@pytest.mark.parametrize(("seen", "place"), [(SOURCE, ("a.py", 9, None)), (EDITED, None)])
def test_a_files_hash_tells_whether_it_is_as_scanned(project, sha, seen, place):
    location = at(startLine=9)
    location["physicalLocation"]["artifactLocation"]["index"] = 0
    hashes = {"sha-256": sha256(seen.replace("\n", "\r\n").encode()).hexdigest()}
    assert scan(project, location, artifacts=[{"hashes": hashes}]) == [place]


def test_a_file_in_an_archive_is_not_its_namesake(project, sha):
    location = at(startLine=9)
    location["physicalLocation"]["artifactLocation"]["index"] = 1
    artifacts = [{"location": {"uri": "lib.zip"}}, {"location": {"uri": "a.py"}, "parentIndex": 0}]
    assert scan(project, location, artifacts=artifacts) == [None]


def test_a_scan_of_edited_files_that_names_head(project, sha):
    project.write("a.py", EDITED)
    take(project, log(quoting("handle.read(9)", 13), commit=sha))
    assert landed(project) == [("a.py", 13, None)]


@pytest.mark.parametrize("options", [{}, {"commit": "HEAD"}])
def test_a_result_from_history_is_on_its_own_commit(project, sha, options):
    project.write("a.py", "\n" * 7 + ONE.replace("one", "other") + "\n\n" + ONE)
    project.commit()
    results = (result(n, partialFingerprints={"commitSha": sha}) for n in (2, 9))
    take(project, log(*results), **options)
    found = {(f.symbol, f.line, f.stale, f.commit) for f in project.call("findings")}
    assert found == {("one", 16, False, sha), ("two", 9, True, sha)}


def test_or_on_no_code_until_that_commit_is_fetched(project, sha):
    imported = take(project, log(result(partialFingerprints={"commitSha": "f" * 40})))
    assert "ffffffffffff; fetch those" in imported.warnings[0]
    assert landed(project) == [None]


@pytest.fixture
def services(project):
    project.write("a.py", SOURCE.replace("open", "load"))
    for name in ("srv/api/a.py", "srv/api/only.py"):
        project.write(name, SOURCE)
    project.call("index")
    return project


@pytest.mark.parametrize("folder", ["{root}/srv/api/", "srv/api", "file:///ci/job/srv/api/"])
def test_paths_count_from_the_working_folder(services, folder):
    ran = [{"workingDirectory": {"uri": folder.format(root=services.root.as_uri())}}]
    assert scan(services, at(startLine=9), invocations=ran) == [("srv/api/a.py", 9, None)]


@pytest.mark.parametrize(
    ("locations", "paths"),
    [
        ([at(startLine=9), at("only.py", startLine=9)], ["srv/api/a.py", "srv/api/only.py"]),
        (quoting("open(path)", 9)["locations"], ["srv/api/a.py"]),
        ([at(startLine=9)], ["a.py"]),
        ([at("only.py", startLine=9)], [None]),
    ],
)
def test_a_folder_that_the_log_does_not_name_takes_evidence(services, locations, paths):
    assert [each and each[0] for each in scan(services, *locations)] == paths


def test_the_log_says_where_the_repository_was(services):
    sha = services.commit()
    listed = [
        {"revisionId": "f" * 40, "mappedTo": {"uri": "file:///ci/srv/api/lib/"}},
        {"revisionId": sha, "mappedTo": {"uri": "file:///ci/srv/api/"}},
    ]
    location = at("file:///ci/srv/api/a.py", startLine=9)
    assert scan(services, location, versionControlProvenance=listed) == [("a.py", 9, None)]


def notebook(*sources):
    def cell(source):
        type = "markdown" if source.startswith("#") else "code"
        more = {"outputs": [], "execution_count": None} if type == "code" else {}
        return {"cell_type": type, "metadata": {}, **more, "source": source.splitlines(True)}

    cells = list(map(cell, sources))
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1
    )


def test_real_ruff_on_a_notebook(project, sha):
    cells = ["a = 1\neval('1')\n", "# Title\nText", "", "%%bash\nls\npwd", "pip install x\nb = 1"]
    cells += ["%%time\neval('2')", "env = 1\n\n%pwd\neval('3')", "config", "\n\neval('4')"]
    project.write("n.ipynb", text := notebook(*cells))
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "n.ipynb"]
    command += ["--select", "S307", "--output-format", "sarif", "--exit-zero"]
    take(project, json.loads(subprocess.check_output(command, cwd=project.root)))
    calls = [number for number, line in enumerate(text.split("\n"), 1) if "eval(" in line]
    assert sorted(landed(project)) == [("n.ipynb", number, None) for number in calls]


def test_a_line_between_a_notebooks_cells_is_in_none(project, sha):
    project.write("n.ipynb", text := notebook("a = 1", "b = 2"))
    lines = text.split("\n")
    output, code = (lines.index(each) + 1 for each in ('   "outputs": [],', '    "b = 2"'))
    locations = (at("n.ipynb", startLine=number) for number in (output, code))
    assert scan(project, *locations) == [None, ("n.ipynb", code, None)]


@pytest.mark.parametrize(("path", "line"), [("new.py", 2), ("a.py", 14)])
def test_a_weaudit_finding_on_code_that_is_newer_than_its_commit(project, sha, path, line):
    later = TWO.replace("two", "later")
    project.write(path, f"{SOURCE}\n\n{later}" if path == "a.py" else later)
    head = project.commit()
    take(project, {"gitSha": sha, "treeEntries": [entry(line - 1, path=path)]})
    found = only(project)
    assert (found.symbol, found.line, found.stale, found.commit) == ("later", line, False, head)
