"""The figures, the treemap and the source of the HTML report."""

import pytest
from playwright.sync_api import expect

from benchmarks.synthetic import write_findings, write_index
from tests.indexer.notebooks import code, notebook
from tests.support import chunk


def test_tiles_have_the_area_of_their_tokens_and_the_colours_of_their_state(project, visit):
    sizes = {"a": 500, "b": 250, "c": 150, "d": 100}
    others = [chunk(name, name, tokens=tokens) for name, tokens in sizes.items() if name != "a"]
    rest = [chunk("a1", "a", tokens=300, read_count=1), *others, chunk("v", "v", scope="vendor")]
    project.put_chunks(chunk("a2", "a", tokens=200, read_count=1), *rest)
    project.sync()
    project.put_chunks(chunk("a2", "a", tokens=200, hash="new"), *rest)
    page = visit()
    expect(page.locator(".headline strong")).to_have_text("30%")
    expect(page.locator(".tile .name")).to_have_text(list(sizes))
    whole, tiles = page.locator(".treemap").bounding_box(), page.locator(".tile").all()
    boxes = [tile.bounding_box() for tile in tiles]
    shares = [box["width"] * box["height"] / whole["width"] / whole["height"] for box in boxes]
    assert shares == pytest.approx([tokens / 1000 for tokens in sizes.values()], abs=0.01)
    expect(tiles[0]).to_have_css("--read-to", "60%")
    expect(tiles[0]).to_have_css("--changed-to", "100%")
    for name, tile in zip(sizes, tiles, strict=True):
        tile.click()  # fails if another tile covers it
        expect(page.locator(".trail h2")).to_have_text(name)
        page.go_back()


def test_the_margin_shows_reads_and_findings(audited, visit):
    page = visit("#path=src/a.py")
    for line, state in {1: "read", 6: "changed", 10: "unread"}.items():
        expect(page.locator(f".step.{state} [data-line='{line}']")).to_be_visible()
    expect(page.locator(".partly")).to_have_text("def three():")
    expect(page.locator(".partly .k")).to_have_text("def")
    expect(page.locator(".step.read .heading")).to_contain_text("first pass")
    expect(page.locator("[data-line='2'] + .finding")).to_contain_text("off by one")
    expect(page.locator("[data-line='6'] + .finding.stale")).to_contain_text("(as it was)")


def test_the_history_can_be_stepped_through(project, visit):
    project.put_chunks(chunk("a"), chunk("b"), chunk("c"))
    project.run("read", "a")
    project.run("read", "b")
    page = visit()
    expect(page.locator("output")).to_contain_text("66.6% by")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("output")).to_contain_text("33.3% by")


def test_another_producers_odd_chunks_are_all_shown(project, visit):
    project.write("a.py", "x\n" * 3)
    project.put_chunks(
        chunk("outer", end=2**53, tokens=0, read_count=1),
        chunk("inner", start=2, end=2, tokens=0),
        chunk("unknown", tokens=0) | {"start_line": 0, "end_line": 0},
        chunk("gone", "gone.py", start=2**52, tokens=0),
    )
    project.put_findings({"chunk_id": "none", "hash": "old", "text": "nowhere"})
    page = visit()
    expect(page.locator(".headline strong")).to_have_text("25%")
    page.get_by_role("link", name="a.py").click()
    expect(page.locator(".read .line")).to_have_count(2)
    expect(page.locator(".unread .line")).to_have_attribute("data-line", "2")
    expect(page.locator(".heading", has_text="lines unknown")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="gone.py").click()
    expect(page.locator("main")).to_contain_text("not at hand")
    expect(page.locator(".symbol")).to_have_text("gone")
    page.locator("#findings-tab").click()
    expect(page.locator(".finding")).to_contain_text("No known file")


def test_an_empty_ledger_has_a_page(project, visit):
    project.call("index")
    expect(visit().locator("main")).to_contain_text("Nothing is indexed")


def test_many_chunks_make_a_page_of_few_elements(project, visit):
    index = project.folder / "chunks.jsonl"
    write_index(index, 10_000)
    write_findings(project.folder / "findings.jsonl", index, 20)
    page = visit()
    page.locator(".tile").first.wait_for()
    expect(page.locator(".headline")).to_contain_text(f"{project.call('status').tokens:,} tokens")
    page.get_by_label("Filter files").fill(".")
    expect(page.locator(".entry")).to_have_count(200)
    assert page.locator("*").count() < 5000
    page.locator("#findings-tab").click()
    page.get_by_role("button", name="Show more (300 left)").click()
    expect(page.locator(".finding")).to_have_count(400)


