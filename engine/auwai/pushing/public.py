"""Which code is public: the remote has it or had it, or the commit that is checked out does."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from auwai.formats import source
from auwai.formats.finding_lines import Line
from auwai.git import checkout, command, commits, history, refs
from auwai.git.change import between, require_git
from auwai.indexer.scan import most_bytes
from auwai.indexer.survey import spelling
from auwai.ledger.db.database import among, pages
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.log.event_types import Version
from auwai.ledger.marks import anchors
from auwai.ledger.marks.texts import kept as texts_kept
from auwai.lineage import old_text
from auwai.workspace import Workspace

_RECENT_COMMITS = 1000
_MOST_VERSIONS = 50  # of one file
_FILES_AT_ONCE = 50

Blobs = Mapping[str, Collection[str]]  # ids, by path


class Public:
    def __init__(self, work: Workspace, remote: str) -> None:
        self._work, self._root, self._remote = work, work.repo.root, remote
        self._head = checkout.head(self._root)
        self._not_head = [f"^{self._head}"] if self._head else []

    def among(self, texts: Collection[Version]) -> set[Version]:
        """Those that are public in their place. Of one without a hash, only the names need be."""
        found = self._in_place(texts)
        # An edit may first be committed under a later name of its file.
        later = {each: self._later(each) for each in texts if each.hash and each not in found}
        names = {each: each._replace(hash="") for each in later if later[each]}
        known = self._in_place(
            [*names.values(), *(each for some in later.values() for each in some)]
        )
        return found | {each for each in names if names[each] in known and later[each] & known}

    def _later(self, text: Version) -> set[Version]:
        db = self._work.db
        paths = {
            anchors.present_path(db, text.path),
            *db.column("SELECT path FROM chunks WHERE hash = ? LIMIT 10", text.hash),
        }
        return {text._replace(path=path) for path in paths - {text.path}}

    def _in_place(self, texts: Collection[Version]) -> set[Version]:
        left = set(texts) - self._indexed(texts) if texts else set()
        for look in (self._on_disk, self._in_head, self._in_history):
            if left:
                left -= set(look(left))
        return set(texts) - left

    def is_on_a_private_branch(self, commit: str | None) -> bool:
        return commit in self._private_commits

    def is_rewritten(self, names: Collection[Version], finding: Line) -> bool:
        """Whether the finding is on a draft of a commit that is public now, under names that no
        branch or file here still has."""
        id = str(finding.get("commit"))
        if finding.get("brought") not in self._birthmarks or not commits.by_hash(self._root, id):
            return False
        if not self._list("-1", id, "--not", "--all"):  # which has tags and the stash too
            return False
        tips = self._list("--no-walk", "--branches")
        for path, wanted in _by_path(names).items():
            drafted = commits.file_at(self._root, id, f"./{path}")
            if not drafted or set(self._in(drafted, wanted)) != set(wanted):
                return False
            versions = [*commits.blobs(self._root, [f"{tip}:./{path}" for tip in tips]).values()]
            versions += filter(None, [source.read_bytes(self._root, path)])
            if any(any(self._in(each, wanted)) for each in versions):
                return False
        return True

    @cached_property
    def head_if_pushed(self) -> str | None:
        return self._head if self._head and not self._list(self._head, *self._not_remote) else None

    # What git knows

    def _list(self, *revisions: str) -> list[str]:
        asked = "".join(f"{each}\n" for each in revisions if not each.startswith("-")).encode()
        options = (each for each in revisions if each.startswith("-"))
        return (
            command.run(self._root, "rev-list", "--stdin", *options, input=asked)
            .decode(errors="replace")
            .split()
        )

    @cached_property
    def _on_remote(self) -> list[str]:
        """Its branches; and, by their reflogs, what a forced push has since replaced."""
        prefix, common = (
            f"refs/remotes/{self._remote}/",
            checkout.common_folder(require_git(self._root)),
        )
        if len({refs.address(self._root, self._remote, pushing=way) for way in (False, True)}) > 1:
            return []  # those branches are another repository's
        if not (ids := {tip.commit for tip in refs.tips(self._root, prefix).values()}):
            return []
        # No command lists the commit that a reflog's first entry replaced.
        for log in filter(os.path.isfile, (common / "logs" / prefix).rglob("*")):
            ids.update(*re.findall(r"(?m)^(\w+) (\w+) ", log.read_text(errors="replace")))
        asked = ("rev-list", "--no-walk", "--ignore-missing", "--stdin")
        return (
            command.run(self._root, *asked, input="\n".join([*ids, ""]).encode()).decode().split()
        )

    @property
    def _not_remote(self) -> list[str]:
        return [f"^{id}" for id in self._on_remote]

    @cached_property
    def _birthmarks(self) -> list[str]:
        options = (f"--max-count={_RECENT_COMMITS}", "--format=%ae%x00%at")
        made = self._list(*options, *self._on_remote, *filter(None, [self._head]))
        return [history.birthmark(*each.split("\0")) for each in made if "\0" in each]

    @cached_property
    def _private_commits(self) -> set[str]:
        return set(self._list("--branches", "--tags", *self._not_head, *self._not_remote))

    @cached_property
    def _files(self) -> dict[str, str]:
        """The blob of each file in the commit that is checked out."""
        listed = between(self._root, None, self._head) if self._head else []
        return {spelling(each.name): each.new.id for each in listed if each.new}

    @cached_property
    def _unedited(self) -> set[str]:
        options = ("--name-only", "-z", "--relative", "--no-renames")
        edited = command.run(self._root, "diff", *options, "HEAD", "--") if self._head else b""
        return self._files.keys() - map(spelling, os.fsdecode(edited).split("\0"))

    # Looking, the quickest way first

    def _indexed(self, texts: Collection[Version]) -> set[Version]:
        paths = {each.path for each in texts} & self._unedited
        here = self._work.db.rows(
            """SELECT c.path, c.symbol, coalesce(c.hash, '') FROM json_each(?)
               CROSS JOIN chunks c INDEXED BY chunks_path ON c.path = value""",
            among(paths),
        )
        known = {*here, *((path, symbol, "") for path, symbol, _ in here)}
        known.update((path, "", "") for path in paths)
        found = {each for each in texts if each in known}
        if is_own_index(self._work.db):
            return found
        # Another producer's index may be of another branch.
        return {each for each in found if texts_kept(self._work.db, each.hash) is None}

    def _on_disk(self, texts: Collection[Version]) -> Iterator[Version]:
        """Git may hold such a file in another form, encrypted for one."""
        for path, wanted in _by_path(texts).items():
            if path in self._unedited:
                yield from self._in(source.read_bytes(self._root, path) or b"", wanted)

    def _in_head(self, texts: Collection[Version]) -> Iterator[Version]:
        paths = {each.path for each in texts} & self._files.keys() - self._unedited
        return self._in_blobs({path: [self._files[path]] for path in paths}, texts)

    def _in_history(self, texts: Collection[Version]) -> Iterator[Version]:
        return self._in_blobs(self._recent, texts)

    @cached_property
    def _recent(self) -> Blobs:
        ids = self._list(f"--max-count={_RECENT_COMMITS}", *self._on_remote)
        asked, found = (
            "".join(f"{id}\n" for id in ids).encode(),
            defaultdict[str, dict[str, None]](dict),
        )
        for _, (name, *sides) in history.files_of(self._root, asked, "--diff-merges=first-parent"):
            if len(versions := found[spelling(name)]) < _MOST_VERSIONS:
                versions.update(dict.fromkeys(side.id for side in sides if side))
        return dict(found)

    def _in_blobs(self, blobs: Blobs, texts: Collection[Version]) -> Iterator[Version]:
        by_path, config = (
            _by_path(each for each in texts if each.path in blobs),
            self._work.repo.config,
        )
        for paths in pages(by_path, _FILES_AT_ONCE):
            sizes = commits.sizes(self._root, {id for path in paths for id in blobs[path]})
            small = {
                i for p in paths for i in blobs[p] if 0 < sizes.get(i, 0) <= most_bytes(p, config)
            }
            contents = commits.blobs(self._root, small)
            for path in paths:
                left = set(by_path[path])
                for id in blobs[path]:
                    left -= set(self._in(contents.get(id, b""), left)) if left else left
                yield from set(by_path[path]) - left

    def _in(self, content: bytes, texts: Collection[Version]) -> Iterator[Version]:
        """They are of one file, and this is a public version of it."""
        lines = source.counted(next(iter(texts)).path, source.split_lines(content))
        whole, is_own = b"\n".join([b"", *lines, b""]), is_own_index(self._work.db)
        for each in texts:
            # The same method may stand in a class of another name.
            words = re.findall(r"[^\W\d]\w*", each.symbol) if is_own else ()
            if not all(word.encode() in whole for word in words):
                continue
            text = old_text.at_hand(self._work, each.hash)
            if not each.hash or (text is not None and _holds(lines, whole, text, each)):
                yield each


def _holds(lines: list[bytes], whole: bytes, text: bytes, version: Version) -> bool:
    if b"\n" + text + b"\n" in whole:
        return True
    following = iter(lines)  # definitions may stand between the lines of a unit without a name
    return not version.symbol and all(line in following for line in text.split(b"\n"))


def _by_path(texts: Iterable[Version]) -> dict[str, list[Version]]:
    found = defaultdict(list)
    for each in texts:
        found[each.path].append(each)
    return found
