-- The ledger, schema version 6. The stock sqlite3 shell, 3.40 or later, can query all of it.
-- Times are ISO 8601 in UTC. Paths are relative to the root, with forward slashes.

----------------------------------------------------------------------------------------------
-- Permanent: nothing can derive these.

-- Everything that was ever done. `hash` covers the other columns and the hash before it.
CREATE TABLE events (
    seq     INTEGER PRIMARY KEY,
    time    TEXT NOT NULL,
    kind    TEXT NOT NULL,  -- sync, read, review, finding, label, plan, segment
    action  TEXT NOT NULL,
    session TEXT,
    data    TEXT NOT NULL,  -- a JSON object, keys sorted
    origin  TEXT,           -- for a merged event, its hash in the ledger that first wrote it
    hash    TEXT NOT NULL,
    log     TEXT            -- the other ledger's log that it was taken from; not covered by `hash`
);
CREATE INDEX events_identity ON events (coalesce(origin, hash));
CREATE INDEX events_rejected ON events (seq) WHERE action = 'rejected';
CREATE TRIGGER events_no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER events_no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
-- REPLACE skips delete triggers unless the connection asks for them.
CREATE TRIGGER events_no_replace BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE seq = NEW.seq)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

-- The source of chunks that have a read or a finding, for diffs. `rebuild` keeps it.
-- A row is one text, or a bundle of several, one after another.
CREATE TABLE texts (
    hash  TEXT PRIMARY KEY,  -- the chunk's; for a bundle, a name
    body  BLOB NOT NULL,     -- zlib
    parts TEXT               -- for a bundle, JSON: by hash, the byte offsets of each text
);

-- Which bundle has each text. `rebuild` makes it again, from `texts`.
CREATE TABLE bundled (
    hash   TEXT PRIMARY KEY,
    bundle INTEGER NOT NULL  -- texts.rowid
) WITHOUT ROWID;

----------------------------------------------------------------------------------------------
-- The index: what our indexer found, or a copy of another producer's chunks.jsonl and files.json.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;

-- What the last sync saw of each input file.
CREATE TABLE inputs (
    name     TEXT PRIMARY KEY,
    stamp    TEXT,              -- size, mtime, ctime and inode; NULL if too fresh to trust
    size     INTEGER NOT NULL,
    digest   TEXT,              -- NULL if the file is missing
    problems TEXT NOT NULL,     -- JSON: why some or all of it was refused
    warnings TEXT NOT NULL,     -- JSON
    whole    INTEGER NOT NULL   -- all of it was taken in
) WITHOUT ROWID;

-- How far each log in git's folder has been taken in or, if it is this ledger's, written.
CREATE TABLE logs (
    name    TEXT PRIMARY KEY,
    stamp   TEXT,
    size    INTEGER NOT NULL,  -- bytes so far,
    seq     INTEGER NOT NULL,  -- and the last event in them
    hash    TEXT NOT NULL,
    problem TEXT               -- why the rest was refused
) WITHOUT ROWID;

-- Runs of lines of chunks.jsonl. A sync parses only the runs that it no longer finds.
CREATE TABLE blocks (
    key    INTEGER PRIMARY KEY,
    head   BLOB NOT NULL,     -- digest of the first line
    length INTEGER NOT NULL,
    lines  INTEGER NOT NULL,
    digest BLOB NOT NULL
);
CREATE TABLE block_chunks (
    block  INTEGER PRIMARY KEY,
    chunks TEXT NOT NULL      -- JSON: chunks.key of each line
);

-- What is slow to work out and cannot change, such as the chunks of a text that git has.
CREATE TABLE cache (
    key   TEXT PRIMARY KEY,
    value BLOB NOT NULL  -- JSON
);

CREATE TABLE files (
    path        TEXT PRIMARY KEY,
    hash        TEXT,
    size        INTEGER,
    scope       TEXT,
    language    TEXT,
    skip_reason TEXT,
    stat        TEXT,              -- as inputs.stamp, when the content last had this hash
    listed      INTEGER NOT NULL,  -- 1: from the producer; 0: derived from the chunks
    words       INTEGER            -- its row of file_words; 0 if it needs none, NULL if that is due
) WITHOUT ROWID;
CREATE INDEX files_words ON files (words);
CREATE INDEX files_skipped ON files (path) WHERE skip_reason IS NOT NULL;
CREATE INDEX files_scope ON files (scope);

-- The names in each source file, for finding calls. "=name" says that it defines one.
CREATE VIRTUAL TABLE file_words USING fts5 (
    words, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '_$='"
);
INSERT INTO file_words (file_words, rank) VALUES ('hashsize', 32000000);

