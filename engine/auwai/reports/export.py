"""Writing the ledger's state out as files that can bring it back."""

from dataclasses import dataclass
from pathlib import Path

from auwai import freshness
from auwai.errors import InputError
from auwai.formats import chunks, disk, files, finding_lines
from auwai.freshness import commands
from auwai.indexer.export import write_copy
from auwai.ledger.marks import finding_queries, findings
from auwai.planning import plans
from auwai.reports import editor_pages
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Exported:
    folder: str
    files: list[str]


def export(work: Workspace, to: Path | None, force: bool) -> Exported:
    db, repo = work.db, work.repo
    freshness.ensure(work, freshness.Extent.EVERYTHING)
    commands.update_export(work)
    folder = to.resolve() if to else repo.folder.resolve()
    in_place = folder == repo.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    place = repo.file if in_place else folder.joinpath
    index, listing = place(chunks.NAME), place(files.NAME)
    names = [chunks.NAME, files.NAME]
    with freshness.writing(work) as journal:
        if in_place and commands.exports_index(db):
            pass  # it was just brought in step
        elif force or _is_replaceable(index, listing):
            write_copy(db, index, listing)
        elif in_place:
            names = []
            work.warn(
                f"{chunks.NAME} is another producer's, so read counts and labels were not written "
                "into it; use --to DIR, or --force"
            )
        else:
            raise InputError(f"{index} is not our export; --force replaces it")
        _complete_findings(work, place(finding_lines.NAME), visiting=not in_place)
        freshness.take_inputs(work, journal)
        disk.replace(place(editor_pages.FINDINGS), editor_pages.findings_page(work))
        disk.replace(place(editor_pages.MAP), editor_pages.map_page(work))
        plans.write_cache(db, place(plans.CACHE))
    names += [finding_lines.NAME, editor_pages.FINDINGS, editor_pages.MAP, plans.CACHE]
    return Exported(str(folder), names)


def _is_replaceable(index: Path, listing: Path) -> bool:
    """Missing, or signed by us."""
    if not index.exists():
        return True
    signature = files.read_signature(listing)
    return bool(signature and disk.digest_file(index) in (signature.chunks, signature.previous))


def _complete_findings(work: Workspace, path: Path, *, visiting: bool) -> None:
    """Append what the file lacks. It may be someone's only copy, so it is never rewritten."""
    content = path.read_bytes() if path.exists() else b""
    present = finding_lines.parse(work.repo.root, content).winners
    lines = list(findings.standing(work.db, visiting=visiting))
    missing = b"".join(
        finding_lines.format_line(line)
        for line in (finding_queries.blanked(work.db).hide(lines) if visiting else lines)
        if line["id"] not in present or not finding_lines.includes(present[line["id"]], line)
    )
    if not path.exists():
        disk.replace(path, missing)
    elif missing:
        disk.append_lines(path, missing)
