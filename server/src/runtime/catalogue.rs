use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use kessai_agents::Workflow;
use kessai_agents::file::WorkflowFile;
use kessai_engine::{BuiltIn, DEFAULT_PROJECT};
use serde::{Deserialize, Serialize};

/// Where built-in workflows come from.
#[async_trait]
pub trait Catalogue: Send + Sync {
    /// What can be started now.
    fn offered(&self) -> Vec<BuiltIn>;

    /// The workflow that a run began with, which may no longer be offered.
    async fn build(&self, definition: &str) -> Result<Workflow>;
}

#[derive(Serialize, Deserialize)]
struct Definition {
    file: WorkflowFile,
    workflow: String,
}

pub struct FromFile {
    current: HashMap<String, (BuiltIn, Workflow)>,
}

impl FromFile {
    /// No command's folder may hold `data`.
    pub async fn load(path: &Path, data: &Path) -> Result<Arc<Self>> {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let file = WorkflowFile {
            path: std::path::absolute(path)?,
            text,
            private: vec![std::path::absolute(data)?],
        };
        let version = BuiltIn::version_of(&file.normalised());
        let mut current = HashMap::new();
        for declared in file.build().await? {
            let definition = serde_json::to_string(&Definition {
                file: file.clone(),
                workflow: declared.name.clone(),
            })?;
            let built_in = BuiltIn {
                project: declared.project.unwrap_or(DEFAULT_PROJECT.into()),
                workflow: declared.name,
                version: version.clone(),
                definition: definition.clone(),
            };
            current.insert(definition, (built_in, declared.workflow));
        }
        Ok(Arc::new(Self { current }))
    }
}

#[async_trait]
impl Catalogue for FromFile {
    fn offered(&self) -> Vec<BuiltIn> {
        self.current.values().map(|(built_in, _)| built_in.clone()).collect()
    }

    async fn build(&self, definition: &str) -> Result<Workflow> {
        if let Some((_, workflow)) = self.current.get(definition) {
            return Ok(workflow.clone());
        }
        // An earlier version lives for one lease, so its MCP servers do not outlast their use.
        let Definition { file, workflow } =
            serde_json::from_str(definition).context("it is not from a workflow file")?;
        // The message alone: the rest quotes the file, and a reason is shown to every reviewer.
        let declared = file
            .build()
            .await
            .map_err(|error| anyhow::anyhow!("line {}: {}", error.line, error.message))?;
        Ok(declared
            .into_iter()
            .find(|of| of.name == workflow)
            .context("its file lacks it")?
            .workflow)
    }
}
