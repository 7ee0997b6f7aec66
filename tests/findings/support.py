import json

VAULT = """\
def withdraw(account, amount):
    send(account.owner, amount)
    account.balance -= amount


def transfer(source, target, amount):
    source.balance -= amount
    target.balance += amount
"""
LOGIN = "def login(user, password):\n    return user.password == password\n"


def replace(project, name, old, new):
    text = (project.root / name).read_text()
    assert old in text
    project.write(name, text.replace(old, new))


def lines(project):
    return list(map(json.loads, (project.folder / "findings.jsonl").read_text().splitlines()))


def only(project, **options):
    (found,) = project.call("findings", **options)
    return found


def spans(finding):
    return [(each.path, each.line, each.end_line, each.stale) for each in finding.locations]
