from tests.check.support import ANN, CAT, Team

LONG = "def long():\n" + "".join(f"    v{n} = {n}\n" for n in range(2, 31))


def started(root):
    """Ann's branch edits line 3 of a long function, and adds a file."""
    team = Team(root)
    team.git("init")
    team.save({"a.py": LONG}, CAT)
    team.fork("topic")
    team.save({"a.py": LONG.replace("= 3\n", "= 33\n"), "b.py": "def b():\n    return 1\n"}, ANN)
    team.call("index")
    return team