-- Our own export, file by file, so that the next one can copy what has not changed.
CREATE TABLE exported (
    path   TEXT PRIMARY KEY,
    bytes  INTEGER NOT NULL,  -- of its lines in chunks.jsonl
    entry  BLOB,              -- its entry in files.json
    behind INTEGER NOT NULL   -- the ledger has changed since
) WITHOUT ROWID;
CREATE INDEX exported_behind ON exported (path) WHERE behind;

CREATE TABLE chunks (
    key        INTEGER PRIMARY KEY,  -- local, and not stable: other programs should use `id`
    id         TEXT NOT NULL,
    path       TEXT NOT NULL,
    start_line INTEGER NOT NULL,     -- from 1, inclusive; 0 if the producer gave none
    end_line   INTEGER NOT NULL,
    symbol     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    language   TEXT NOT NULL,
    tokens     INTEGER NOT NULL,
    scope      TEXT NOT NULL,
    hash       TEXT,
    words      TEXT,                 -- camelCase names taken apart, for search
    label      TEXT,                 -- derived from `labels`
    purpose    TEXT                  -- derived from `findings`
);
CREATE UNIQUE INDEX chunks_id ON chunks (id);
CREATE INDEX chunks_hash ON chunks (hash);
CREATE INDEX chunks_path ON chunks (path, start_line);

CREATE VIRTUAL TABLE chunk_fts USING fts5 (
    path, symbol, label, purpose, words, content = chunks, content_rowid = key, columnsize = 0
);
-- Gather more words in memory before writing them: a large load then merges far less.
INSERT INTO chunk_fts (chunk_fts, rank) VALUES ('hashsize', 32000000);

----------------------------------------------------------------------------------------------
-- Projections of the events over the index. `auwai rebuild` makes them again.

-- What a read, a label or a finding is attached to: a chunk as it was then.
CREATE TABLE anchors (
    key       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL,
    hash      TEXT,
    path      TEXT NOT NULL,
    symbol    TEXT NOT NULL,
    is_unique INTEGER NOT NULL,
    twins     INTEGER NOT NULL,  -- identical chunks of its symbol in its file; 0 if not counted
    after     TEXT NOT NULL,     -- the start of the hash of the chunk above it
    chunk     INTEGER,           -- the chunks.key that it resolves to now, if any
    in_doubt  INTEGER NOT NULL   -- `chunk` may be another twin: enough for a read, not a finding
) STRICT;
CREATE INDEX anchors_id ON anchors (id);
CREATE INDEX anchors_hash ON anchors (hash);
CREATE INDEX anchors_path ON anchors (path);
CREATE INDEX anchors_chunk ON anchors (chunk);

-- Files whose whole content went to a new path.
CREATE TABLE renames (
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (old, new)
) WITHOUT ROWID;
CREATE INDEX renames_new ON renames (new);

-- Events that this release does not understand. They stay in the log, and have no effect.
CREATE TABLE unapplied (
    seq INTEGER PRIMARY KEY
);

CREATE TABLE reads (
    key      INTEGER PRIMARY KEY,
    anchor   INTEGER NOT NULL,
    event    TEXT NOT NULL,     -- events.origin, else events.hash
    session  TEXT,
    chunk_id TEXT NOT NULL,     -- as it was then
    turn     ANY,
    time     TEXT NOT NULL,
    count    INTEGER NOT NULL,
    claimed  INTEGER,           -- for an imported read, the read_count on the line
    first    INTEGER,           -- for a partial read, offsets in the chunk, inclusive
    last     INTEGER,
    lines    INTEGER,           -- the size of the chunk, if the event gives it
    tokens   INTEGER,
    via      TEXT,              -- plan, diff, review, layout, hook, weaudit or recut
    undone   INTEGER NOT NULL DEFAULT 0,
    author   TEXT,
    agent    INTEGER,           -- NULL if that is not known
    base     TEXT,              -- for a diff, the hashes that it started from, with spaces between;
    starts   TEXT               -- JSON: the same, with their places. It counts while they are read
) STRICT;
CREATE INDEX reads_anchor ON reads (anchor);

-- Which anchors have a read that is built on each text.
CREATE TABLE bases (
    hash   TEXT NOT NULL,
    anchor INTEGER NOT NULL,
    PRIMARY KEY (hash, anchor)
) WITHOUT ROWID;

-- The reads that were undone. One log may bring the undo before another brings the read.
CREATE TABLE undos (
    anchor INTEGER NOT NULL,
    event  TEXT NOT NULL,
    PRIMARY KEY (anchor, event)
) WITHOUT ROWID;

