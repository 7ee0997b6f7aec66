"""Source in which every line names itself, so that what a model got can be told from any text."""

import re
from collections import Counter

_LINE = r"([a-z]+)_(\d{4})\b[^#\n]{0,8}  # [xé]+ end"
_SIZES = {"small": 60, "medium": 600, "big": 1900, "accented": 1900}


def line(name, number):
    """Functions have ten lines, each of about 100 bytes."""
    code = f"def {name}_{number:04}():" if number % 10 == 1 else f"    {name}_{number:04} = 0"
    room = 91 - len(code)
    return f"{code}  # {'é' * (room // 2) if name == 'accented' else 'x' * room} end"


def write(project):
    for name, lines in _SIZES.items():
        project.write(f"src/{name}.py", "".join(f"{line(name, n + 1)}\n" for n in range(lines)))
    project.commit()
    project.call("index")


def shown_in(text):
    """The whole lines in it, each as its file's stem and its number."""
    return {(name, int(number)) for name, number in re.findall(_LINE, text.replace("\\n", "\n"))}


def credited(project):
    """The same for the lines that agents have earned, in parts of chunks too."""
    rows = project.sql(
        """SELECT c.path, c.start_line + coalesce(r.first, 0),
                  coalesce(c.start_line + r.last, c.end_line)
           FROM reads r JOIN anchors a ON a.key = r.anchor JOIN chunks c ON c.key = a.chunk
           WHERE r.agent AND c.path LIKE 'src/%'"""
    )
    return {(path[4:-3], n) for path, first, last in rows for n in range(first, last + 1)}


def assert_earned(project, shown):
    """Nothing that was not shown; and of each file, 95% of what was."""
    earned = credited(project)
    assert sorted(earned - shown) == []
    got, counted = (Counter(name for name, _ in each) for each in (shown, earned))
    for name in got:
        assert counted[name] >= 0.95 * got[name], f"{name}: {counted[name]} of {got[name]}"
