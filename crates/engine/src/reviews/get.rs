use std::ops::RangeInclusive;

use kessai_model::{
    ArgumentsProblem, CallKind, Decision, Execution, GuardrailResult, Json, LeaseId, Permission,
    Review, ReviewId, ReviewStatus, RunId, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::db::{Doc, On, sql};
use crate::{Actor, Engine, Error, Result};

const COLUMNS: &str = "reviews.id, run_id, reviews.project, reviews.workflow, pause, \
    reviews.status, agent, tool, kind, call_id, digest, reviews.created_at, deadline, arguments, \
    detail, decision, execution";

/// The parts of a call that no query filters on.
#[derive(Serialize, Deserialize)]
pub(super) struct Detail {
    pub mcp_server: Option<String>,
    pub description: Option<String>,
    pub schema: Option<Json>,
    pub before: Option<Json>,
    pub guardrails: Vec<GuardrailResult>,
    pub problem: Option<ArgumentsProblem>,
}

#[derive(sqlx::FromRow)]
pub(super) struct ReviewRow {
    pub id: ReviewId,
    pub run_id: RunId,
    pub project: String,
    pub workflow: String,
    pub pause: i64,
    pub status: ReviewStatus,
    pub agent: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    pub call_id: Option<String>,
    pub digest: String,
    pub created_at: Timestamp,
    pub deadline: Timestamp,
    #[sqlx(try_from = "Vec<u8>")]
    pub arguments: String,
    pub detail: Doc<Detail>,
    pub decision: Option<Doc<Decision>>,
    pub execution: Option<Doc<Execution>>,
}

impl From<ReviewRow> for Review {
    fn from(row: ReviewRow) -> Self {
        let Detail { mcp_server, description, schema, before, guardrails, problem } = row.detail.0;
        Self {
            id: row.id,
            run_id: row.run_id,
            project: row.project,
            workflow: row.workflow,
            pause: row.pause,
            status: row.status,
            agent: row.agent,
            tool: row.tool,
            kind: row.kind,
            call_id: row.call_id,
            arguments: row.arguments,
            digest: row.digest,
            guardrails,
            created_at: row.created_at,
            deadline: row.deadline,
            mcp_server,
            description,
            schema,
            before,
            problem,
            decision: row.decision.map(|decision| decision.0),
            execution: row.execution.map(|execution| execution.0),
        }
    }
}

/// A review, with what the rules need and the API does not show.
pub struct StoredReview {
    pub review: Review,
    pub position: i64,
    pub requested_by: Option<String>,
    /// The lease and the nonce that started its execution.
    pub starter: Option<(LeaseId, String)>,
}

#[derive(sqlx::FromRow)]
struct StoredRow {
    #[sqlx(flatten)]
    review: ReviewRow,
    position: i64,
    requested_by: Option<String>,
    execution_lease: Option<LeaseId>,
    execution_nonce: Option<String>,
}

impl StoredReview {
    pub async fn load<'a>(
        on: impl Into<On<'a>>,
        actor: &Actor,
        permission: Permission,
        id: &ReviewId,
    ) -> Result<Self> {
        let query = format!(
            "SELECT {COLUMNS}, position, requested_by, execution_lease, execution_nonce
             FROM reviews JOIN runs ON runs.id = run_id WHERE reviews.id = $1"
        );
        let row: StoredRow =
            sql!(query, id).optional(on).await?.ok_or(Error::NotFound("review"))?;
        actor.check(permission, &row.review.project, "review")?;
        Ok(Self {
            review: row.review.into(),
            position: row.position,
            requested_by: row.requested_by,
            starter: row.execution_lease.zip(row.execution_nonce),
        })
    }
}

pub async fn reviews_of<'a>(
    on: impl Into<On<'a>>,
    run: &RunId,
    pauses: RangeInclusive<i64>,
) -> Result<Vec<Review>> {
    let query = format!(
        "SELECT {COLUMNS} FROM reviews WHERE run_id = $1 AND pause BETWEEN $2 AND $3
         ORDER BY pause, position"
    );
    let rows: Vec<ReviewRow> = sql!(query, run, *pauses.start(), *pauses.end()).all(on).await?;
    Ok(rows.into_iter().map(Review::from).collect())
}

impl Engine {
    pub async fn review(&self, actor: &Actor, id: &ReviewId) -> Result<Review> {
        Ok(StoredReview::load(&self.db, actor, Permission::Read, id).await?.review)
    }
}
