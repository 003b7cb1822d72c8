use kessai_model::{
    GuardrailResult, Permission, RunId, RunPage, RunQuery, RunStatus, RunSummary, Timestamp,
};

use crate::db::{Doc, sql};
use crate::limits::{optional_name, page_size, refuse_unused};
use crate::{Actor, Engine, Result};

#[derive(Debug)]
pub struct RunList {
    pub runs: Vec<RunSummary>,
    pub next_cursor: Option<String>,
}

#[derive(sqlx::FromRow)]
struct SummaryRow {
    id: RunId,
    workflow: String,
    status: RunStatus,
    requested_by: Option<String>,
    tool: Option<String>,
    summary: Option<String>,
    created_at: Timestamp,
    ended_seq: Option<i64>,
    evidence: Option<Doc<Vec<GuardrailResult>>>,
}

impl Engine {
    /// Newest first; or, with `ended_after`, ended runs in the order in which they were committed.
    pub async fn run_summaries(&self, actor: &Actor, query: &RunQuery) -> Result<RunList> {
        let project = actor.project(query.project.as_deref(), Permission::Read)?;
        let limit = page_size(query.limit)?;
        let select = sql!(
            "SELECT runs.id, runs.workflow, runs.status, requested_by, tool, summary,
                 runs.created_at, ended_seq, CASE WHEN runs.status = 'blocked' THEN guardrails END AS evidence
             FROM runs LEFT JOIN reviews ON run_id = runs.id AND pause = pauses AND position = 0
             WHERE runs.project = $1",
            project
        )
        .and("AND runs.status = ?", query.status)
        .and("AND runs.workflow = ?", optional_name("workflow", query.workflow.clone())?);

        let (rows, next_cursor) = if let Some(after) = query.ended_after {
            refuse_unused(&[("cursor", query.cursor.is_some())], "`ended_after`")?;
            let after = i64::try_from(after).unwrap_or(i64::MAX);
            let select = select.and("AND ended_seq > ? ORDER BY ended_seq", Some(after));
            let rows: Vec<SummaryRow> = select.and("LIMIT ?", Some(limit)).all(&self.db).await?;
            let last = rows.last().and_then(|row| row.ended_seq).unwrap_or(after);
            (rows, Some(last.to_string()))
        } else {
            let select = select.and("AND runs.id < ?", query.cursor.as_ref());
            let select = select.and("ORDER BY runs.id DESC LIMIT ?", Some(limit + 1));
            let mut rows: Vec<SummaryRow> = select.all(&self.db).await?;
            let last = (rows.len() > limit).then(|| rows[limit - 1].id.to_string());
            rows.truncate(limit);
            (rows, last)
        };
        let runs = rows.into_iter().map(|row| RunSummary {
            id: row.id,
            workflow: row.workflow,
            status: row.status,
            requested_by: row.requested_by,
            tool: row.tool,
            summary: row.summary,
            tripwire: row
                .evidence
                .and_then(|results| results.0.into_iter().rfind(|result| result.tripped)),
            created_at: row.created_at,
        });
        Ok(RunList { runs: runs.collect(), next_cursor })
    }

    /// The same list, with each run in full.
    pub async fn runs(&self, actor: &Actor, query: &RunQuery) -> Result<RunPage> {
        let list = self.run_summaries(actor, query).await?;
        let mut runs = Vec::new();
        for summary in list.runs {
            runs.push(self.run(actor, &summary.id).await?);
        }
        Ok(RunPage { runs, next_cursor: list.next_cursor })
    }
}
