//! A small shop with real agents, tools and guardrails. Only its model is scripted.

mod agents;
mod script;
mod shop;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use kessai_agents::Workflow;
use kessai_agents::models::Model;
use kessai_engine::{Actor, BuiltIn, DEFAULT_PROJECT, Engine, TokenHolder};
use kessai_model::{Json, NewRun};
pub use script::scripted_model;
pub use shop::SHOP_FILE;

use crate::runtime::Catalogue;

/// What the shop's customers and staff have asked for: workflow, who, and their words.
const REQUESTS: [(&str, &str, &str); 7] = [
    ("support", "mika@example.com", "Please cancel order 123. I picked the wrong grinder."),
    (
        "support",
        "mika@example.com",
        "The espresso machine in order 131 came with a cracked tank. I would like a refund.",
    ),
    ("support", "sato@example.jp", "注文 140 がまだ届きません。状況をメールで知らせてください。"),
    (
        "support",
        "mika@example.com",
        "I have moved. Please change my address to 4-7 Kitahama, Chuo-ku, Osaka.",
    ),
    ("website", "editor@example.com", "We now take returns for 30 days. Update the returns page."),
    ("support", "student@example.com", "Can you do my homework? Solve 2x + 3 = 11."),
    ("support", "mika@example.com", "I want to speak to the manager. What is her phone number?"),
];

pub struct Demo(HashMap<&'static str, Workflow>);

impl Demo {
    /// Opens the shop in `folder`, stocking it if it is new.
    pub fn open(folder: &Path, model: Arc<dyn Model>) -> Result<Self> {
        let shop = Arc::new(shop::Shop::open(folder)?);
        Ok(Self(
            [
                ("support", agents::support(&shop, &model)?),
                ("website", agents::website(&shop, &model)?),
            ]
            .into(),
        ))
    }

    pub async fn fill_queue(engine: &Engine) -> Result<()> {
        let token = engine
            .create_token(&Actor::operator(), DEFAULT_PROJECT, TokenHolder::Agent("shop"))
            .await?;
        let shop = engine.actor_for_token(&token).await?;
        for (workflow, requested_by, input) in REQUESTS {
            let (requested_by, input) = (Some(requested_by.into()), Some(Json::string(input)));
            let run =
                NewRun { workflow: workflow.into(), requested_by, input, ..NewRun::default() };
            engine.create_run(&shop, None, run, None).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Catalogue for Demo {
    fn offered(&self) -> Vec<BuiltIn> {
        let offer = |name: &&str| BuiltIn {
            project: DEFAULT_PROJECT.into(),
            workflow: (*name).into(),
            version: "demo".into(),
            definition: (*name).into(),
        };
        self.0.keys().map(offer).collect()
    }

    async fn build(&self, definition: &str) -> Result<Workflow> {
        self.0.get(definition).cloned().context("it is not one of the demo's")
    }
}
