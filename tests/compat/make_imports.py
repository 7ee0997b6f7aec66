"""Make `imports.jsonl`: the findings that a release made of a weAudit file and a SARIF log.

Run it from the top folder with an `auwai` built from commit cd3f2fd, and a folder that does not
exist yet:

    python -m tests.compat.make_imports PATH/TO/auwai /tmp/imports
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.exchange.support import SOURCE, entry, log, region, result
from tests.support import Project

FINDINGS = Path(__file__).with_name("imports.jsonl")


def write_sources(project):
    for name in ("a.py", "api/a.py"):
        project.write(name, SOURCE)


def weaudit():
    details = {"description": "Never closed.", "recommendation": "Short term, \nLong term, \n"}
    return {"treeEntries": [entry(locations=[region(8, 9), region(1, 1)], details=details)]}


def sarif(project, shift=0):
    based = result(2, message={"text": "Overflow"})
    based["locations"][0]["physicalLocation"]["artifactLocation"]["uriBaseId"] = "API"
    rules = [{"id": "R1", "properties": {"security-severity": "7.5"}}]
    return log(
        result(9 + shift),
        based,
        tool={"driver": {"name": "lint", "rules": rules}},
        originalUriBaseIds={"API": {"uri": f"{project.root.as_uri()}/api/"}},
    )


if __name__ == "__main__":
    project = Project(Path(sys.argv[2]) / "own")
    write_sources(project)
    subprocess.run([sys.argv[1], "index"], cwd=project.root, check=True)
    for document in (weaudit(), sarif(project)):
        file = project.write("../marks.json", json.dumps(document))
        subprocess.run([sys.argv[1], "import", file], cwd=project.root, check=True)
    shutil.copy(project.folder / "findings.jsonl", FINDINGS)
