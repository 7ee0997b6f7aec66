import pytest

from auwai.store import Caller
from auwai.subject.change import calling
from tests.calls.support import ends, indexed, write

SHOP = """
    --- checks.py
    def valid(amount):
        # The bank checks it too.
        assert amount is not None
        return True


    def spare():
        return valid(0)
    --- pay.py
    from checks import valid


    def pay(amount):
        return valid(amount) and valid(1)


    def refund(amount):
        return valid(-amount)
    --- menu.py
    import checks

    RULES = [checks.valid]
    --- notes.rb
    def note
      1
    end
"""


@pytest.fixture
def shop(project):
    indexed(project, SHOP)
    return project


def replace(project, path, old, new):
    text = (project.root / path).read_text()
    assert old in text
    project.write(path, text.replace(old, new))


def units(project):
    return {unit.symbol: unit for unit in project.call("changes", "HEAD")}


def test_a_unit_counts_the_definitions_that_call_it_from_outside_the_change(shop):
    replace(shop, "checks.py", "True", "amount > 0")
    valid = units(shop)["valid"]
    assert (valid.callers, valid.possible_callers, valid.outside_callers) == (3, 1, None)
    replace(shop, "pay.py", "-amount", "amount")
    replace(shop, "notes.rb", "1", "2")
    assert {name: unit.callers for name, unit in units(shop).items()} == {
        "valid": 2,
        "refund": 0,
        "note": None,
    }
    said = "2 callers and 1 possible caller outside the change"
    assert said in shop.run("changes", "--base", "HEAD").stdout
    shop.call("plan", base="HEAD")
    assert said in [each.note for each in shop.call("next").chunks]


@pytest.mark.parametrize(
    ("old", "new", "is_listed"),
    [
        ("valid(amount):", "valid(amount, strict):", True),
        ("valid(amount):", "valid(amount) -> int:", True),
        ("def valid", "async def valid", True),
        ("valid(amount):\n    # The", "valid(\n    amount,\n):\n    # Our", False),
        ("def valid", "def is_valid", True),
    ],
)
def test_a_new_signature_lists_them(shop, old, new, is_listed):
    replace(shop, "checks.py", old, new)
    [unit] = units(shop).values()
    assert (unit.kind, unit.callers) == ("modified", 3)
    assert bool(unit.outside_callers) == is_listed


def test_a_removal_lists_those_that_still_call_it(shop):
    (shop.root / "checks.py").unlink()
    valid = units(shop)["valid"]
    assert valid.outside_callers == [
        Caller("pay.py", "pay", 5, True),
        Caller("pay.py", "refund", 9, True),
        Caller("menu.py", "", 3, False),
    ]
    [shown] = shop.call("show_units", "HEAD", valid.id)
    assert "by pay.py:5 pay, pay.py:9 refund, possibly menu.py:3" in shown.note
    assert "valid is gone" in shop.run("changes", "--base", "HEAD").stdout
    assert ends(shop.call("callers", valid.id, base="HEAD"))[-2:] == [
        "pay.py::refund",
        "menu.py::?",
    ]


def test_a_name_that_is_too_common_to_search_is_not_counted_as_uncalled(shop, monkeypatch):
    monkeypatch.setattr(calling, "_MOST_BYTES", 10)
    replace(shop, "checks.py", "True", "False")
    replace(shop, "checks.py", "valid(0)", "valid(1)")
    assert {name: unit.callers for name, unit in units(shop).items()} == {"valid": None, "spare": 0}


def test_a_plan_brings_related_units_together(shop):
    write(
        shop,
        """
        --- a.py
        def deep():
            return 1


        def apart():
            return 2
        --- b.py
        def alone():
            return 3
        --- z.py
        from a import deep


        def middle():
            return deep()


        def top():
            return middle()
        """,
    )
    shop.call("plan", base="HEAD")
    handed = shop.call("next").chunks
    assert [each.symbol for each in handed] == ["top", "middle", "deep", "apart", "alone", ""]
    with shop.ledger() as ledger:
        assert ledger.sitting(base="HEAD", by_calls=True).queue == [each.id for each in handed]
