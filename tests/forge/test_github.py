"""`publish`, against the mock of GitHub."""

import json
import re
import time

import pytest

from auwai.errors import AuwaiError
from auwai.forge import jobs, locating
from tests.check.support import BOB, Team, acting
from tests.forge import github
from tests.forge.support import started
from tests.sharing.support import bare_remote


@pytest.fixture
def team(tmp_path):
    return started(tmp_path / "team")


@pytest.fixture
def hub(team, monkeypatch):
    remote = bare_remote(team)
    team.git("push", "origin", "topic")
    with github.running(remote) as mock:
        point_at(team, mock)
        monkeypatch.setenv("GH_TOKEN", github.TOKENS["bob"])
        yield mock


def point_at(clone, mock):
    clone.git("remote", "set-url", "origin", url := f"{mock.url}/ann/shop.git")
    clone.git("config", f"url.{mock.remote.root}.insteadOf", url)


def other_clone(team, hub):
    other = Team(team.root.parent / "other")
    other.git("clone", "--branch", "topic", str(hub.remote.root), ".")
    point_at(other, hub)
    return other


def publish(team, **options):
    return team.do(BOB, "publish", **options)


def everything(hub):
    return json.dumps([hub.reviews, hub.comments])


def test_one_review_says_what_was_read_and_the_verdict(team, hub):
    team.approve()
    with acting(BOB):
        printed = team.run("publish").stdout
    (review,) = hub.reviews
    assert printed == f"Sent 1 event to origin.\nPosted a review (PASS): {review['html_url']}\n"
    assert review["state"] == "COMMENT" and "PASS" in review["body"]
    assert "I reviewed 2 of 2 units, in 2 files" in review["body"]
    assert not publish(team).posted and not publish(other_clone(team, hub)).posted
    assert (len(hub.reviews), hub.dispatches) == (1, [])
    assert {token for _, path, token in hub.requests if "/v3/" not in path} == {""}


def test_a_finding_goes_on_its_lines_or_in_the_summary_and_only_once(team, hub):
    team.approve()
    team.object_to("a.py:2-9", text="Near the edit")
    team.object_to("a.py:25", text="Far from it")
    team.object_to("b.py:2", "low", text="@ann see #1 <img src=x> ![x](http://a.example/x)")
    team.object_to("b.py:1", who="cat@example.com", text="Not mine to post")
    dry = publish(team, findings=True, dry_run=True)
    assert (dry.comments, len(dry.preview), hub.reviews) == (3, 4, [])
    assert hub.remote.git("for-each-ref", "refs/auwai") == ""
    done = publish(team, findings=True)
    (review,), (near, rude) = hub.reviews, hub.comments
    assert (done.comments, done.passed) == (3, False)
    assert (near["path"], near["start_line"], near["line"]) == ("a.py", 2, 6)
    assert re.search(r"`a.py:25`\s+\*\*High\*\*\s+Far from it", review["body"])
    assert not re.search(r"[@#]\w|<img|!\[", re.sub(r"`.*?`", "", rude["body"]))
    assert not publish(other_clone(team, hub), findings=True).posted
    team.object_to("b.py:2", text="One more")
    assert publish(team, findings=True).comments == 1 and len(hub.comments) == 3


def test_a_finding_that_is_kept_back_neither_shows_nor_lets_the_review_pass(team, hub):
    team.approve()
    id = team.object_to("a.py:3", text="SECRET")
    done = publish(team)
    assert not done.passed and done.pushed.reasons == {"finding_kept": 1}
    assert "SECRET" not in everything(hub) and id not in everything(hub)
    team.do(BOB, "comment", id, "BETWEEN US")
    team.do(BOB, "edit", id, text="Public words")
    for _ in range(2):
        publish(team, findings=True)
    assert "Public words" in everything(hub) and not re.search("SECRET|BETWEEN", everything(hub))


def test_a_finding_from_another_remote_is_not_posted(team, hub):
    team.git("init", "--bare", private := str(team.root.parent / "private.git"))
    team.object_to("a.py:3", text="SECRET")
    team.do(BOB, "push", private, findings=True)
    other = other_clone(team, hub)
    other.call("pull", private)
    assert publish(other).posted and "SECRET" not in everything(hub)


