import re

import pytest

from auwai.gate import policy
from tests.docs import console

PAGES = ["guide", "reviewing", "team", "audit", "chunking", "packs", "plans", "calls", "check"]


@pytest.mark.parametrize("page", [f"{name}.md" for name in PAGES])
def test_the_commands_print_what_the_guide_says(page, tmp_path):
    assert console.steps(page)
    for step, printed in console.follow(page, tmp_path.resolve()):
        assert printed == step.output, step.command


def test_the_example_policy_is_valid():
    example = re.search(r"```toml\n(.*?)```", (console.DOCS / "check.md").read_text(), re.DOTALL)
    assert policy.parse(example[1].encode()).terms("billing/tax.py").readers == 2


def headings(page):
    found = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in found}


def test_every_link_leads_somewhere():
    for page in (console.DOCS.parent / "README.md", *console.DOCS.glob("*.md")):
        for name, heading in re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not heading or heading in headings(target), (page.name, name, heading)
