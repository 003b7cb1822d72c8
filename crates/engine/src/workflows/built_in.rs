use kessai_model::{Json, NewRun, StateText};
use serde::{Deserialize, Serialize};

use crate::limits::{INPUT_BYTES, check_name, check_size};
use crate::users::ensure_project;
use crate::{Actor, Engine, Error, Result};

/// A workflow that this server can start and run by itself.
#[derive(Clone, Debug)]
pub struct BuiltIn {
    pub project: String,
    pub workflow: String,
    pub version: String,
    /// All that the runtime needs to build it. The engine does not read it.
    pub definition: String,
}

/// The state of a built-in run. It carries its definition, so the run keeps the version that it
/// began with; and it is encrypted with it, so nobody who can only write SQL can change either.
#[derive(Serialize, Deserialize)]
pub struct BuiltInState {
    pub definition: String,
    pub position: Position,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    Input(String),
    Saved(Json),
}

impl BuiltInState {
    pub fn to_state(&self) -> StateText {
        StateText::new(&serde_json::to_string(self).expect("a state has a JSON form"))
    }
}

impl BuiltIn {
    /// A version that changes whenever `source` does.
    pub fn version_of(source: &str) -> String {
        format!("{:.12}", crate::crypto::sha256(source))
    }

    pub(crate) fn first_state(&self, input: &Json) -> Result<StateText> {
        check_size("input", input.as_str().len(), INPUT_BYTES)?;
        let input = input.to_text().into_owned();
        if input.trim().is_empty() {
            return Err(Error::invalid("input", "must not be empty"));
        }
        Ok(BuiltInState { definition: self.definition.clone(), position: Position::Input(input) }
            .to_state())
    }
}

impl Engine {
    /// Says, once, which workflows can be started here. Their projects are created.
    pub async fn offer_built_ins(&self, built_ins: Vec<BuiltIn>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        for built_in in &built_ins {
            check_name("workflow", &built_in.workflow)?;
            ensure_project(&mut tx, &Actor::system(), &built_in.project).await?;
        }
        tx.commit().await?;
        self.built_ins.set(built_ins).map_err(|_| Error::internal("built-ins were offered twice"))
    }

    pub(crate) fn built_ins_of(&self, project: &str) -> impl Iterator<Item = &BuiltIn> {
        self.built_ins.get().into_iter().flatten().filter(move |of| of.project == project)
    }

    pub(crate) fn built_in(&self, project: &str, request: &NewRun) -> Result<BuiltIn> {
        let Some(found) = self.built_ins_of(project).find(|of| of.workflow == request.workflow)
        else {
            let names: Vec<_> = self.built_ins_of(project).map(|of| of.workflow.as_str()).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(Error::invalid(
                "workflow",
                format!("`input` needs a built-in one; this project has {names}"),
            ));
        };
        match request.version.as_deref() {
            Some(version) if version != found.version => Err(Error::invalid(
                "version",
                format!("only the current one, {}, can be started", found.version),
            )),
            _ => Ok(found.clone()),
        }
    }
}
