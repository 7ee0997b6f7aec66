"""The `check` tool."""

import pytest

from tests.agents.support import function, module
from tests.agents.test_tools import connect, read_all


@pytest.fixture
def branch(project, monkeypatch):
    """Makes a change that adds so many functions, under this policy."""
    for name in ("GITHUB_BASE_REF", "GITHUB_EVENT_PATH", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AUWAI_AUTHOR", "reviewer@example.com")

    def make(functions, policy=None):
        project.write("a.py", function("old"))
        if policy:
            project.write(".auwai/policy.toml", policy)
        project.commit()
        project.git("branch", "-M", "main")
        project.git("switch", "-c", "topic")
        project.write("b.py", module("b", functions))
        project.commit()
        return project

    return make


def codes(verdict):
    return [each["code"] for each in verdict["reasons"]]


def test_it_comes_first_and_needs_no_ledger_and_no_argument(branch):
    project = branch(1)
    use = connect(project)
    first = use.calls.described()[0]
    assert (first.name, first.annotations.read_only_hint) == ("check", True)
    verdict = use("check")
    assert (verdict["passed"], verdict["base"], codes(verdict)) == (False, "main", ["unreviewed"])
    assert verdict["reasons"] == project.json("check", code=1)[0]["reasons"]
    assert project.actions("review") == []


def test_head_and_tree_choose_what_is_judged(branch):
    use = connect(branch(1))
    assert use("check", base="main", head="main")["passed"]
    assert [each["path"] for each in use("check", tree=True)["reasons"]] == ["a.py", "b.py"]
    use("check", base="nowhere", error="no commit named")


@pytest.mark.parametrize(("policy", "left"), [(None, ["agent_only"]), ("human = false\n", [])])
def test_an_agents_review_passes_only_if_the_policy_says_so(branch, policy, left):
    use = connect(branch(1, policy))
    use("plan", base="main")
    read_all(use)
    use("record", target="b.py:2", text="A vague name.", severity="low")
    verdict = use("check")
    assert (verdict["passed"], codes(verdict), verdict["total_remarks"]) == (not left, left, 1)


@pytest.mark.parametrize("max_bytes", [1000, 30_000])
def test_a_long_verdict_comes_whole_in_pages(branch, max_bytes):
    use = connect(branch(150 if max_bytes > 1000 else 10), max_bytes)
    pages = [use("check")]
    while offset := pages[-1]["next_offset"]:
        pages.append(use("check", offset=offset))
    assert len(pages) > 1
    assert {(page["passed"], "cut_short" in page) for page in pages} == {(False, False)}
    ids = [each["id"] for page in pages for each in page["reasons"]]
    assert len(set(ids)) == len(ids) == pages[0]["units"] == pages[0]["total"]


def test_one_long_reason_does_not_push_out_the_verdict(branch):
    use = connect(branch(1, "readers = 0\n"), 1000)
    use("check")
    use("record", target="b.py:2", text="Wrong. " * 5000, base="main")
    verdict = use("check")
    assert (verdict["passed"], codes(verdict)) == (False, ["finding"])
    assert "…" in verdict["reasons"][0]["message"]
