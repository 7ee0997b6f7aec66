import re
from textwrap import dedent


def write(project, text):
    """Files, each after a line `--- PATH`."""
    _, *parts = re.split(r"(?m)^--- (.+)\n", dedent(text))
    for path, content in zip(parts[::2], parts[1::2], strict=True):
        project.write(path, content)


def indexed(project, text):
    write(project, text)
    project.commit()
    project.call("index")


def ends(calls):
    """A possible one has a question mark."""
    return [f"{call.path}::{call.symbol}{'' if call.certain else '?'}" for call in calls]
