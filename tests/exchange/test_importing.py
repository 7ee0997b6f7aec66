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
    whole,
)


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
        ({"runs": [{"results": [3]}]}, r"runs\[0\]: results must be a list"),
        (log(result(), result(-4)), r"results\[1\]: locations\[0\]: startLine"),
        (log(result(level="error.")), "level must be one of"),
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


def test_a_file_over_the_limit_is_refused_unread(project, sha):
    with (file := project.root.parent / "big").open("wb") as big:
        big.truncate(importing.MAX_BYTES + 1)
    with pytest.raises(InputError, match="256 MiB"):
        project.call("import_file", file)
