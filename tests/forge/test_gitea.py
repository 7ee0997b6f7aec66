"""`publish` and the CI job, against a real Gitea."""

import json
import shutil
import subprocess

import pytest
import yaml

from auwai.errors import AuwaiError
from tests.check.support import BOB, Team
from tests.docs import console
from tests.forge import gitea
from tests.forge.support import started
from tests.support import wait_for

pytestmark = pytest.mark.skipif(not shutil.which("gitea"), reason="needs gitea")
PULL = "repos/ann/shop/pulls/1"


def test_a_review_from_start_to_end(tmp_path, monkeypatch):
    with gitea.running("ann", "bob") as server:
        server.ask("ann", "POST", "user/repos", {"name": "shop", "private": True})
        ann = started(tmp_path / "ann")
        ann.git("remote", "add", "origin", server.git_url("ann", "ann/shop"))
        ann.git("push", "origin", "main", "topic")
        wait_for(lambda: not server.ask("ann", "GET", "repos/ann/shop")["empty"])
        server.ask("ann", "PUT", "repos/ann/shop/collaborators/bob", {"permission": "write"})

        def clone(name, branch="topic"):
            made = Team(tmp_path / name)
            made.git("clone", "--branch", branch, server.git_url("bob", "ann/shop"), ".")
            return made

        def publish(where, **options):
            return where.do(BOB, "publish", **options)

        def comments():
            reviews = (
                each
                for n in range(1, 9)
                for each in server.ask("ann", "GET", f"{PULL}/reviews?page={n}")
            )
            return [
                c
                for r in reviews
                for c in server.ask("ann", "GET", f"{PULL}/reviews/{r['id']}/comments")
            ]

        bob = clone("bob")
        bob.git("branch", "main", "origin/main")
        monkeypatch.setenv("GH_TOKEN", "for-another-forge")
        with pytest.raises(AuwaiError, match="set GITEA_TOKEN"):
            publish(bob)
        monkeypatch.setenv("GITEA_TOKEN", server.tokens["bob"])
        with pytest.raises(AuwaiError, match="no open pull request has topic"):
            publish(bob)
        pull = {"base": "main", "head": "topic", "title": "Edit"}
        head = server.ask("ann", "POST", "repos/ann/shop/pulls", pull)["head"]["sha"]

        def run_job():
            ann.run("install", "gitea", "--source", "git+https://example.com/auwai.git")
            job = yaml.safe_load((ann.root / ".gitea/workflows/auwai.yml").read_text())["jobs"][
                "auwai"
            ]
            (event := tmp_path / "event.json").write_text(
                json.dumps({"pull_request": {"head": {"sha": head}}})
            )
            shutil.rmtree(tmp_path / "ci", ignore_errors=True)
            variables = {"NUMBER": "1", "GITHUB_BASE_REF": "main", "GITHUB_EVENT_PATH": str(event)}
            variables |= {
                "API": f"{server.url}/api/v1/repos/ann/shop",
                "TOKEN": server.tokens["ann"],
            }
            script, environment = job["steps"][-1]["run"], console.environment(tmp_path) | variables
            return subprocess.run(
                ["bash", "-ec", script], cwd=clone("ci", "main").root, env=environment
            ).returncode

        server.ask("bob", "POST", f"{PULL}/reviews", {"event": "APPROVED", "body": "Fine"})
        assert run_job() == 1
        (told,) = server.ask("ann", "GET", "repos/ann/shop/issues/1/comments")
        assert "long (modified) is not reviewed" in told["body"]

        bob.approve()
        id = bob.object_to("a.py:25", text="Far from the edit, @ann")
        done = publish(bob, findings=True)
        assert (done.comments, done.passed) == (1, False) and "/ann/shop/pulls/1#" in done.url
        (comment,) = comments()
        assert (comment["path"], comment["position"]) == ("a.py", 25) and "`@ann`" in comment[
            "body"
        ]

        reply = {"path": "a.py", "new_position": 25, "body": "It was so before."}
        server.ask(
            "ann", "POST", f"{PULL}/reviews", {"event": "COMMENT", "body": "", "comments": [reply]}
        )
        desktop = clone("desktop")
        for each in (bob, desktop):
            done = publish(each, findings=True)
            assert (done.posted, done.replies) == (False, each is bob)
            said = each.call("show_finding", id).finding.comments
            assert [(c.author, c.text) for c in said] == [("ann", "It was so before.")]

        bob.do(BOB, "resolve", id, "dismissed", reason="True.")
        assert publish(bob, findings=True).passed and run_job() == 0
        assert [each["position"] for each in comments()] == [25] * 3
        assert not publish(desktop, findings=True).posted

        ann.save({"b.py": "B = 2\n"})
        ann.git("push", "origin", "topic")
        with pytest.raises(AuwaiError, match="Pull its commits"):
            publish(bob)
