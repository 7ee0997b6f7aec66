import json

import pytest

from auwai.errors import InputError
from auwai.exchange import importing
from tests.exchange.support import (
    SOURCE,
    counts,
    entry,
    log,
    places,
    region,
    result,
    take,
    whole,
)

ERROR = {"level": "error", "message": {"text": "Out of memory."}}
CRASH = {"executionSuccessful": False, "toolExecutionNotifications": [ERROR]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(project, sha, encoding):
    document = json.dumps(log(result("9", message={"text": "é"})), indent=2, ensure_ascii=False)
    file = project.write("../x.sarif", document.replace("\n", "\r\n").encode(encoding))
    project.call("import_file", file)
    assert [(f.text, f.line) for f in project.call("findings")] == [("é", 9)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b'{"runs": "\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested"),
        ([], "neither"),
        ({"version": "1.0.0", "runs": []}, "SARIF 1.0.0"),
        ({"runs": [{"results": 3}]}, r"runs\[0\]: results must be a list"),
        ({"runs": None}, "no run"),
        (log(result(), invocations=[CRASH]), r"the scan by lint failed \(Out of memory"),
        (log(results=None), "no list of results"),
        (log(externalPropertyFileReferences={"results": [{}]}), "in other files"),
        ({"auditedFiles": [whole(), {}]}, r"auditedFiles\[1\]: path is missing"),
        ({"partiallyAuditedFiles": [region(5, 2)]}, "low to high"),
        ({"auditedFiles": [whole()], "treeEntries": [entry(label="x" * 2**20)]}, "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_whole(project, content, cause):
    project.write("a.py", SOURCE)
    project.call("index")
    file = project.write("../bad", content if isinstance(content, bytes) else json.dumps(content))
    with pytest.raises(InputError, match=cause):
        project.call("import_file", file)
    assert (counts(project), places(project)) == ({}, [])


def test_a_scan_that_met_errors_is_taken_with_a_warning(project, sha):
    notices = [ERROR | {"locations": result()["locations"]}, ERROR | {"level": "note"}]
    run = {"executionSuccessful": True, "toolConfigurationNotifications": notices}
    (warning,) = take(project, log(results=None, invocations=[run], commit=sha)).warnings
    assert warning.endswith("met 1 error, so it may be incomplete: a.py: Out of memory.")


def test_an_odd_result_keeps_no_other_out(project, sha):
    odd = [result(-4), result(2, level="CRITICAL"), result(4, message={"text": "x" * 2**21})]
    unreadable = [3, {}, result(properties={"auwai/finding": {"id": "x"}})]
    imported = take(project, log(*unreadable, *odd, result(message="Plain."), commit=sha))
    assert (imported.findings, imported.unreadable) == (4, 3)
    assert "results[1]: message is missing" in imported.warnings[0]
    assert [(f.line, f.severity, f.text[:6]) for f in project.call("findings")] == [
        (1, "medium", "Leak\nA"),
        (2, "critical", "Leak"),
        (4, "medium", "xxxxxx"),
        (9, "medium", "Plain."),
    ]


def test_a_file_over_the_limit_is_refused_unread(project, sha):
    with (file := project.root.parent / "big").open("wb") as big:
        big.truncate(importing.MAX_BYTES + 1)
    with pytest.raises(InputError, match="256 MiB"):
        project.call("import_file", file)