-- A review vouches for a step from one text to another.
CREATE TABLE reviews (
    key        INTEGER PRIMARY KEY,
    event      TEXT NOT NULL,     -- as reads.event
    time       TEXT NOT NULL,
    author     TEXT,
    session    TEXT,
    agent      INTEGER,
    git_commit TEXT,              -- the one that was checked out
    via        TEXT,              -- plan or layout
    step       TEXT NOT NULL,     -- a digest of its two ends
    old_path   TEXT NOT NULL,
    path       TEXT NOT NULL,     -- these three of the text that it leads to, or that it removes
    symbol     TEXT NOT NULL,
    hash       TEXT NOT NULL,
    entry      TEXT NOT NULL,     -- JSON: the step, as in the event
    change     TEXT NOT NULL,     -- equal for reviews that were made together
    beside     TEXT NOT NULL,     -- the `change` of earlier ones that counted then, with spaces between
    since      TEXT NOT NULL,     -- the merge base then, and some ancestors, with spaces between
    undone     INTEGER NOT NULL
) STRICT;
CREATE INDEX reviews_path ON reviews (old_path);
CREATE INDEX reviews_symbol ON reviews (symbol);
CREATE INDEX reviews_hash ON reviews (hash);
CREATE INDEX reviews_step ON reviews (step);
CREATE INDEX reviews_change ON reviews (change);

CREATE TABLE review_undos (
    step  TEXT NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (step, event)
) WITHOUT ROWID;

-- Agents' tool calls and imports that were credited, so that none counts twice.
CREATE TABLE calls (
    call TEXT PRIMARY KEY
) WITHOUT ROWID;

CREATE TABLE labels (
    key      INTEGER PRIMARY KEY,
    anchor   INTEGER NOT NULL,
    event    TEXT NOT NULL,
    time     TEXT NOT NULL,
    text     TEXT NOT NULL,
    imported INTEGER NOT NULL
) STRICT;
CREATE INDEX labels_anchor ON labels (anchor);

CREATE TABLE findings (
    id          TEXT PRIMARY KEY,
    chunk_id    TEXT,              -- these four as of now; if stale, as recorded
    path        TEXT,
    symbol      TEXT,
    line        INTEGER,
    text        TEXT NOT NULL,
    purpose     TEXT,
    tags        TEXT NOT NULL,     -- JSON
    time        TEXT,
    stale       INTEGER NOT NULL,
    status      TEXT NOT NULL,     -- open, fixed, dismissed, acknowledged, withdrawn or elsewhere
    severity    TEXT,
    session     TEXT,
    anchor      INTEGER,           -- NULL until a line without a hash is bound
    anchor_line INTEGER,           -- its line in the file then,
    offset      INTEGER,           -- and in the chunk
    bound       TEXT,              -- when that binding was made
    file        TEXT,              -- `path`; if stale, where that file has been renamed to
    record      TEXT NOT NULL,     -- JSON: these two lines, merged
    filed       TEXT,              -- JSON: its line in this checkout's findings.jsonl
    received    TEXT,              -- JSON: the lines that the logs brought, merged,
    received_at TEXT,              -- and the time of the latest
    home        INTEGER NOT NULL,  -- it belongs to this checkout: filed, merged or recovered
    was_here    INTEGER NOT NULL,  -- if not, whether this branch ever had its code
    length      INTEGER,           -- for a range, how many lines follow the first
    places      TEXT,              -- JSON: for a range or several places, each as of now
    came_back   INTEGER NOT NULL,  -- seen to return after it was closed as fixed: 1 its code, 2 a callee
    affected    INTEGER NOT NULL DEFAULT 0,  -- a function that its code calls has changed
    undone      INTEGER NOT NULL DEFAULT 0   -- one is again as it was before the fix
);
CREATE INDEX findings_visiting ON findings (id) WHERE NOT home;
CREATE INDEX findings_anchor ON findings (anchor);
CREATE INDEX findings_path ON findings (file, status, stale);

-- A finding's places after the first. A range has one for each chunk that it reaches into.
CREATE TABLE finding_places (
    finding   TEXT NOT NULL,
    position  INTEGER NOT NULL,
    anchor    INTEGER NOT NULL,
    line      INTEGER NOT NULL,  -- these three as in `findings`
    offset    INTEGER NOT NULL,
    length    INTEGER,
    continues INTEGER NOT NULL,  -- the range of the one before it
    PRIMARY KEY (finding, position)
) WITHOUT ROWID;
CREATE INDEX finding_places_anchor ON finding_places (anchor);

