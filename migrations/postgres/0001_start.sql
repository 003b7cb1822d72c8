-- Times are milliseconds since 1970. What agents write is kept as bytes or as JSON text, because
-- it can hold NUL. Ids are compared byte by byte, which sorts them by age.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE projects (
    name TEXT PRIMARY KEY
);
INSERT INTO projects (name) VALUES ('default');

CREATE TABLE users (
    id TEXT COLLATE "C" PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE memberships (
    user_id TEXT COLLATE "C" NOT NULL REFERENCES users (id),
    project TEXT NOT NULL REFERENCES projects (name),
    role TEXT NOT NULL CHECK (role IN ('reviewer', 'lead', 'auditor', 'admin')),
    PRIMARY KEY (user_id, project)
);

-- Tokens, sessions and links are stored as hashes, so a copy of the database opens no door.
CREATE TABLE tokens (
    id TEXT COLLATE "C" PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects (name),
    agent TEXT,
    user_id TEXT COLLATE "C" REFERENCES users (id),
    created_at BIGINT NOT NULL,
    revoked_at BIGINT,
    CHECK ((agent IS NULL) <> (user_id IS NULL))
);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    user_id TEXT COLLATE "C" NOT NULL REFERENCES users (id),
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    email TEXT,
    project TEXT NOT NULL,
    role TEXT,
    issuer TEXT,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_in_attempts (
    hash TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE runs (
    id TEXT COLLATE "C" PRIMARY KEY,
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
    pauses BIGINT NOT NULL,
    state_bytes BIGINT NOT NULL,
    -- Leases that lapsed or were released since the latest pause.
    attempts BIGINT NOT NULL DEFAULT 0,
    ready_at BIGINT,
    lease_id TEXT COLLATE "C",
    lease_expires_at BIGINT,
    -- Counts up within a project, in commit order.
    ended_seq BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    reason TEXT,
    metadata TEXT NOT NULL,
    guardrails TEXT NOT NULL,
    output TEXT,
    -- The whole story, if its worker has told it since the latest pause. Compressed and encrypted.
    transcript BYTEA,
    CHECK ((status = 'ready') = (ready_at IS NOT NULL)),
    CHECK ((status = 'running') = (lease_id IS NOT NULL AND lease_expires_at IS NOT NULL)),
    CHECK ((status = 'paused' OR status = 'ready' OR status = 'running' OR status = 'stuck') = (ended_seq IS NULL))
);
CREATE UNIQUE INDEX runs_by_key ON runs (project, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX runs_by_end ON runs (project, ended_seq) WHERE ended_seq IS NOT NULL;
CREATE INDEX runs_by_age ON runs (project, id);
CREATE INDEX runs_by_status ON runs (project, status, id);
CREATE INDEX runs_to_lease ON runs (queue, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX runs_to_lapse ON runs (lease_expires_at) WHERE lease_expires_at IS NOT NULL;

-- A built-in run begins with pause 0. The last three columns are compressed and encrypted.
CREATE TABLE pauses (
    run_id TEXT COLLATE "C" NOT NULL REFERENCES runs (id),
    number BIGINT NOT NULL,
    format TEXT NOT NULL,
    transcript BYTEA,
    state BYTEA NOT NULL,
    checkpoint BYTEA,
    PRIMARY KEY (run_id, number)
);

CREATE TABLE reviews (
    id TEXT COLLATE "C" PRIMARY KEY,
    run_id TEXT COLLATE "C" NOT NULL REFERENCES runs (id),
    project TEXT NOT NULL,
    workflow TEXT NOT NULL,
    pause BIGINT NOT NULL,
    position BIGINT NOT NULL,
    status TEXT NOT NULL,
    agent TEXT,
    tool TEXT NOT NULL,
    kind TEXT NOT NULL,
    call_id TEXT,
    digest TEXT NOT NULL,
    summary TEXT NOT NULL,
    flagged BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    deadline BIGINT NOT NULL,
    execution_status TEXT,
    execution_lease TEXT COLLATE "C",
    execution_nonce TEXT,
    arguments BYTEA NOT NULL,
    search TEXT NOT NULL,
    detail TEXT NOT NULL,
    decision TEXT,
    execution TEXT,
    CHECK ((status = 'pending' OR status = 'cancelled') = (decision IS NULL)),
    CHECK (execution IS NULL OR status = 'approved')
);
CREATE UNIQUE INDEX reviews_by_run ON reviews (run_id, pause, position);
CREATE INDEX reviews_by_age ON reviews (project, id);
CREATE INDEX reviews_by_status ON reviews (project, status, id);
CREATE INDEX reviews_by_deadline ON reviews (project, status, deadline, id);
CREATE INDEX reviews_approved ON reviews (project, workflow, tool, id) WHERE status = 'approved';
CREATE INDEX reviews_to_expire ON reviews (deadline) WHERE status = 'pending';

-- Decisions that can still be undone.
CREATE TABLE staged_decisions (
    review_id TEXT COLLATE "C" NOT NULL REFERENCES reviews (id),
    email TEXT NOT NULL,
    project TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    decision TEXT NOT NULL,
    PRIMARY KEY (review_id, email)
);

-- The review that each person has open.
CREATE TABLE viewers (
    email TEXT PRIMARY KEY,
    review_id TEXT COLLATE "C" NOT NULL,
    project TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Kept after they end, to tell a repeated request from a stale worker's.
CREATE TABLE leases (
    id TEXT COLLATE "C" PRIMARY KEY,
    run_id TEXT COLLATE "C" NOT NULL REFERENCES runs (id),
    settlement_digest TEXT
);

-- When a worker last asked for each queue.
CREATE TABLE workers (
    queue TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    workflow TEXT NOT NULL,
    version TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- `hash` covers the previous hash and every column but `salt` and `detail`. Those two are covered
-- through `detail_digest`, so they can be erased while the chain still verifies.
CREATE TABLE audit (
    seq BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    project TEXT,
    actor_kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail_digest TEXT NOT NULL,
    hash TEXT NOT NULL,
    salt TEXT NOT NULL,
    detail TEXT NOT NULL
);
