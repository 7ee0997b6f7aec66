"""`push` and `pull`, against a bare repository."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from auwai.git import refs
from auwai.ledger.log import events
from auwai.sharing import lines
from auwai.sharing.held import HELD
from tests.sharing.support import bare_remote, clone, counts, function, logs, texts
from tests.support import AUWAI, Project


@pytest.fixture
def remote(ann):
    return bare_remote(ann)


def remote_refs(remote):
    return remote.git("for-each-ref", "--format=%(refname)").split()


def everything_in(remote):
    listed = remote.git("rev-list", "--objects", "--glob=refs/auwai/*").splitlines()
    return "".join(remote.git("cat-file", "-p", line[:40]) for line in listed)


def test_work_travels_and_counts_once(ann, remote):
    bo = clone(remote, "bo")
    ann.call("read", "a.py", "b.py")
    ann.call("label", "a.py", "Adds")
    expected = {"remote": "origin", "events": 2, "problems": [], "waiting": 0, "signed": False}
    assert ann.json("push")[0].items() >= expected.items()
    assert [bo.call("pull").events for _ in range(2)] == [2, 0]
    bo.call("read", "b.py", undo=True)
    ann.call("read", "c.py")
    assert (ann.call("push").events, bo.call("push").events, bo.call("push").events) == (1, 1, 0)
    for each in (ann, bo):
        each.call("pull")
        assert counts(each) == {"a.py": 1, "c.py": 1}
        assert each.git("status", "--porcelain") == ""
        assert not (each.root / ".git/FETCH_HEAD").exists()
        each.assert_verified()
    assert {e.author for e in bo.call("events", kind="read")} == {
        "ann@example.com",
        "bo@example.com",
    }


def test_nothing_secret_is_pushed_and_findings_only_on_request(ann, remote):
    ann.call("read", ".")
    ann.call("plan")
    line = {"path": str(ann.root / "a.py"), "line": 2, "text": "Exploitable", "code": "y = x + 1"}
    ann.put_findings(line | {"file": str(ann.root / "a.py")})
    ann.call("push")
    assert "a.py" in everything_in(remote) and "Exploitable" not in everything_in(remote)
    ann.call("push", findings=True)
    pushed = everything_in(remote)
    assert "Exploitable" in pushed and "x + 1" not in pushed and str(ann.root.parent) not in pushed
    ann.call("record", "b.py:2", "Later")
    ann.call("push")
    bo = clone(remote, "bo")
    bo.call("pull")
    assert texts(bo) == ["Exploitable"] and not (bo.folder / "findings.jsonl").exists()


def test_old_text_for_a_diff_comes_from_git(ann, remote):
    ann.call("read", "a.py")
    id = ann.call("record", "a.py:2", "Why one?").id
    ann.call("push", findings=True)
    ann.write("a.py", function("a", 2))
    ann.git("commit", "-am", "two")
    ann.git("push", "origin", "main")
    bo = clone(remote, "bo")
    bo.call("pull")
    for name in (id, "a.py"):
        assert "-    y = x + 1\n+    y = x + 2" in bo.call("diff", name)[0].diff


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_partial_clone_needs_one_connection_each_way(ann, remote, tmp_path, option):
    for name in "ab":
        ann.call("read", f"{name}.py")
        ann.call("push")
    ann.commit()
    ann.git("push", "origin", "main")
    ci, calls = clone(remote, "ci", option), tmp_path / "calls"
    for setting, program in (("uploadpack", "upload-pack"), ("receivepack", "receive-pack")):
        ci.git("config", f"remote.origin.{setting}", f"echo {program} >>{calls}; git {program}")
    ci.git("config", "fetch.prune", "true")
    shallow = ci.git("rev-parse", "--is-shallow-repository")
    ci.call("pull")
    ci.call("read", "c.py")
    ci.call("push")
    assert calls.read_text().split() == ["upload-pack", "receive-pack"]
    assert ci.git("rev-parse", "--is-shallow-repository") == shallow
    ann.call("pull")
    assert counts(ann) == counts(ci) == {"a.py": 1, "b.py": 1, "c.py": 1}


def test_many_at_once(ann, remote):
    clones = [ann, *(clone(remote, name) for name in ("bo", "cy"))]

    def work(project):
        for _ in range(2):
            for command in (("read", "a.py"), ("push",), ("pull",)):
                project.run(*command)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [*clones, ann]))
    for each in clones:
        each.call("pull")
        assert counts(each) == {"a.py": 8}


def test_two_clones_may_push_one_log_at_once(ann, remote):
    ann.call("read", "a.py")
    ann.call("push")
    bo, cy = clone(remote, "bo"), clone(remote, "cy")
    (ref,) = (each for each in remote_refs(remote) if each.startswith("refs/auwai/"))
    for each in (bo, cy):
        each.call("pull")
    remote.git("update-ref", "-d", ref)
    # Bo gets in after Cy has seen that the remote lacks the log.
    first = f"cd {bo.root} && env -u AUWAI_PUSHING {' '.join(AUWAI)} push"
    cy.write(".git/hooks/pre-push", f"#!/bin/sh\n{first}\n").chmod(0o755)
    assert cy.call("push").problems == [] and ref in remote_refs(remote)


def test_each_push_adds_the_same_few_bytes_under_an_ordinary_committer(ann, remote):
    for _ in range(4):
        ann.call("read", "a.py")
        ann.call("push")
    (ref,) = (each for each in remote_refs(remote) if each.startswith("refs/auwai/"))
    trees, committers = zip(
        *map(str.split, remote.git("log", "--format=%T %ce", ref).splitlines()), strict=True
    )
    assert len(trees) == 4 and len({remote.git("cat-file", "-s", each) for each in trees}) == 1
    assert all("@" in each for each in committers)
    remote.git("fsck", "--strict")


def test_any_clone_can_publish_again_what_the_remote_lost(ann, remote):
    ann.call("read", "a.py")
    ann.call("push")
    bo = clone(remote, "bo")
    bo.call("pull")
    for ref in remote_refs(remote):
        if ref.startswith("refs/auwai/"):
            remote.git("update-ref", "-d", ref)
    assert (bo.call("pull").events, bo.call("push").events) == (0, 1)
    ann.call("read", "b.py")
    assert ann.call("push").events == 1


def test_a_copy_of_a_clone_may_have_pushed_the_same_events(ann, remote, tmp_path):
    ann.call("read", "a.py")
    Project(shutil.copytree(ann.root, tmp_path / "copy")).call("push")
    ann.call("read", "b.py")
    assert ann.call("push").problems == []
    bo = clone(remote, "bo")
    assert (bo.call("pull").events, counts(bo)) == (2, {"a.py": 1, "b.py": 1})


def test_the_prefix_is_a_setting(ann, remote):
    hook = remote.write(
        "hooks/update",
        '#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo "Branches only"; exit 1; esac\n',
    )
    hook.chmod(0o755)
    ann.call("read", "a.py")
    refusal = ann.run("push", code=1).stderr
    assert "Branches only" in refusal and "ref_prefix" in refusal
    bo = clone(remote, "bo")
    for each in (ann, bo):
        each.write(".auwai/config.toml", '[sharing]\nref_prefix = "refs/heads/auwai"\n')
    assert (ann.call("push").events, bo.call("pull").events) == (1, 1)
    ann.write(".auwai/config.toml", '[sharing]\nref_prefix = "refs/*"\n')
    assert "ref_prefix must be" in ann.run("push", code=1).stderr


def test_without_a_remote_or_offline_they_say_why_and_lose_nothing(ann, tmp_path):
    ann.call("read", "a.py")
    for command in ("push", "pull"):
        assert "git remote add" in ann.run(command, code=1).stderr
        assert "not a remote" in ann.run(command, "--", "--exec=true", code=1).stderr
    remote = bare_remote(ann)
    remote.root.rename(tmp_path / "away")
    for command in ("push", "pull"):
        assert "does not appear to be a git repository" in ann.run(command, code=1).stderr
    (tmp_path / "away").rename(remote.root)
    assert ann.call("push").events == 1


def test_a_pre_push_hook_may_run_auwai_push(ann, remote):
    ann.write(".git/hooks/pre-push", f"#!/bin/sh\n{' '.join(AUWAI)} push\n").chmod(0o755)
    ann.call("read", "a.py")
    ann.commit()
    subprocess.run(["git", "push", "origin", "main"], cwd=ann.root, check=True, timeout=60)
    assert len(remote_refs(remote)) == 2


def chain(*changes):
    """A log of one read, which is sound but for these changes."""
    entry = {"id": "x", "hash": "1", "path": "a.py", "symbol": "", "unique": True}
    data = json.dumps({"chunks": [entry]}, sort_keys=True, separators=(",", ":"))
    row = events.Row(0, "2026-01-01T00:00:00.000Z", "read", "read", None, data, "f" * 64, "")
    return lines.format_line(events.chained((0, ""), row._replace(**dict(changes))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{oops\n", "not an event"),
        (chain().replace(b"a.py", b"b.py"), "does not match its hash"),
        (chain(("data", '{"chunks":[{}]}')), "it is missing"),
        (chain(("time", "yesterday")), "time must be"),
        (chain(("action", "skimmed")), "later release"),
        (chain(("kind", "segment"), ("action", "skipped")), "does not belong"),
        (chain() + b"torn", "not laid out"),
        (chain() + b" " * 3000, "over 256 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_log_is_refused_by_name_and_the_rest_apply(ann, remote, content, cause, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LOG_BYTES", 2000)
    ann.call("read", "a.py")
    ann.call("push")
    for name, each in (("0" * 16, content), ("1" * 16, chain())):
        subject = f"1 events, {len(each)} bytes"
        ref = f"refs/auwai/marks/{name}"
        refs.add(remote.root, [refs.Addition(ref, None, subject, {"000000000000.jsonl": each})])
    bo = clone(remote, "bo")
    pulled = bo.call("pull")
    (problem,) = pulled.problems
    assert f"refs/auwai/marks/{'0' * 16}" in problem and cause in problem
    assert (pulled.events, counts(bo), len(logs(bo))) == (2, {"a.py": 1}, 2)


def test_a_log_that_was_rewritten_on_the_remote_is_refused(ann, remote):
    ann.call("read", "a.py")
    ann.call("push")
    bo = clone(remote, "bo")
    bo.call("pull")
    (ref,) = (each for each in remote_refs(remote) if each.startswith("refs/auwai/"))
    subject = f"1 events, {len(chain())} bytes"
    refs.add(remote.root, [refs.Addition(ref, None, subject, {"000000000000.jsonl": chain()})])
    assert "forks" in bo.run("pull", code=1).stderr
    assert "forks" in ann.run("push", code=1).stderr
    remote.git("update-ref", "-d", ref)
    assert bo.call("push").events == 1 and bo.git("for-each-ref", HELD)


def test_a_deeper_history_shows_that_a_finding_is_stale(ann, remote):
    ann.call("record", "a.py:2", "Why one?")
    ann.call("push", findings=True)
    ann.write("a.py", function("a", 2))
    ann.git("commit", "-am", "two")
    ann.git("push", "origin", "main")
    ci = clone(remote, "ci", "--depth=1")
    ci.call("pull")
    ci.run("findings", "--stale", "--check")
    ci.git("fetch", "--unshallow")
    ci.run("findings", "--stale", "--check", code=1)


def test_a_record_in_a_sparse_clone_keeps_the_teams_findings(ann, remote):
    ann.call("record", "a.py:2", "Theirs")
    ann.commit()
    ann.git("push", "origin", "main")
    bo = clone(remote, "bo", "--sparse")
    bo.call("record", "b.py:2", "Ours")
    assert texts(bo) == ["Ours", "Theirs"]


def test_an_imported_path_from_outside_is_not_pushed(ann, remote, tmp_path):
    place = {"artifactLocation": {"uri": "file:///srv/build/far.py"}, "region": {"startLine": 3}}
    result = {"message": {"text": "Unsafe"}, "locations": [{"physicalLocation": place}]}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": [result]}]}
    ann.call("import_file", ann.write("../log.sarif", json.dumps(log)))
    ann.call("push", findings=True)
    assert "At far.py:3" in everything_in(remote) and "/srv" not in everything_in(remote)
