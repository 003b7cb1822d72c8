use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kessai_agents::models::{Api, Model, OpenAi, OpenAiConfig};
use kessai_engine::{Actor, Config, DEFAULT_PROJECT, Engine, new_secret};
use kessai_model::Role;

use super::Listen;
use crate::demo::{Demo, SHOP_FILE, scripted_model};
use crate::service::{Service, start_logging};

/// Two, because nobody approves a run that they started.
const PEOPLE: [(&str, Role); 2] =
    [("lead@example.com", Role::Lead), ("reviewer@example.com", Role::Reviewer)];

#[derive(Args)]
pub struct DemoCommand {
    #[command(flatten)]
    listen: Listen,
    /// Use this real model in place of the script. OpenAI's need OPENAI_API_KEY
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A Chat Completions server for --model, such as http://127.0.0.1:11434/v1
    #[arg(long, requires = "model", value_name = "URL")]
    base_url: Option<String>,
}

impl DemoCommand {
    pub async fn run(self, data: Option<PathBuf>) -> Result<()> {
        start_logging();
        let scratch = tempfile::Builder::new().prefix("kessai-demo-").tempdir()?;
        let folder = data.unwrap_or(scratch.path().into());
        let is_new = is_empty(&folder)?;
        ensure!(
            is_new || folder.join(SHOP_FILE).exists(),
            "{} is in use. The demo takes an empty folder, or one that it made; leave --data out for a scratch one",
            folder.display()
        );
        let (model, about_model) = self.model()?;
        let notice = Some(format!("This is a demo shop. {about_model}"));
        let engine = Engine::open(Config { notice, ..Config::new(&folder) }).await?;
        let demo = Arc::new(Demo::open(&folder, model)?);
        let service = Service::prepare(&engine, &self.listen.listen, Some(demo)).await?;

        let (operator, password) = (Actor::operator(), format!("{:.16}", new_secret()));
        let members = engine.members(&operator, DEFAULT_PROJECT).await?;
        for (email, role) in PEOPLE {
            if members.iter().any(|member| member.email == email) {
                engine.set_password(&operator, email, password.clone().into()).await?;
            } else {
                engine
                    .add_user(&operator, email, password.clone().into(), DEFAULT_PROJECT, role)
                    .await?;
            }
        }
        if members.is_empty() {
            Demo::fill_queue(&engine).await?;
        }

        let [(lead, _), (reviewer, _)] = PEOPLE;
        println!(
            "Kessai is listening on {}\n\n  E-mail:   {lead}\n  Password: {password}\n\n\
             {about_model}\nApproved calls change {}\n\
             To approve a run that you started, sign in as {reviewer} with the same password.",
            service.url,
            folder.join(SHOP_FILE).display()
        );
        service.run(false).await;
        Ok(())
    }

    fn model(&self) -> Result<(Arc<dyn Model>, String)> {
        let Some(name) = &self.model else {
            let about = "Its model is scripted; the agents, tools and guardrails are real.";
            return Ok((Arc::new(scripted_model()), about.into()));
        };
        let config = match &self.base_url {
            Some(url) => {
                OpenAiConfig { base_url: url.clone(), ..OpenAiConfig::new(Api::Chat, name) }
            }
            None => {
                let key = std::env::var("OPENAI_API_KEY")
                    .context("set OPENAI_API_KEY, or give --base-url")?;
                OpenAiConfig { api_key: Some(key), ..OpenAiConfig::new(Api::Responses, name) }
            }
        };
        Ok((Arc::new(OpenAi::new(config)?), format!("Its agents use the model {name}.")))
    }
}

fn is_empty(folder: &Path) -> Result<bool> {
    Ok(!folder.exists()
        || folder
            .read_dir()
            .with_context(|| format!("cannot read {}", folder.display()))?
            .next()
            .is_none())
}
