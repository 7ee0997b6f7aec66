"""Findings in the HTML report."""

from playwright.sync_api import expect

from tests.support import chunk

CODE = "def pay(total):\n    fee = total // 100\n    total += fee\n    return total\n"


def test_findings_are_filtered_and_lead_to_their_line(audited, visit):
    page = visit("#view=findings")
    listed = page.locator(".finding .text")
    expect(listed).to_have_text(["off by one", "magic number"])
    for label, value, texts in [
        ("Status", "stale", ["magic number"]),
        ("Status", "all", ["off by one", "magic number", "unused"]),
        ("Severity", "low", ["magic number"]),
        ("Severity", "high and above", ["off by one", "unused"]),
        ("Severity", "", ["off by one", "magic number", "unused"]),
        ("Tag", "bug", ["off by one"]),
        ("Tag", "", ["off by one", "magic number", "unused"]),
    ]:
        page.get_by_label(label).select_option(value)
        expect(listed).to_have_text(texts)
    page.get_by_label("Filter findings").fill("ONE a.py")
    page.get_by_role("link", name="src/a.py:2").click()
    expect(page.locator(".chosen")).to_have_attribute("data-line", "2")
    page.go_back()
    expect(listed).to_have_text(["off by one"])
    page.locator("a.id").click()
    page.locator(".excerpt").wait_for()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Filter findings")).to_have_value("ONE a.py")
    page.get_by_label("Filter findings").fill("nothing")
    expect(page.locator("main")).to_contain_text("No finding matches")


def test_a_finding_shows_all_its_fields_and_its_code(project, visit, act_as):
    project.write("a.py", CODE)
    project.write("b.py", "rate = 100\n")
    commit = project.commit()
    project.call("index")
    act_as("ann@example.com")
    fields = {"title": "Fees round down", "recommendation": "Use decimals", "also": ["b.py:1"]}
    id = project.call("record", "a.py:2-3", "Small totals pay none", **fields).id
    act_as("bo@example.com")
    project.call("comment", id, "Seen with 99")
    project.call("record", "b.py:1", "another author's")
    page = visit("#view=findings&author=ANN@example.com")
    for part, text in {
        "h3": "Fees round down",
        ".text": "Small totals pay none",
        ".field .said": "Use decimals",
        ".place": ["a.py:2\u20133", "b.py:1"],
        ".comments .said": "Seen with 99",
    }.items():
        expect(page.locator(f".finding {part}")).to_have_text(text)
    expect(page.locator(".comments")).to_contain_text("bo@example.com")
    expect(page.locator(".finding .about")).to_contain_text("ann@example.com")
    page.get_by_role("link", name=id).click()
    expect(page.locator("main")).to_contain_text(commit[:10])
    flagged = ["fee = total // 100", "total += fee"]
    expect(page.locator(".excerpt .flagged")).to_have_text([*flagged, "rate = 100"])
    page.locator("a.place").first.click()
    expect(page.locator(".file .flagged")).to_have_text(flagged)
    expect(page.locator("[data-line='3'] + .finding")).to_contain_text("Fees round down")


def test_a_stale_finding_says_where_its_code_is_and_what_to_do(project, visit):
    project.write("a.py", CODE)
    project.write("b.py", "rate = 100\n")
    project.commit()
    project.call("index")
    moved = project.call("record", "a.py:2", "rounds down").id
    gone = project.call("record", "b.py:1", "magic").id
    project.write("a.py", "import os\n\n\n" + CODE.replace("100", "50"))
    (project.root / "b.py").unlink()
    page = visit(f"#finding={gone}")
    resolve = "auwai resolve {} --as fixed".format
    expect(page.locator(".command")).to_have_text([f"auwai reanchor {gone} TARGET", resolve(gone)])
    page.goto(f"{visit.url}#finding={moved}")
    commands = [f"auwai diff {moved}", f"auwai reanchor {moved}", resolve(moved)]
    expect(page.locator(".command")).to_have_text(commands)
    expect(page.locator(".excerpt .flagged")).to_have_text("fee = total // 100")
    page.get_by_role("link", name="a.py:5").click()
    expect(page.locator(".chosen")).to_have_text("fee = total // 50")
    page.get_by_role("link", name="a.py:2").click()
    expect(page.locator(".excerpt .flagged")).to_have_text("fee = total // 100")


def test_a_stale_finding_stands_at_each_place_that_is_left(project, visit):
    for name in "abc":
        project.write(f"{name}.py", CODE.replace("pay", name).replace("fee", f"{name}_fee"))
    project.commit()
    project.write("c.py", "rate = 100\n")
    project.call("index")
    project.call("record", "c.py:1", "three places", also=["a.py:2", "b.py:3"])
    project.write(
        "a.py", "import os\n\n\n" + (project.root / "a.py").read_text().replace("100", "5")
    )
    (project.root / "c.py").unlink()
    page = visit("#path=a.py")
    expect(page.locator("[data-line='5'] + .finding .where")).to_have_text(
        ["gone; was at c.py:1", "a.py:5 was at a.py:2 a", "b.py:3 b"]
    )
    expect(page.locator(".advice")).to_contain_text("1 of its places is gone")
    page.get_by_role("link", name="b.py:3").click()
    expect(page.locator("[data-line='3'] + .finding")).to_contain_text("three places")


def test_the_printed_page_has_the_summary_and_each_finding_with_its_code(audited, visit):
    page = visit("#path=b.py")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#view")).to_be_hidden()
    expect(page.locator("#paper .headline")).to_be_visible()
    expect(page.locator("#paper td:last-child")).to_have_text(["open", "open, stale", "dismissed"])
    expect(page.locator("#paper .flagged")).to_have_text(["return 1", "return 2", "b = 1"])
    page.emulate_media(media="screen")


def test_a_regressed_finding_is_among_the_open_ones(project, visit):
    project.write("a.py", CODE)
    project.call("index")
    id = project.call("record", "a.py:2", "rounds down").id
    project.write("a.py", CODE.replace("//", "/"))
    project.call("resolve", id, "fixed", reason="divides exactly")
    project.write("a.py", CODE)
    page = visit()
    expect(page.locator(".entry .badge")).to_have_text("1")
    page.get_by_role("link", name="1 regressed").click()
    expect(page.locator(".finding .chip")).to_have_text("regressed")
    expect(page.locator(".finding .field .said")).to_have_text("divides exactly")
    page.get_by_label("Status").select_option("open")
    expect(page.locator(".command")).to_have_text(f"auwai resolve {id} --as open")


def test_the_severity_filter_ignores_case_and_names_the_lack_of_one(project, visit):
    project.put_chunks(chunk("a"))
    for text, severity in {"one": "High", "two": "high", "three": "HIGH", "four": None}.items():
        project.call("record", "a", text, severity=severity)
    page = visit("#view=findings&severity=hIgh")
    choice = page.get_by_label("Severity")
    assert choice.locator("option").all_inner_texts()[-3:] == [
        "low and above",
        "high",
        "(no severity)",
    ]
    expect(page.locator(".finding")).to_have_count(3)
    choice.select_option(label="(no severity)")
    expect(page.locator(".finding .text")).to_have_text("four")