def test_replies_come_back_once_and_are_not_echoed(team, hub):
    id = team.object_to("a.py:3")
    publish(team, findings=True)
    first = hub.comments[0]["id"]
    hub.reply("ann", first, "Why?\r\nIt is fine.")
    hub.reply("eve", first, f"> {hub.comments[0]['body']}")
    other = other_clone(team, hub)
    assert [publish(each).replies for each in (team, other, team)] == [2, 2, 0]
    hub.comments[1]["body"] = "Edited"
    for each in (team, other, team):
        assert publish(each, findings=True).comments == 0
        comments = each.call("show_finding", id).finding.comments
        assert [c.author for c in comments] == ["ann", "eve"] and comments[
            0
        ].text == "Why?\nIt is fine."
    team.do(BOB, "resolve", id, "dismissed", reason="You are right.")
    assert [publish(each, findings=True).comments for each in (team, other)] == [1, 0]
    assert hub.comments[-1]["in_reply_to_id"] == first
    assert re.search("now dismissed.*You are right", hub.comments[-1]["body"], re.S)


def test_a_tag_that_someone_else_copied_keeps_no_review_out(team, hub):
    publish(team)
    hub.reviews[0]["user"]["login"] = "ann"
    hub.add(hub.reviews, "cat", body="Looks good", state="APPROVED")
    done = publish(team)
    assert (done.posted, done.passed) == (True, False)


def test_a_failure_half_way_is_mended_by_running_again(team, hub):
    team.on_main({jobs.FILES["github"]: "name: Auwai\n"})
    team.git("push", "origin", "main")
    team.object_to("a.py:3")
    hub.faults = [("POST .*reviews", 502, {}), ("dispatches", 502, {})]
    for _ in range(2):
        with pytest.raises(AuwaiError, match=r"run this again.*\[token]"):
            publish(team, findings=True)
    publish(team, findings=True)
    assert (len(hub.reviews), len(hub.comments)) == (1, 1)
    assert hub.dispatches == [
        {"event_type": "auwai", "client_payload": {"head": hub.pull()["head"]["sha"]}}
    ]


def test_it_waits_out_a_short_rate_limit_and_names_a_long_one(team, hub):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1800)}
    hub.faults = [("pulls$", 403, spent), ("POST", 429, {"Retry-After": "0"})]
    with pytest.raises(AuwaiError, match="again in 30 minutes"):
        publish(team)
    assert publish(team).posted and not hub.faults and len(hub.reviews) == 1


def test_the_token_follows_no_redirect_to_another_host(team, hub):
    with github.running(hub.remote) as elsewhere:
        hub.faults = [("pulls$", 301, {"Location": f"{elsewhere.url}/api/v3/repos/ann/shop/pulls"})]
        with pytest.raises(AuwaiError, match="gets no token"):
            publish(team)
        assert elsewhere.requests == []


def test_each_refusal_says_why_and_posts_nothing(team, hub, monkeypatch):
    def refusal(*arguments):
        done = team.run("publish", "--json", *arguments, code=1)
        assert "made-up" not in done.stderr + done.stdout
        return json.loads(done.stderr.splitlines()[-1])["code"]

    for token, code in (("", "no_token"), ("made-up", "bad_token"), ("made-up-eve", "no_rights")):
        monkeypatch.setenv("GH_TOKEN", token)
        assert refusal() == code
    monkeypatch.setenv("GH_TOKEN", github.TOKENS["bob"])
    hub.is_open = False
    assert refusal() == refusal("--pr", "9") == "no_pull_request"
    hub.add(hub.reviews, "bob", body="A draft", state="PENDING")
    assert refusal("--pr", "7") == "pending_review"
    team.save({"c.py": "C = 1\n"})
    assert refusal("--pr", "7") == "head_moved" and len(hub.reviews) == 1
    stored = (each for each in team.root.rglob("*") if each.is_file())
    assert not any(b"made-up" in each.read_bytes() for each in stored)


def test_findings_that_the_summary_has_no_room_for_follow(team, hub):
    for n in range(14):
        team.object_to("a.py:25", text=f"{n} " + "word " * 1200)
    posted = [publish(team, findings=True).comments for _ in range(3)]
    assert sum(posted) == 14 and posted[1] and not posted[2]


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("git@github.com:ann/shop.git", "https://github.com"),
        ("ssh://git@ssh.github.com:443/ann/shop", "https://github.com"),
        ("https://ann:pw@code.example:3000/git/ann/shop.git/", "https://code.example:3000/git"),
        ("../ann/shop.git", None),
        ("file:///srv/ann/shop.git", None),
    ],
)
def test_the_remotes_url_names_the_forge(url, site):
    assert locating.address_of(url) == (site and (site, "ann/shop"))


def test_githubs_token_is_not_for_any_host_that_answers_like_it(monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "made-up")
    monkeypatch.setenv("PATH", "")
    address = locating.address_of("git@code.example:ann/shop")
    with pytest.raises(AuwaiError, match="GH_HOST=code"):
        locating._github_token(address)
    monkeypatch.setenv("GH_HOST", "code.example")
    assert locating._github_token(address) == "made-up"
