"""What users wrote stays text, and hides nothing."""

import shlex

import pytest
from playwright.sync_api import Error, expect

from tests.support import chunk

MARKUP = '</script><!--<img src=x onerror="document.title=1"><b id="made-up">$data &amp;'
LEFT_EDGES = """code => {
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT), lefts = [];
    for (let text; (text = texts.nextNode()); ) {
        for (let at = 0; at < text.length; at++) {
            const range = new Range();
            range.setStart(text, at);
            range.setEnd(text, at + 1);
            lefts.push(range.getBoundingClientRect().left);
        }
    }
    return lefts;
}"""


def test_markup_stays_text(project, visit):
    path = f"__proto__/{MARKUP}"
    project.write(path, f"{MARKUP}\nif admin \u202e\n")
    project.put_chunks(chunk("a", path, end=2, symbol=MARKUP, label=MARKUP))
    project.call("read", "a", session=MARKUP)
    project.call("record", "a", MARKUP, purpose=MARKUP, tags=[MARKUP], severity=MARKUP)
    page = visit()
    planted = page.locator("img, #made-up")
    expect(page.locator(".tile.split")).to_contain_text("onerror")
    expect(planted).to_have_count(0)
    page.locator("#findings-tab").click()
    expect(page.locator(".finding .text").first).to_have_text(MARKUP)
    expect(planted).to_have_count(0)
    page.locator("a.place").click()
    shown = [MARKUP, "if admin \u2039U+202E\u203a"]
    expect(page.locator(".line")).to_have_text(shown)
    for part in (".symbol", ".heading i", ".heading .who", ".chip", ".tag"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(planted).to_have_count(0)


def test_markup_stays_text_in_a_change_and_in_every_field(project, visit, act_as):
    name, base = "<img src=x>.txt", "<img>'$x"
    project.write(name, f"old {MARKUP}\n")
    project.commit()
    project.git("branch", base)
    project.write(name, f"new {MARKUP}\n")
    project.call("index")
    act_as(MARKUP)
    id = project.call("record", f"{name}:1", "text", title=MARKUP, recommendation=MARKUP).id
    project.call("comment", id, MARKUP)
    page = visit(base=base)
    assert shlex.split(page.locator(".command").inner_text()) == ["auwai", "serve", "--base", base]
    page.keyboard.press("n")
    expect(page.locator(".line")).to_have_text([f"old {MARKUP}", f"new {MARKUP}"])
    for part in ("h3", ".field", ".comments .said", ".about"):
        expect(page.locator(f".finding {part}")).to_contain_text(MARKUP)
    expect(page.locator("img, #made-up")).to_have_count(0)


def test_the_policy_refuses_strings_as_markup(audited, visit):
    with pytest.raises(Error, match="TrustedHTML"):
        visit().evaluate("document.body.innerHTML = '<b>'")
    visit.faults.clear()


def test_unseen_characters_are_spelt_out_everywhere(project, visit, act_as):
    unseen = "\u200e\u200f\u061c\u2060\ufeff\u200b\u200d\u202e\u2066\u00ad\U000e0041\u2800\u3164"
    word, shown = f"a{unseen}b", "".join(f"\u2039U+{ord(char):04X}\u203a" for char in unseen)
    project.commit()
    project.write(f"{word}.txt", f"{word}\n")
    project.call("index")
    act_as(word)
    project.call("read", f"{word}.txt")
    project.call("record", f"{word}.txt:1", word, title=word, tags=[word])
    page = visit()
    expect(page.locator(".entry")).to_contain_text(shown)
    page.locator(".entry").click()
    for part in (".line", "h2", ".who", ".finding h3", ".text", ".tag", ".place"):
        expect(page.locator(f"main {part}")).to_contain_text(shown)
    assert not set(page.locator("body").inner_text() + page.title()) & set(unseen)
    expect(visit(f"#path={word}.txt", base="HEAD").locator(".line")).to_have_text(f"a{shown}b")


def test_right_to_left_words_do_not_reorder_the_code_around_them(project, visit):
    line = "x = \u05d0 - 1 < \u05d1 - 2"
    project.write("a.txt", f"{line}\n")
    project.call("index")
    lefts = visit("#path=a.txt").locator(".line code").evaluate(LEFT_EDGES)
    assert len(lefts) == len(line)
    assert lefts == sorted(lefts)


def test_a_byte_order_mark_and_crlf_are_not_shown_as_oddities(project, visit):
    project.write("a.py", "\ufeffa = 1\r\nb = 1\r\n")
    project.commit()
    project.write("a.py", "\ufeffa = 1\r\nb = 2\r\n")
    project.call("index")
    expect(visit("#path=a.py").locator(".line")).to_have_text(["a = 1", "b = 2"])
    expect(visit("#path=a.py", base="HEAD").locator(".line")).to_have_text(
        ["a = 1", "b = 1", "b = 2"]
    )


def test_only_backticks_and_fences_are_markup(project, visit):
    project.put_chunks(chunk("a"))
    proof = "call(`x`)\n\n  <b>*y*</b>"
    text = f"Use `a<b>` or ``x ` y``, not **this** ` one.\r\n```js\n{proof}\n```\nThen\n```\nopen"
    project.call("record", "a", text)
    said = visit("#view=findings").locator(".text")
    expect(said.locator("code")).to_have_text(["a<b>", "x ` y"])
    assert said.locator("pre").all_text_contents() == [proof, "open"]
    expect(said).to_contain_text("not **this** ` one.")
    expect(said.locator("b")).to_have_count(0)
