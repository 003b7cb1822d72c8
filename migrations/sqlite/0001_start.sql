-- Times are milliseconds since 1970. What agents write is kept as bytes or as JSON text, because
-- it can hold NUL. Large columns come last, so that lists do not read past them.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE projects (
    name TEXT PRIMARY KEY
) STRICT;
INSERT INTO projects (name) VALUES ('default');

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE memberships (
    user_id TEXT NOT NULL REFERENCES users (id),
    project TEXT NOT NULL REFERENCES projects (name),
    role TEXT NOT NULL CHECK (role IN ('reviewer', 'lead', 'auditor', 'admin')),
    PRIMARY KEY (user_id, project)
) STRICT;

-- Tokens, sessions and links are stored as hashes, so a copy of the database opens no door.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (name),
    agent TEXT,
    user_id TEXT REFERENCES users (id),
    created_at INTEGER NOT NULL,
    revoked_at INTEGER,
    CHECK ((agent IS NULL) <> (user_id IS NULL))
) STRICT;

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    user_id TEXT NOT NULL REFERENCES users (id),
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    email TEXT,
    project TEXT NOT NULL,
    role TEXT,
    issuer TEXT,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sign_in_attempts (
    hash TEXT PRIMARY KEY,
    attempts INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects (name),
    workflow TEXT NOT NULL,
    -- Empty when absent, so that two absent versions are equal.
    version TEXT NOT NULL,
    -- Which workers may lease it: those of its project, workflow and version, or the server's own.
    queue TEXT NOT NULL,
    status TEXT NOT NULL,
    requested_by TEXT,
    idempotency_key TEXT,
    request_digest TEXT,
    pauses INTEGER NOT NULL,
    state_bytes INTEGER NOT NULL,
    -- Leases that lapsed or were released since the latest pause.
    attempts INTEGER NOT NULL DEFAULT 0,
    ready_at INTEGER,
    lease_id TEXT,
    lease_expires_at INTEGER,
    -- Counts up within a project, in commit order.
    ended_seq INTEGER,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    reason TEXT,
    metadata TEXT NOT NULL,
    guardrails TEXT NOT NULL,
    output TEXT,
    -- The whole story, if its worker has told it since the latest pause. Compressed and encrypted.
    transcript BLOB,
    CHECK ((status = 'ready') = (ready_at IS NOT NULL)),
    CHECK ((status = 'running') = (lease_id IS NOT NULL AND lease_expires_at IS NOT NULL)),
    CHECK ((status = 'paused' OR status = 'ready' OR status = 'running' OR status = 'stuck') = (ended_seq IS NULL))
) STRICT;
CREATE UNIQUE INDEX runs_by_key ON runs (project, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX runs_by_end ON runs (project, ended_seq) WHERE ended_seq IS NOT NULL;
CREATE INDEX runs_by_age ON runs (project, id);
CREATE INDEX runs_by_status ON runs (project, status, id);
CREATE INDEX runs_to_lease ON runs (queue, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX runs_to_lapse ON runs (lease_expires_at) WHERE lease_expires_at IS NOT NULL;

-- A built-in run begins with pause 0. The last three columns are compressed and encrypted.
CREATE TABLE pauses (
    run_id TEXT NOT NULL REFERENCES runs (id),
    number INTEGER NOT NULL,
    format TEXT NOT NULL,
    transcript BLOB,
    state BLOB NOT NULL,
    checkpoint BLOB,
    PRIMARY KEY (run_id, number)
) STRICT;

CREATE TABLE reviews (
    id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id),
    project TEXT NOT NULL,
    workflow TEXT NOT NULL,
    pause INTEGER NOT NULL,
    position INTEGER NOT NULL,
    status TEXT NOT NULL,
    agent TEXT,
    tool TEXT NOT NULL,
    kind TEXT NOT NULL,
    call_id TEXT,
    digest TEXT NOT NULL,
    summary TEXT NOT NULL,
    flagged INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    deadline INTEGER NOT NULL,
    execution_status TEXT,
    execution_lease TEXT,
    execution_nonce TEXT,
    arguments BLOB NOT NULL,
    search TEXT NOT NULL,
    detail TEXT NOT NULL,
    decision TEXT,
    execution TEXT,
    CHECK ((status = 'pending' OR status = 'cancelled') = (decision IS NULL)),
    CHECK (execution IS NULL OR status = 'approved')
) STRICT;
CREATE UNIQUE INDEX reviews_by_run ON reviews (run_id, pause, position);
CREATE INDEX reviews_by_age ON reviews (project, id);
CREATE INDEX reviews_by_status ON reviews (project, status, id);
CREATE INDEX reviews_by_deadline ON reviews (project, status, deadline, id);
CREATE INDEX reviews_approved ON reviews (project, workflow, tool, id) WHERE status = 'approved';
CREATE INDEX reviews_to_expire ON reviews (deadline) WHERE status = 'pending';

-- Decisions that can still be undone.
CREATE TABLE staged_decisions (
    review_id TEXT NOT NULL REFERENCES reviews (id),
    email TEXT NOT NULL,
    project TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    decision TEXT NOT NULL,
    PRIMARY KEY (review_id, email)
) STRICT;

-- The review that each person has open.
CREATE TABLE viewers (
    email TEXT PRIMARY KEY,
    review_id TEXT NOT NULL,
    project TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

-- Kept after they end, to tell a repeated request from a stale worker's.
CREATE TABLE leases (
    id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id),
    settlement_digest TEXT
) STRICT, WITHOUT ROWID;

-- When a worker last asked for each queue.
CREATE TABLE workers (
    queue TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    workflow TEXT NOT NULL,
    version TEXT NOT NULL,
    seen_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

-- `hash` covers the previous hash and every column but `salt` and `detail`. Those two are covered
-- through `detail_digest`, so they can be erased while the chain still verifies.
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    project TEXT,
    actor_kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail_digest TEXT NOT NULL,
    hash TEXT NOT NULL,
    salt TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
