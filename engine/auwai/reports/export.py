"""Writing the ledger's state out as files that can bring it back."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_128

from auwai.errors import InputError
from auwai.formats import chunks, disk, files, finding_lines
from auwai.formats.files import Entry, Listing, Signature
from auwai.indexer import publish
from auwai.ledger import findings
from auwai.planning import plans
from auwai.reports import markdown
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Exported:
    folder: str
    files: list[str]


def export(work: Workspace, to: Path | None, force: bool) -> Exported:
    db, repo = work.db, work.repo
    work.refresh(None)
    folder = to.resolve() if to else repo.folder.resolve()
    in_place = folder == repo.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    place = repo.file if in_place else folder.joinpath
    names = [finding_lines.NAME, markdown.FINDINGS, markdown.MAP, plans.CACHE]
    with work.writing() as journal:
        work.sync_in(journal)
        replaceable = force or _is_replaceable(place(chunks.NAME), place(files.NAME))
        if not replaceable and not in_place:
            raise InputError(f"{place(chunks.NAME)} is not our export; --force replaces it")
        if work.can_refresh():
            publish.restate(db, repo, None)
            for name in () if in_place else (files.NAME, chunks.NAME):
                with repo.file(name).open("rb") as ours, disk.replacing(place(name)) as copy:
                    shutil.copyfileobj(ours, copy)
        elif replaceable:
            _write_index(work, place(chunks.NAME), place(files.NAME))
        else:
            work.warn(
                f"{chunks.NAME} is another producer's, so read counts and labels were not written "
                "into it; use --to DIR, or --force"
            )
        if replaceable or work.can_refresh():
            names[:0] = [chunks.NAME, files.NAME]
        _complete_findings(work, place(finding_lines.NAME))
        work.sync_in(journal)
        disk.replace(place(markdown.FINDINGS), markdown.findings_page(work))
        disk.replace(place(markdown.MAP), markdown.map_page(work))
        plans.write_cache(db, place(plans.CACHE))
    return Exported(str(folder), names)


def _is_replaceable(index: Path, listing: Path) -> bool:
    """Missing, or signed by us."""
    if not index.exists():
        return True
    with suppress(OSError, ValueError):
        if signature := files.parse(listing.parent, listing.read_bytes()).signature:
            return disk.digest_file(index) in (signature.chunks, signature.previous)
    return False


def _write_index(work: Workspace, index: Path, listing: Path) -> None:
    db, whole = work.db, xxh3_128()
    entries = [
        Entry(*row)
        for row in db.rows("SELECT path, hash, size, scope, language, skip_reason FROM files")
    ]
    with disk.replacing(index) as draft:
        for entry in entries:
            content = publish.lines_of(db, entry.path)
            draft.write(content)
            whole.update(content)
        signature = Signature(
            whole.hexdigest(), disk.digest_file(index) if index.exists() else None
        )
        disk.replace(listing, files.format_listing(Listing(entries, signature)))


def _complete_findings(work: Workspace, path: Path) -> None:
    """Append what the file lacks. It may be someone's only copy, so it is never rewritten."""
    present = (
        finding_lines.parse(work.repo.root, path.read_bytes()).winners if path.exists() else {}
    )
    missing = [
        line
        for line in findings.standing(work.db)
        if line["id"] not in present
        or finding_lines.rank(present[line["id"]]) < finding_lines.rank(line)
    ]
    if not path.exists():
        disk.replace(path, b"".join(map(finding_lines.format_line, missing)))
    elif missing:
        disk.append_lines(path, b"".join(map(finding_lines.format_line, missing)))
