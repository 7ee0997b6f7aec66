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
        ("Severity", "", ["off by one", "magic number", "unused"]),
        ("Tag", "bug", ["off by one"]),
        ("Tag", "", ["off by one", "magic number", "unused"]),
    ]:
        page.get_by_label(label).select_option(value)
        expect(listed).to_have_text(texts)
    page.get_by_label("Filter findings").fill("ONE a.py")
    page.get_by_role("link", name="src/a.py:2").click()
    expect(page.locator("#line-2")).to_be_focused()
    page.go_back()
    expect(listed).to_have_text(["off by one"])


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
    for fact in ("ann@example.com", commit[:10]):
        expect(page.locator(".finding .about")).to_contain_text(fact)
    page.get_by_role("link", name=id).click()
    flagged = ["fee = total // 100", "total += fee"]
    expect(page.locator(".excerpt .flagged")).to_have_text([*flagged, "rate = 100"])
    page.locator("a.place").first.click()
    expect(page.locator(".source .flagged")).to_have_text(flagged)
    expect(page.locator("#line-3 + .finding")).to_contain_text("Fees round down")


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
    page.locator(".advice").get_by_role("link", name="a.py:4\u20137").click()
    expect(page.locator(".chosen")).to_have_text("def pay(total):")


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
    expect(choice.locator("option")).to_have_text(["any severity", "high", "(no severity)"])
    expect(page.locator(".finding")).to_have_count(3)
    choice.select_option(label="(no severity)")
    expect(page.locator(".finding .text")).to_have_text("four")
