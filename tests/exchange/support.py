import json

ONE = "def one(a):\n    b = a + 1\n\n    c = b * 2\n    return c\n"
TWO = "def two(path):\n    handle = open(path)\n    return handle.read()\n"
SOURCE = f"{ONE}\n\n{TWO}"  # one: lines 1-5; two: lines 8-10
EDITED = "import os\n\n\n" + SOURCE.replace("handle.read()", "handle.read(9)")


def whole(path="a.py", author="ada"):
    return {"path": path, "author": author}


def region(first, last):
    return whole() | {"startLine": first, "endLine": last}


def entry(line=8, label="Leak", path="a.py", **more):
    place = {"path": path, "startLine": line, "endLine": line}
    return {"label": label, "entryType": 0, "author": "ada", "locations": [place]} | more


def take(project, document, **options):
    file = project.root.parent / "marks.json"
    file.write_text(json.dumps(document))
    return project.call("import_file", file, **options)


def audit(project, sha, **lists):
    """A weAudit file, with its commit confirmed."""
    return take(project, {"gitSha": sha, "treeEntries": []} | lists, commit=sha or None)


def result(line=9, uri="a.py", **more):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    said = {"ruleId": "R1", "message": {"text": "Leak"}}
    return said | {"locations": [{"physicalLocation": place}]} | more


def at(uri="a.py", **region):
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def quoting(snippet, line, uri="a.py", **region):
    return result(locations=[at(uri, startLine=line, snippet={"text": snippet}, **region)])


def flow(*locations):
    return [{"threadFlows": [{"locations": [{"location": each} for each in locations]}]}]


def log(*results, commit=None, **more):
    run = {"tool": {"driver": {"name": "lint"}}, "results": results} | more
    if commit:
        run["versionControlProvenance"] = [{"revisionId": commit}]
    return {"version": "2.1.0", "runs": [run]}


def counts(project):
    return {(c.path, c.symbol): c.read_count for c in project.call("chunks") if c.read}


def places(project):
    return [(f.path, f.line, f.stale) for f in project.call("findings", all=True)]
