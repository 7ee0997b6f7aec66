"""Figures as a table and a chart."""

import math
from html import escape
from itertools import groupby

from benchmarks.timing import Figure

_TOOLS = {
    "auwai": "#1a7f5a",
    "plain": "#b5651d",
    "code-review-graph": "#7a5ea8",
    "floor": "#8a8f98",
}
_IN_TABLES_ONLY = ("imports", "a tenth")  # the latter is auwai, on a tenth of the chunks


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.3g} s"


def _by_work(figures: list[Figure]) -> dict[tuple[str, str], dict[str, Figure]]:
    works: dict[tuple[str, str], dict[str, Figure]] = {}
    for figure in figures:
        works.setdefault((figure.subject, figure.work), {})[figure.tool] = figure
    return works


def _cell(figure: Figure | None) -> str:
    if figure is None:
        return ""
    spread = f"{duration(figure.fastest)} to {duration(figure.slowest)}, {figure.runs} runs"
    spread = spread if figure.runs > 1 else "once"
    return f"**{duration(figure.median)}** ({spread}), {figure.megabytes:.0f} MB"


def tables(figures: list[Figure]) -> str:
    lines = []
    for subject, group in groupby(_by_work(figures).items(), lambda item: item[0][0]):
        rows = list(group)
        tools = [
            tool for tool in (*_TOOLS, *_IN_TABLES_ONLY) if any(tool in found for _, found in rows)
        ]
        lines += [
            f"### {subject}",
            "",
            f"| Work | {' | '.join(tools)} |",
            "|---" * (len(tools) + 1) + "|",
        ]
        for (_, work), found in rows:
            lines.append(f"| {work} | {' | '.join(_cell(found.get(tool)) for tool in tools)} |")
        lines.append("")
    return "\n".join(lines)


def chart(figures: list[Figure]) -> str:
    """The work that has a rival, on the largest subject of each, on a logarithmic axis."""
    compared = {
        work: (subject, found)
        for (subject, work), found in _by_work([f for f in figures if f.tool in _TOOLS]).items()
        if found.keys() - {"auwai", "floor"}
    }

    def x(seconds: float) -> float:
        return 160 + 130 * (math.log10(max(seconds, 0.011)) + 2)

    shapes, y = [], 10
    for work, (subject, found) in compared.items():
        shapes.append(
            f'<text x="10" y="{y + 14}" font-weight="600">{escape(f"{work}: {subject}")}</text>'
        )
        y += 22
        for tool, figure in found.items():
            end = x(figure.median)
            shapes.append(
                f'<text x="152" y="{y + 12}" text-anchor="end">{tool}</text>'
                f'<rect x="160" y="{y}" width="{end - 160:.0f}" height="15" fill="{_TOOLS[tool]}"/>'
                f'<text x="{end + 6:.0f}" y="{y + 12}">{duration(figure.median)}</text>'
            )
            y += 19
        y += 8
    for seconds in (0.01, 0.1, 1, 10, 100):
        shapes.append(
            f'<text x="{x(seconds):.0f}" y="{y + 12}" text-anchor="middle" fill="#666">'
            f"{duration(seconds)}</text>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{y + 24}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
