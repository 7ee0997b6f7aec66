"""`auwai serve` without a browser: who may ask, for what, and what can be accepted."""

import json
import os
import signal
import subprocess
from urllib.request import urlopen

import psutil
import pytest

from tests.change.support import Branch, module
from tests.support import AUWAI, wait_for
from tests.web.support import ask, send, serving


@pytest.fixture
def branch(tmp_path):
    branch = Branch(tmp_path / "project").start({".gitignore": ".env\n", "kept.py": "kept = 1\n"})
    branch.put({"m.py": module("a", "b"), ".env": "PRIVATE=1\n"})
    branch.call("index")
    return branch


def stamps(url, path="m.py"):
    return {each["id"]: each["stamp"] for each in ask(url, "file", path=path)["offers"]}


def test_only_the_page_itself_is_answered(branch):
    with serving(branch, "main") as server:
        url, body = server.url, json.dumps({"stamps": stamps(server.url)}).encode()
        for status, headers in [
            (401, {"Authorization": None}),
            (401, {"Authorization": "Bearer \xe9"}),
            (403, {"Host": f"site.example:{server.port}", "Origin": None}),
            (403, {"Origin": "http://site.example"}),
            (403, {"Origin": f"http://127.0.0.1:{server.port + 1}"}),
            (403, {"Origin": "null"}),
        ]:
            assert send(url, "/api/accept", body, **headers)[0] == status
        assert send(url, "/", None, "GET", Host="site.example")[0] == 403
        status, page = send(url, "/", None, "GET", Authorization=None)
        assert (
            status == 200 and b"kept.py" not in page and url.partition("=")[2].encode() not in page
        )
        assert not branch.passes()
        assert send(url, "/api/accept", body)[0] == 200
        assert branch.passes()


@pytest.mark.parametrize("base", [None, "main"])
def test_no_file_is_served_but_the_repositorys(branch, base):
    (outside := branch.root.parent / "outside.py").write_text("PRIVATE = 1\n")
    (branch.root / "link.py").symlink_to(outside)
    branch.call("index")
    with serving(branch, base) as server:
        assert ask(server.url, "file", path="kept.py")["lines"]
        for path in ("../outside.py", str(outside), ".env", ".git/config", "", "a\0b"):
            assert ask(server.url, "file", path=path) == "not_found"
        assert "PRIVATE" not in str(ask(server.url, "file", path="link.py"))
        assert send(server.url, "/kept.py", None, "GET")[0] == 404


def test_a_request_that_is_not_understood_is_refused_by_name(branch):
    with serving(branch) as server:
        for body in (b"", b"[]", b'{"path": 1}', b'{"path": "m.py", "x": 1}', b" " * 2**22 + b"{}"):
            assert json.loads(send(server.url, "/api/file", body)[1])["code"] == "bad_input"
        assert ask(server.url, "accept", stamps={"a": 1}) == "bad_input"
        assert ask(server.url, "close") == "bad_input"


@pytest.mark.parametrize("base", [None, "main"])
def test_only_the_text_that_was_handed_to_that_page_is_accepted(branch, base):
    with serving(branch, base) as server:
        url, seen = server.url, stamps(server.url)
        a, b = seen
        assert ask(url, "accept", stamps={a: seen[b]}) == "bad_input"
        branch.replace("m.py", "check_b", "unseen")
        assert ask(url, "accept", stamps=seen) in ("changed", "not_found")
        branch.replace("m.py", "def a", "import os\n\n\ndef a")
        ask(url, "accept", stamps={a: seen[a]})
        assert a in stamps(url)  # as another tab would
        assert ask(url, "accept", stamps={a: seen[a]}) == "changed"
        assert branch.read_symbols() == set()
        assert ask(url, "accept", stamps={a: stamps(url)[a]}) is None
        assert branch.read_symbols() == {"a"}
        place = {"said": {"text": "Why?"}, "unit": None, "path": "m.py", "lines": ["def a(a_in):"]}
        assert ask(url, "record", first=1, **place) == "changed"
        assert ask(url, "record", first=4, **place) is None
        assert [(f.symbol, f.line) for f in branch.call("findings")] == [("a", 4)]


def test_the_overview_sends_only_the_files_that_changed(branch):
    with serving(branch) as server:
        url, first = server.url, ask(server.url, "overview")
        assert {path for path, _ in first["rows"]} >= {"m.py", "kept.py"}
        ask(url, "accept", stamps=stamps(url))
        second = ask(url, "overview", since=first["edition"])
        assert [(path, row[1], row[3]) for path, row in second["rows"]] == [("m.py", 2, 2)]
        ask(url, "wait", version=-1, warnings=0)
        (branch.root / "kept.py").unlink()
        wait_for(
            lambda: ask(url, "overview", since=second["edition"])["rows"] == [["kept.py", None]]
        )


def test_the_command_prints_its_address_listens_on_loopback_and_stops(branch):
    assert "no commit named" in branch.run("serve", "--base", "mian", "--no-open", code=1).stderr
    branch.delete_ledger()
    command = [*AUWAI, "serve", "--port", "0", "--no-open", "--json"]
    with subprocess.Popen(command, cwd=branch.root, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert len(stamps(url)) == 2
            held = psutil.Process(process.pid).net_connections()
            [(host, port)] = [each.laddr for each in held if each.status == "LISTEN"]
            assert host == "127.0.0.1"
            assert "--port 0" in branch.run("serve", "--port", str(port), code=1).stderr
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_it_goes_on_after_git_clean(branch):
    branch.commit()
    with serving(branch, "main") as server:
        (a, first), (b, second) = stamps(server.url).items()
        ask(server.url, "accept", stamps={a: first})
        branch.git("clean", "-fdx")
        assert ask(server.url, "accept", stamps={b: second}) is None
    assert branch.passes()


def test_a_long_file_comes_at_once_and_its_colours_follow(branch):
    branch.write("long.py", "".join(f"value_{n} = '{'x' * 200}'\n" for n in range(400)))
    branch.call("index")
    with serving(branch) as server:
        line = f"value_0 = '{'x' * 200}'"
        assert ask(server.url, "file", path="long.py")["lines"][0] == line
        coloured = [" value_0 = ", f"s'{'x' * 200}'"]
        wait_for(lambda: ask(server.url, "file", path="long.py")["lines"][0] == coloured)


def test_the_browser_is_started_with_an_address_that_works_once(branch, monkeypatch):
    given = branch.root.parent / "given"
    for name in ("xdg-open", "open"):
        branch.write(f"../bin/{name}", f'#!/bin/sh\necho "$1" > {given}\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{branch.root.parent / 'bin'}:{os.environ['PATH']}")
    command = [*AUWAI, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=branch.root, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            opened = wait_for(lambda: given.exists() and given.read_text().strip())
            assert url.partition("=")[2] not in opened
            without_token = url.partition("#")[0]
            led_to = [urlopen(each).url for each in (opened + "x", opened, opened)]
            assert led_to == [without_token, url, without_token]
        finally:
            process.send_signal(signal.SIGINT)