-- The functions that a finding's code calls, as it knew them.
CREATE TABLE finding_callees (
    finding  TEXT NOT NULL,
    position INTEGER NOT NULL,
    path     TEXT NOT NULL,
    symbol   TEXT NOT NULL,
    hashes   TEXT NOT NULL,     -- of its chunks, with spaces between
    is_fixed INTEGER NOT NULL,  -- the fix replaced this text
    file     TEXT,              -- where it is now, if anywhere
    PRIMARY KEY (finding, position)
) WITHOUT ROWID;
CREATE INDEX finding_callees_path ON finding_callees (path);
CREATE INDEX finding_callees_astray ON finding_callees (finding) WHERE file IS NOT path;

CREATE TABLE coverage (
    chunk      INTEGER PRIMARY KEY,          -- chunks.key
    chunk_id   TEXT NOT NULL,
    indexed    INTEGER NOT NULL DEFAULT 1,
    mapped     INTEGER NOT NULL DEFAULT 0,   -- has a label or a purpose
    read       INTEGER NOT NULL DEFAULT 0,
    read_count INTEGER NOT NULL DEFAULT 0,
    imported   INTEGER NOT NULL DEFAULT 0,   -- how much of read_count came from chunks.jsonl
    finding    INTEGER NOT NULL DEFAULT 0,   -- has an open finding
    stale      INTEGER NOT NULL DEFAULT 0,   -- changed since it was read
    last_turn,
    read_by    TEXT                          -- person; else agent; NULL if unread, or not known
);

-- The tree of folders and files that have chunks. A folder's id ends in "/"; the root's is "/".
CREATE TABLE partitions (
    id       TEXT PRIMARY KEY,
    parent   TEXT,
    path     TEXT NOT NULL,
    kind     TEXT NOT NULL,     -- folder or file
    language TEXT,
    tokens   INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX partitions_parent ON partitions (parent);

-- Coverage summed by partition and scope, so that `status` reads a few rows.
CREATE TABLE totals (
    partition      TEXT NOT NULL,
    scope          TEXT NOT NULL,
    chunks         INTEGER NOT NULL,
    tokens         INTEGER NOT NULL,
    read_chunks    INTEGER NOT NULL,
    read_tokens    INTEGER NOT NULL,
    changed_chunks INTEGER NOT NULL,
    changed_tokens INTEGER NOT NULL,
    imported_reads INTEGER NOT NULL,
    lines          INTEGER NOT NULL DEFAULT 0,
    read_lines     INTEGER NOT NULL DEFAULT 0,
    human_tokens   INTEGER NOT NULL DEFAULT 0,  -- of read_tokens, those that a person read,
    agent_tokens   INTEGER NOT NULL DEFAULT 0,  -- and those that only agents did
    PRIMARY KEY (partition, scope)
) WITHOUT ROWID;
CREATE INDEX totals_scope ON totals (scope);

-- The plan with the highest id is the current one.
CREATE TABLE plans (
    id       INTEGER PRIMARY KEY,
    time     TEXT NOT NULL,
    path     TEXT NOT NULL,
    budget   INTEGER NOT NULL,
    diffs    INTEGER NOT NULL,
    segments INTEGER NOT NULL DEFAULT 0,
    chunks   INTEGER NOT NULL DEFAULT 0,
    tokens   INTEGER NOT NULL DEFAULT 0,
    base     TEXT,  -- for a plan of a change, whose "chunks" are units
    readers  TEXT,  -- JSON: whose reads count, if not everyone's
    paths    TEXT,  -- JSON: if there are several; `path` then holds them all
    entries  TEXT   -- JSON: paths and symbols, if it holds only what those reach
);

CREATE TABLE segments (
    id        INTEGER PRIMARY KEY,
    plan      INTEGER NOT NULL,
    position  INTEGER NOT NULL,  -- its order in the plan
    kind      TEXT NOT NULL,     -- changed, or the scope of most of its tokens
    partition TEXT NOT NULL,     -- the nearest one that holds all its chunks
    tokens    INTEGER NOT NULL,
    oversized INTEGER NOT NULL,  -- a single chunk over the budget
    status    TEXT NOT NULL,     -- pending, leased, done or skipped
    session   TEXT,
    expires   TEXT,
    chunk_ids TEXT NOT NULL      -- JSON; not a foreign key, since chunks come and go
);
CREATE INDEX segments_plan ON segments (plan, status, position);

-- What each session was last handed of a segment: all that its `done` can mark.
CREATE TABLE handouts (
    segment INTEGER NOT NULL,
    session TEXT NOT NULL,       -- "" for none
    chunks  TEXT NOT NULL,       -- JSON: anchors, each with a digest of the text
    done    INTEGER NOT NULL DEFAULT 0,
    units   TEXT NOT NULL,       -- JSON: for a plan of a change, the steps
    part    TEXT NOT NULL,       -- JSON: how far it is in a text that comes in parts, or null
    author  TEXT,
    agent   INTEGER,
    PRIMARY KEY (segment, session)
);
