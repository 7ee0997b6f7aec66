"""After every step, a rebuild included, the ledger equals a small model, and a replay."""

import json
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from auwai.store import Readers
from tests.models import ANN, BOB, acting_as, run_seeded
from tests.support import Project, chunk

picks = st.integers(0, 20)
paths = st.sampled_from(["a.py", "b.py", "lib/c.py"])
symbols = st.sampled_from(["", "f", "g"])
hashes = st.sampled_from(["h1", "h2", "h3", "h4", "h5"])


def pick(items, number):
    return items[number % len(items)]


def resolve(anchor, index):
    same = [row for row in index if row["hash"] == anchor["hash"]]
    if exact := [row for row in same if row["id"] == anchor["id"]]:
        return exact[0]
    if not anchor["unique"] or len(same) != 1:
        return None
    at_home = [row["symbol"] for row in index if row["path"] == anchor["path"]]
    lives_on = anchor["symbol"] in at_home if anchor["symbol"] else at_home
    return None if lives_on and same[0]["path"] != anchor["path"] else same[0]


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name))
        self.ledger = self.project.ledger(warn=None)
        self.index, self.earlier, self.lines = [], [], []
        self.reads, self.labels, self.known = [], [], set()
        self.counter = 0

    def teardown(self):
        self.ledger.close()
        self.folder.cleanup()

    def fresh(self):
        self.counter += 1
        return f"n{self.counter:03}"

    def publish(self, index):
        self.earlier.append(self.index)
        self.index = index
        self.project.put_chunks(*index)

    def replace(self, number, **changes):
        chosen = pick(self.index, number)
        self.publish([row | changes if row is chosen else row for row in self.index])

    def anchor(self, number):
        row = pick(self.index, number)
        return row | {"unique": sum(other["hash"] == row["hash"] for other in self.index) == 1}

    def on(self, row, anchors):
        return [anchor for anchor in anchors if resolve(anchor, self.index) is row]

    @initialize()
    def start(self):
        self.publish([chunk("f", hash="h1"), chunk("g", start=10, hash="h2")])
        self.earlier.clear()
        self.read(0, ANN)
        self.record(0)

    @rule(path=paths, symbol=symbols, hash=hashes)
    def add(self, path, symbol, hash):
        self.publish(
            [*self.index, chunk(self.fresh(), path, self.counter * 10, None, symbol, hash)]
        )

    @rule(number=picks, hash=hashes, same_id=st.booleans())
    def edit(self, number, hash, same_id):
        self.replace(number, hash=hash, **({} if same_id else {"id": self.fresh()}))

    @rule(number=picks, path=paths, same_id=st.booleans())
    def move(self, number, path, same_id):
        self.replace(number, path=path, **({} if same_id else {"id": self.fresh()}))

    @rule(number=picks, symbol=symbols, hash=hashes)
    def rename(self, number, symbol, hash):
        self.replace(number, symbol=symbol, hash=hash, id=self.fresh())

    @rule(number=picks, path=paths)
    def copy(self, number, path):
        self.publish([pick(self.index, number) | {"id": self.fresh(), "path": path}, *self.index])

    @rule(number=picks, start=st.integers(1, 500))
    def shift(self, number, start):
        self.replace(number, start_line=start, end_line=start + 4)

    @precondition(lambda self: len(self.index) > 1)
    @rule(number=picks)
    def delete(self, number):
        self.publish([row for row in self.index if row is not pick(self.index, number)])

    @precondition(lambda self: self.earlier)
    @rule(number=picks)
    def restore(self, number):
        self.publish(pick(self.earlier, number))

    @rule(number=picks, author=st.sampled_from([ANN, BOB]))
    def read(self, number, author):
        self.reads.append(self.anchor(number) | {"author": author})
        with acting_as(author):
            self.project.call("read", self.reads[-1]["id"])

    @rule(number=picks, by=st.sampled_from([(), (ANN,), (BOB,)]))
    def undo(self, number, by):
        row = pick(self.index, number)
        undone = [read for read in self.on(row, self.reads) if not by or read["author"] in by]
        self.reads = [read for read in self.reads if read not in undone]
        self.ledger.read(row["id"], undo=True, readers=Readers(by=by))

    @rule(number=picks)
    def label(self, number):
        self.labels.append(self.anchor(number) | {"text": self.fresh()})
        self.ledger.label(self.labels[-1]["id"], self.labels[-1]["text"])

    def write(self, lines):
        self.lines = lines
        self.known |= {line["id"] for line in lines}
        self.project.put_findings(*lines)

    @rule(number=picks)
    def record(self, number):
        anchor = self.anchor(number)
        id = self.ledger.record(anchor["id"], "recorded").id
        written = json.loads((self.project.folder / "findings.jsonl").read_text().splitlines()[-1])
        expected = {key: anchor[key] for key in ("hash", "unique", "path")}
        assert written | expected | {"id": id, "chunk_id": anchor["id"]} == written
        self.lines.append(written)
        self.known.add(id)

    @rule(number=picks, offset=st.integers(0, 4))
    def append(self, number, offset):
        anchor = self.anchor(number)
        place = {"chunk_id": anchor["id"], "offset": offset, "line": anchor["start_line"] + offset}
        self.write([*self.lines, anchor | place | {"id": self.fresh(), "text": "appended"}])

    @precondition(lambda self: self.lines)
    @rule(number=picks, status=st.sampled_from(["open", "fixed"]))
    def revise(self, number, status):
        changes = {"text": self.fresh(), "status": status, "time": f"{3000 + self.counter}-01-01"}
        self.write([*self.lines, pick(self.lines, number) | changes])

    @rule(random=st.randoms(use_true_random=False))
    def reorder(self, random):
        self.write(random.sample(self.lines, len(self.lines)))

    @precondition(lambda self: self.lines)
    @rule(number=picks)
    def remove(self, number):
        self.write([line for line in self.lines if line is not pick(self.lines, number)])

    def expected_chunks(self):
        gone = {(r["path"], r["symbol"]) for r in self.reads if not resolve(r, self.index)}
        expected = {}
        for row in self.index:
            count, labels = len(self.on(row, self.reads)), self.on(row, self.labels)
            changed = not count and (row["path"], row["symbol"]) in gone
            expected[row["id"]] = (count, changed, labels[-1]["text"] if labels else None)
        return expected

    def expected_findings(self):
        expected = {}
        for line in sorted(self.lines, key=lambda line: line.get("time", "")):
            row = resolve({"symbol": ""} | line | {"id": line["chunk_id"]}, self.index)
            place = (line["chunk_id"], line["path"], line["line"], True)
            if row:
                place = (row["id"], row["path"], row["start_line"] + line["offset"], False)
            expected[line["id"]] = (*place, line["text"], line.get("status", "open"))
        return expected

    def assert_equals_the_model(self):
        chunks, findings = list(self.ledger.chunks()), self.ledger.findings(all=True)
        assert {c.id: (c.read_count, c.changed, c.label) for c in chunks} == self.expected_chunks()
        assert {c.hash for c in chunks if c.read} <= {read["hash"] for read in self.reads}
        assert self.expected_findings() == {
            f.id: (f.chunk_id, f.path, f.line, f.stale, f.text, f.status)
            for f in findings
            if f.status != "withdrawn"
        }
        assert {finding.id for finding in findings} == self.known
        assert self.ledger.status().read_chunks == sum(c.read for c in chunks)

    def assert_each_author_has_their_own_reads(self):
        authors = {r["id"]: {each["author"] for each in self.on(r, self.reads)} for r in self.index}
        chunks = self.ledger.chunks(readers=Readers(by=[BOB]))
        assert {c.id for c in chunks if c.read} == {id for id in authors if BOB in authors[id]}
        twice = self.ledger.status(readers=Readers(at_least=2)).read_chunks
        assert twice == sum(len(each) == 2 for each in authors.values())
        assert self.ledger.status() == self.ledger.status(readers=Readers(by=[ANN, BOB]))

    @invariant()
    def agrees(self):
        self.assert_equals_the_model()
        self.assert_each_author_has_their_own_reads()
        self.project.assert_verified()

    @rule()
    def rebuild(self):
        last = self.project.sql("SELECT max(seq) FROM events")[0][0]
        self.ledger.rebuild()
        assert [event.action for event in self.ledger.events(since=last)] == ["rebuilt"]


def test_the_ledger_equals_the_model():
    run_seeded(Machine, examples=15)
