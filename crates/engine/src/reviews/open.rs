use std::time::Duration;

use kessai_model::{
    ArgumentsProblem, Call, CallKind, NumberReader, Review, ReviewId, ReviewStatus, StateFormat,
};
use serde_json::json;

use super::call_digest;
use super::get::{Detail, ReviewRow};
use super::summary::{Synopsis, searchable};
use crate::crypto::next_id;
use crate::db::{Doc, Tx, insert_rows};
use crate::runs::RunHead;
use crate::wake::Topic;
use crate::{Actor, Result};

/// A call, with everything about it that can be worked out before its turn to be written.
pub struct NewReview {
    call: Call,
    digest: String,
    problem: Option<ArgumentsProblem>,
    synopsis: Synopsis,
    flagged: bool,
}

impl NewReview {
    pub fn new(call: Call, format: StateFormat, run_is_flagged: bool) -> Self {
        let Call { agent, tool, arguments, before, guardrails, .. } = &call;
        Self {
            digest: call_digest(agent.as_deref(), tool, arguments, before.as_ref(), guardrails),
            problem: problem_in(arguments, call.kind, call.mcp_server.is_some(), format),
            synopsis: Synopsis::of(&call),
            flagged: run_is_flagged || guardrails.iter().any(|result| result.tripped),
            call,
        }
    }
}

pub(super) fn problem_in(
    arguments: &str,
    kind: CallKind,
    is_mcp: bool,
    format: StateFormat,
) -> Option<ArgumentsProblem> {
    // An MCP server may be written in any language, whatever the agent is written in.
    let numbers = match format {
        StateFormat::PythonSdk if !is_mcp => NumberReader::ExactIntegers,
        StateFormat::BuiltIn if !is_mcp => NumberReader::MachineIntegers,
        _ => NumberReader::Doubles,
    };
    (!kind.is_free_text()).then(|| ArgumentsProblem::find(arguments, numbers)).flatten()
}

pub async fn open_reviews(
    tx: &mut Tx,
    actor: &Actor,
    run: &RunHead,
    new: Vec<NewReview>,
    deadline: Duration,
) -> Result<Vec<Review>> {
    let (mut reviews, mut rows) = (Vec::new(), Vec::new());
    for (position, new) in new.into_iter().enumerate() {
        let Call { mcp_server, description, schema, before, guardrails, .. } = new.call;
        let problem = new.problem;
        let row = ReviewRow {
            id: ReviewId::from_bits(next_id()),
            run_id: run.id.clone(),
            project: run.project.clone(),
            workflow: run.workflow.clone(),
            pause: run.pauses,
            status: ReviewStatus::Pending,
            agent: new.call.agent,
            tool: new.call.tool,
            kind: new.call.kind,
            call_id: new.call.call_id,
            digest: new.digest,
            created_at: tx.now,
            deadline: tx.now + deadline,
            arguments: new.call.arguments,
            detail: Doc(Detail { mcp_server, description, schema, before, guardrails, problem }),
            decision: None,
            execution: None,
        };
        let search = format!("{}\n{}", searchable(&run.workflow), new.synopsis.search);
        rows.push(vec![
            (&row.id).into(),
            (&row.run_id).into(),
            (&row.project).into(),
            (&row.workflow).into(),
            row.pause.into(),
            position.into(),
            row.status.into(),
            row.agent.as_ref().into(),
            (&row.tool).into(),
            row.kind.into(),
            row.call_id.as_ref().into(),
            (&row.digest).into(),
            new.synopsis.summary.into(),
            new.flagged.into(),
            row.created_at.into(),
            row.deadline.into(),
            row.arguments.as_bytes().to_vec().into(),
            search.into(),
            Doc(&row.detail.0).into(),
        ]);
        let detail = json!({ "run": run.id, "tool": row.tool, "digest": row.digest, "deadline": row.deadline });
        tx.audit(actor, Some(&run.project), "review.opened", &row.id, detail);
        reviews.push(row.into());
    }
    let into = "reviews (id, run_id, project, workflow, pause, position, status, agent, tool, kind, \
                call_id, digest, summary, flagged, created_at, deadline, arguments, search, detail)";
    insert_rows(tx.connection(), into, rows).await?;
    tx.wake(Topic::desk(&run.project));
    Ok(reviews)
}
