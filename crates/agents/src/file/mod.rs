//! Workflows declared in TOML. `docs/workflows.md` describes the format.

mod agents;
mod guardrails;
mod mistake;
mod spec;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use mistake::FileError;
use mistake::{Mistake, Result, find};
use serde::{Deserialize, Serialize};
use spec::{FileSpec, ModelSpec, Name};

use crate::Workflow;
use crate::models::{OpenAi, OpenAiConfig};

/// A file's text and where it was, which is all that it takes to build its workflows again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkflowFile {
    /// Absolute. Folders and programs in the file are relative to it.
    pub path: PathBuf,
    pub text: String,
    /// What no command's folder may hold, besides the file itself.
    pub private: Vec<PathBuf>,
}

pub struct Declared {
    pub name: String,
    pub project: Option<String>,
    pub workflow: Workflow,
}

impl WorkflowFile {
    /// Checks the whole file, tries the sandbox if it has commands, and connects to its MCP servers.
    pub async fn build(&self) -> Result<Vec<Declared>, FileError> {
        self.declare().await.map_err(|mistake| mistake.located(self))
    }

    /// The file without its comments, spacing and line ends, to tell whether it has changed.
    pub fn normalised(&self) -> String {
        self.source().parse::<toml::Table>().map_or(self.text.clone(), |table| table.to_string())
    }

    fn source(&self) -> String {
        // So that instructions read the same from a file that was saved on Windows.
        self.text.replace("\r\n", "\n")
    }

    async fn declare(&self) -> Result<Vec<Declared>> {
        let spec: FileSpec = toml::from_str(&self.source())?;
        let models = spec.models.iter().map(|(name, spec)| Ok((name.clone(), model(name, spec)?)));
        let models = Models(models.collect::<Result<_>>()?);
        let guardrails = guardrails::build(&spec, &models)?;
        let tools = tools::build(self, &spec, &guardrails).await?;
        agents::declare(&spec, &models, &guardrails, &tools)
    }

    fn private_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.private.iter().chain([&self.path]).cloned()
    }

    fn folder(&self) -> PathBuf {
        self.path.parent().map(Into::into).unwrap_or_default()
    }
}

struct Models(BTreeMap<Name, OpenAi>);

impl Models {
    /// The model that is named, or else the only one, or else the one called `default`.
    fn pick(&self, named: Option<&Name>, user: &Name) -> Result<OpenAi> {
        let only = self.0.values().next().filter(|_| self.0.len() == 1);
        let model = match named {
            Some(name) => find("model", name, &self.0)?,
            None => only.or(self.0.get("default")).ok_or_else(|| {
                Mistake::at(user, format!("`{}` has no model", user.get_ref()))
                    .hint("add a [models.default] table, or name one with `model`")
            })?,
        };
        Ok(model.clone())
    }
}

fn model(name: &Name, spec: &ModelSpec) -> Result<OpenAi> {
    use crate::models::Api;

    let is_openai = spec.base_url.is_none();
    let api = spec.api.unwrap_or(if is_openai { Api::Responses } else { Api::Chat });
    let usual_key = is_openai.then(|| Name::new(name.span(), "OPENAI_API_KEY".into()));
    let defaults = OpenAiConfig::new(api, &spec.name);
    let config = OpenAiConfig {
        base_url: spec.base_url.clone().unwrap_or(defaults.base_url.clone()),
        api_key: spec.api_key_env.as_ref().or(usual_key.as_ref()).map(environment).transpose()?,
        timeout: spec.timeout.map_or(defaults.timeout, |timeout| timeout.0),
        settings: spec.settings.clone(),
        ..defaults
    };
    OpenAi::new(config).map_err(|error| Mistake::at(name, error))
}

fn environment(variable: &Name) -> Result<String> {
    std::env::var(variable.get_ref()).map_err(|_| {
        // Not quoted, in case the secret itself was written here.
        Mistake::at(variable, "the environment variable that this needs is not set")
            .hint("give the variable's name, and export it before starting Kessai; OpenAI's own API needs OPENAI_API_KEY")
            .secret()
    })
}
