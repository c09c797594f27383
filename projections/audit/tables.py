"""The audit view's tables. They hold ids, hashes and line numbers but no text, so an erasure leaves nothing here.

A *moment* is twice an event's position. The odd moment before it is for changes which that event brought to light,
but did not make.
"""

NOTABLE = "kind NOT IN ('routine', 'call', 'prompt', 'reply')"
"""The kinds that are rare enough to index. A query gets that index by repeating these words."""

SCHEMA = f"""
CREATE TABLE head (position INTEGER NOT NULL, mark BLOB);
INSERT INTO head VALUES (0, NULL);

-- One for each event. `ref` is the id of a tool call, or of a note, a decision or a task.
CREATE TABLE entries (moment INTEGER PRIMARY KEY, time, kind, agent, repository, run, task, ref);
CREATE INDEX entries_of_agent ON entries (agent, kind, time);
CREATE INDEX entries_of_run ON entries (run) WHERE run IS NOT NULL;
CREATE INDEX entries_of_task ON entries (task) WHERE task IS NOT NULL;
CREATE INDEX entries_of_kind ON entries (kind) WHERE {NOTABLE};

-- What else an entry is found by.
CREATE TABLE mentions (facet, name, moment, PRIMARY KEY (facet, name, moment)) WITHOUT ROWID;

-- One for each file of each change. `began` is the time when its tool call did.
CREATE TABLE changes (
    checkout, path, moment, repository, before, after, author, began, PRIMARY KEY (checkout, path, moment)
) WITHOUT ROWID;
CREATE INDEX changes_at ON changes (moment);
CREATE INDEX changes_to ON changes (after) WHERE author IS NOT NULL;
CREATE INDEX changes_owned ON changes (repository, path, began) WHERE author IS NOT NULL;

CREATE TABLE links (
    moment, path, commit_id, committed_path, time, caption, PRIMARY KEY (moment, path, commit_id)
) WITHOUT ROWID;
CREATE INDEX links_of_commit ON links (commit_id, committed_path);
CREATE TABLE examined (repository, commit_id, time, PRIMARY KEY (repository, commit_id)) WITHOUT ROWID;
CREATE INDEX examined_at ON examined (repository, time);

-- How things stand at the head. `since` is when the first call that led to an edit began.
CREATE TABLE repositories (repository PRIMARY KEY, since) WITHOUT ROWID;
CREATE TABLE checkouts (checkout PRIMARY KEY, repository) WITHOUT ROWID;
CREATE TABLE files (checkout, path, hash, PRIMARY KEY (checkout, path)) WITHOUT ROWID;
CREATE TABLE agents (agent PRIMARY KEY, repository) WITHOUT ROWID;
CREATE TABLE holdings (task PRIMARY KEY, agent, moment) WITHOUT ROWID;
CREATE INDEX holdings_of_agent ON holdings (agent, moment);
CREATE TABLE openings (agent, call, moment, time, PRIMARY KEY (agent, call)) WITHOUT ROWID;

-- A cache, filled as questions are asked.
CREATE TABLE hunks (before, after, packed, PRIMARY KEY (before, after)) WITHOUT ROWID;
"""
FOLDED = tuple(
    line.split()[2] for line in SCHEMA.splitlines() if line.startswith("CREATE TABLE") and " hunks " not in line
)

FILE, AGENT, SYMBOL, DECIDED, REVISED, CLAIM = "file", "agent", "symbol", "decided", "revised", "claim"
"""The facets of `mentions`: a path; an agent that it befell; the last part of a changed symbol's name; a path that a
decision is about; the id of an entry that it supersedes or forgets; the id of a claim that it grants."""
TESTED, PASSED, FAILED = "tested", "passed", "failed"
"""One more facet, and its two names: the entry ran tests or a verify command."""


def moment_of(position: int) -> int:
    return 2 * position


def position_of(moment: int) -> int:
    return (moment + 1) // 2