def test_a_notebook_is_listed_as_its_cells(project, visit):
    project.write("a.ipynb", notebook(code("a = 1\nb = 2", output="x" * 600_000), code("c = 3")))
    project.call("index")
    project.call("read", project.call("chunks")[0].id)
    page = visit("#path=a.ipynb")
    expect(page.locator(".read .line")).to_have_text(["[code cell]", "a = 1", "b = 2"])
    expect(page.locator(".unread .line")).to_have_text(["[code cell]", "c = 3"])
    expect(page.locator(".notice")).to_contain_text("outputs")


def test_a_file_that_is_not_utf8_says_so(project, visit):
    project.write("a.py", "a = 'café'\n".encode("latin-1"))
    project.call("index")
    expect(visit("#path=a.py").locator(".notice")).to_contain_text("not UTF-8")


def test_no_folder_with_a_hole_shows_100_percent(project, visit):
    for path in ("src/deep/a.py", "whole/b.py"):
        project.write(path, "a = 1\n")
    for n in range(25):  # more than `status` names
        project.write(f"only/{n}.py", b"a = 1\0\n")
    project.write("src/deep/wide.py", "a = 1\n".encode("utf-16"))
    project.call("index")
    project.call("read", "src", "whole")
    page = visit()
    expect(page.locator(".headline strong")).to_have_text("99.9%")
    expect(page.locator(".caveats")).to_contain_text("26 source files could not be read")
    for name, figure in {
        "src/deep/": "99.9%",
        "whole/": "100%",
        "only/": "could not be read",
    }.items():
        expect(page.locator(f".entry[data-name='{name}'][title^='{figure}']")).to_be_visible()
    page.locator(".entry", has_text="src/deep/").click()
    expect(page.locator(".trail")).to_contain_text("99.9% read")
    page.locator(".entry", has_text="wide.py").click()
    expect(page.locator("main .notice")).to_contain_text("UTF-16")


def test_folders_count_findings_on_deleted_and_vendored_files(project, visit):
    paths = ("src/kept.py", "src/gone.py", "src/node_modules/lib.js")
    for number, path in enumerate(paths):
        project.write(path, f"value{number} = {number}\n")
    project.call("index")
    for path in paths:
        project.call("record", f"{path}:1", f"about {path}")
    (project.root / "src/gone.py").unlink()
    page = visit()
    expect(page.locator(".entry .badge")).to_have_text(["3", "1", "1", "1", "1"])
    expect(page.locator(".entry", has_text="node_modules/")).to_contain_text("not counted")
    page.locator(".entry", has_text="deleted").click()
    expect(page.locator(".finding .text")).to_have_text("about src/gone.py")


@pytest.mark.parametrize("width", [1280, 320])
def test_names_are_whole_and_every_view_fits_the_screen(project, visit, act_as, width):
    name = "a_rather_long_name_" * 4 + "end.py"
    path = f"{'some_long_folder/' * 5}{name}"
    project.commit()
    project.write(path, f"value = '{'x' * 300}'\n")
    project.call("index")
    act_as(f"{'long' * 20}@example.com")
    project.call("read", path)
    id = project.call("record", f"{path}:1", "y" * 300, title="z" * 100, tags=["t" * 80]).id
    visit.page.set_viewport_size({"width": width, "height": 700})
    for base in (None, "HEAD"):
        page = visit("#words=end", base=base)
        if width < 800:
            page.get_by_role("button", name="Files").click()
        shown = page.locator(".entry .name")
        expect(shown).to_contain_text(name)
        assert shown.evaluate("name => name.scrollWidth <= name.clientWidth")
        for place, part in [
            (f"#path={path}", ".line"),
            ("#view=findings", "li.finding"),
            (f"#finding={id}", ".excerpt"),
            ("#path=", ".summary"),
        ]:
            page.goto(visit.url + place)
            expect(page.locator(part)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
            expect(page.locator("#findings-tab")).to_be_in_viewport(ratio=1)
