//! The record of what became of each approved call. It is what makes a call start at most once.

use kessai_model::{Execution, ExecutionStatus, LeaseId, ReviewId, ToolResult};
use serde_json::json;

use crate::crypto::sha256;
use crate::db::{Doc, Tx, sql};
use crate::runs::RunHead;
use crate::wake::Topic;
use crate::{Actor, Error, Result};

pub fn entry(status: ExecutionStatus) -> Execution {
    Execution {
        status,
        started_at: None,
        finished_at: None,
        output: None,
        error: None,
        resolved_by: None,
    }
}

/// `started` with a result added.
pub fn finished(started: &Execution, result: ToolResult, tx: &Tx) -> Result<Execution> {
    let status = match (&result.output, &result.error) {
        (Some(_), None) => ExecutionStatus::Succeeded,
        (None, Some(_)) => ExecutionStatus::Failed,
        (None, None) => return Err(Error::invalid("output", "give either `output` or `error`")),
        (Some(_), Some(_)) => return Err(Error::invalid("error", "does not go with `output`")),
    };
    let (started_at, finished_at) = (started.started_at, Some(tx.now));
    Ok(Execution {
        started_at,
        finished_at,
        output: result.output,
        error: result.error,
        ..entry(status)
    })
}

pub fn same_result(left: &Execution, right: &Execution) -> bool {
    (&left.output, &left.error, &left.resolved_by)
        == (&right.output, &right.error, &right.resolved_by)
}

/// What a worker said when it asked to start a call.
pub struct Claim<'a> {
    pub lease: &'a LeaseId,
    pub nonce: &'a str,
    pub arguments: &'a str,
}

pub async fn write(
    tx: &mut Tx,
    actor: &Actor,
    project: &str,
    review: &ReviewId,
    execution: &Execution,
    claim: Option<Claim<'_>>,
) -> Result<()> {
    sql!(
        "UPDATE reviews SET execution_status = $2, execution = $3,
             execution_lease = coalesce($4, execution_lease),
             execution_nonce = coalesce($5, execution_nonce)
         WHERE id = $1",
        review,
        execution.status,
        Doc(execution),
        claim.as_ref().map(|claim| claim.lease),
        claim.as_ref().map(|claim| claim.nonce),
    )
    .execute(&mut *tx)
    .await?;
    tx.wake(Topic::desk(project));
    let result = execution.output.as_ref().or(execution.error.as_ref());
    let detail = match (claim, result) {
        (Some(claim), _) => {
            json!({ "lease": claim.lease, "arguments_sha256": sha256(claim.arguments) })
        }
        (None, Some(result)) => json!({ "result_sha256": sha256(result.as_str()) }),
        (None, None) => json!({}),
    };
    tx.audit(actor, Some(project), format_args!("execution.{}", execution.status), review, detail);
    Ok(())
}

/// The approved calls of a run's latest pause that have no result yet.
pub struct Unfinished {
    project: String,
    unstarted: Vec<ReviewId>,
    open: Vec<(ReviewId, String, Execution)>,
}

pub async fn unfinished(tx: &mut Tx, run: &RunHead) -> Result<Unfinished> {
    let rows: Vec<(ReviewId, String, Option<Doc<Execution>>)> = sql!(
        "SELECT id, tool, execution FROM reviews
         WHERE run_id = $1 AND pause = $2 AND status = 'approved'
             AND coalesce(execution_status, 'started') = 'started'
         ORDER BY position",
        &run.id,
        run.pauses
    )
    .all(tx)
    .await?;
    let (mut unstarted, mut open) = (Vec::new(), Vec::new());
    for (id, tool, execution) in rows {
        match execution {
            Some(Doc(execution)) => open.push((id, tool, execution)),
            None => unstarted.push(id),
        }
    }
    Ok(Unfinished { project: run.project.clone(), unstarted, open })
}

impl Unfinished {
    /// The tool of a call that is started and not finished, if there is one.
    pub fn open_tool(&self) -> Option<&str> {
        self.open.first().map(|(_, tool, _)| tool.as_str())
    }

    pub async fn mark_open_as_unknown(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        for (id, _, started) in &self.open {
            let unknown = Execution { status: ExecutionStatus::Unknown, ..started.clone() };
            write(tx, actor, &self.project, id, &unknown, None).await?;
        }
        Ok(())
    }

    pub async fn mark_unstarted_as_not_run(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        for id in &self.unstarted {
            write(tx, actor, &self.project, id, &entry(ExecutionStatus::NotRun), None).await?;
        }
        Ok(())
    }
}
