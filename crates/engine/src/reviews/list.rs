use std::time::Duration;

use kessai_model::{
    CallKind, Permission, Review, ReviewId, ReviewOrder, ReviewPage, ReviewQuery, ReviewStatus,
    ReviewSummary, RunId, Timestamp,
};

use super::summary::searchable;
use crate::db::sql;
use crate::limits::{NAME_BYTES, check_size, optional_name, page_size};
use crate::{Actor, Engine, Result};

#[derive(sqlx::FromRow)]
struct SummaryRow {
    id: ReviewId,
    run_id: RunId,
    workflow: String,
    status: ReviewStatus,
    agent: Option<String>,
    tool: String,
    kind: CallKind,
    call_id: Option<String>,
    digest: String,
    summary: String,
    flagged: bool,
    created_at: Timestamp,
    deadline: Timestamp,
    short_arguments: Option<Vec<u8>>,
}

impl Engine {
    pub async fn reviews(&self, actor: &Actor, query: &ReviewQuery) -> Result<ReviewPage> {
        let project = actor.project(query.project.as_deref(), Permission::Read)?;
        let limit = page_size(query.limit)?;
        let text = query.q.as_deref().map(str::trim).filter(|text| !text.is_empty());
        check_size("q", text.map_or(0, str::len), NAME_BYTES)?;

        let (after, order) = match query.sort {
            Some(ReviewOrder::Deadline) => (
                "AND (deadline, id) > (SELECT deadline, id FROM reviews WHERE id = ?)",
                "ORDER BY deadline, id LIMIT ?",
            ),
            Some(ReviewOrder::Age) | None => ("AND id > ?", "ORDER BY id LIMIT ?"),
        };
        let due = query.due_within.map(|seconds| self.now() + Duration::from_secs(seconds.into()));
        let mut rows: Vec<SummaryRow> = sql!(
            "SELECT id, run_id, workflow, status, agent, tool, kind, call_id, digest, summary,
                 flagged, created_at, deadline,
                 CASE WHEN length(arguments) <= 2048 THEN arguments END AS short_arguments
             FROM reviews WHERE project = $1",
            project
        )
        .and("AND status = ?", query.status)
        .and("AND workflow = ?", optional_name("workflow", query.workflow.clone())?)
        .and("AND tool = ?", optional_name("tool", query.tool.clone())?)
        .and("AND flagged = ?", query.flagged)
        .and("AND deadline <= ?", due)
        .and(after, query.cursor.as_ref())
        .and("AND search LIKE ? ESCAPE '!'", text.map(containing))
        .and(order, Some(limit + 1))
        .all(&self.db)
        .await?;

        let next_cursor = (rows.len() > limit).then(|| rows[limit - 1].id.clone());
        rows.truncate(limit);
        let reviews = rows.into_iter().map(|row| ReviewSummary {
            id: row.id,
            run_id: row.run_id,
            workflow: row.workflow,
            status: row.status,
            agent: row.agent,
            tool: row.tool,
            kind: row.kind,
            call_id: row.call_id,
            digest: row.digest,
            summary: row.summary,
            arguments: row.short_arguments.and_then(|bytes| String::from_utf8(bytes).ok()),
            flagged: row.flagged,
            created_at: row.created_at,
            deadline: row.deadline,
        });
        Ok(ReviewPage { reviews: reviews.collect(), next_cursor })
    }

    /// Whether a guardrail had tripped when the call arrived, on it or earlier in its run.
    pub async fn is_flagged(&self, actor: &Actor, review: &Review) -> Result<bool> {
        actor.check(Permission::Read, &review.project, "review")?;
        Ok(sql!("SELECT flagged FROM reviews WHERE id = $1", &review.id)
            .one::<(bool,)>(&self.db)
            .await?
            .0)
    }

    /// How many reviews are pending, counted no further than `most`.
    pub async fn count_pending(&self, actor: &Actor, project: &str, most: i64) -> Result<i64> {
        actor.check(Permission::Read, project, "project")?;
        let count = sql!(
            "SELECT count(*) FROM (
                 SELECT 1 FROM reviews WHERE project = $1 AND status = 'pending' LIMIT $2
             ) AS pending",
            project,
            most
        );
        Ok(count.one::<(i64,)>(&self.db).await?.0)
    }
}

fn containing(text: &str) -> String {
    format!("%{}%", searchable(text).replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}
