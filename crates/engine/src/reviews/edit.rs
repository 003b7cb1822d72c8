//! The checks on arguments that a reviewer gives in place of the model's.

use kessai_model::{CallKind, Permission, Review, ReviewId, ReviewStatus, StateFormat};
use serde_json::Value;

use super::open::problem_in;
use super::{StoredReview, reviews_of};
use crate::db::Tx;
use crate::runs::RunHead;
use crate::{Actor, Engine, Error, Result};

impl Engine {
    /// Returns the arguments, or `None` if they are the model's after all.
    pub async fn check_edit(
        &self,
        actor: &Actor,
        id: &ReviewId,
        digest: &str,
        arguments: String,
    ) -> Result<Option<String>> {
        let StoredReview { review, position, .. } =
            StoredReview::load(&self.db, actor, Permission::Decide, id).await?;
        if review.kind.same_arguments(&review.arguments, &arguments) {
            return Ok(None);
        }
        let run = RunHead::load(&self.db, actor, Permission::Decide, &review.run_id).await?;
        if review.status != ReviewStatus::Pending
            || review.digest != digest
            || run.pauses != review.pause
        {
            // Such a decision is a repeat or a conflict, whatever its arguments.
            return Ok(Some(arguments));
        }
        let saved = self.saved_state(&run).await?;
        // A schema comes from an agent, so checking against it can take any time.
        tokio::task::spawn_blocking(move || {
            check(&review, saved.format, &arguments)
                .map_err(|why| Error::invalid("arguments", why))?;
            if saved.format.is_sdk() {
                kessai_runstate::edit(&saved.state.to_text(), &[(position as usize, &arguments)])
                    .map_err(|why| Error::invalid("arguments", why))?;
            }
            Ok(Some(arguments))
        })
        .await?
    }
}

fn check(review: &Review, format: StateFormat, arguments: &str) -> Result<(), String> {
    match review.kind {
        CallKind::HostedMcp => return Err("a hosted MCP call cannot be edited".into()),
        kind if kind.is_free_text() && review.schema.is_none() => return Ok(()),
        _ => {}
    }
    if let Some(problem) = problem_in(arguments, review.kind, review.mcp_server.is_some(), format) {
        return Err(problem.to_string());
    }
    let unusable = |cause: &dyn std::fmt::Display| {
        format!("the tool's schema cannot be used to check them: {cause}")
    };
    let schema = match &review.schema {
        Some(schema) => serde_json::from_str(schema.as_str()).map_err(|error| unusable(&error))?,
        None if !format.is_sdk() => return Ok(()),
        None => kessai_runstate::built_in_schema(format, review.kind),
    };
    let validator = jsonschema::validator_for(&schema).map_err(|error| unusable(&error))?;
    let value: Value = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
    validator.validate(&value).map_err(|error| match error.instance_path().as_str() {
        "" => format!("do not fit the tool's schema: {error}"),
        path => format!("do not fit the tool's schema at {path}: {error}"),
    })
}

/// An SDK cannot resume two calls that an edit has made the same in every way.
pub(super) async fn refuse_twin(tx: &mut Tx, review: &Review, edit: &str) -> Result<()> {
    let is_twin = |other: &Review| {
        other.id != review.id
            && (&other.agent, &other.tool, &other.call_id)
                == (&review.agent, &review.tool, &review.call_id)
            && [&other.arguments, other.approved_arguments()]
                .iter()
                .any(|text| review.kind.same_arguments(text, edit))
    };
    if review.call_id.is_some()
        && reviews_of(tx, &review.run_id, review.pause..=review.pause).await?.iter().any(is_twin)
    {
        return Err(Error::invalid(
            "arguments",
            "would make this call the same as another with its id; reject one of them",
        ));
    }
    Ok(())
}
