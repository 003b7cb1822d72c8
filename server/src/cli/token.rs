use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use kessai_engine::{Actor, Engine, TokenHolder};
use kessai_model::TokenId;

use super::InProject;

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token. It is stored hashed, so it cannot be shown again
    Create {
        #[command(flatten)]
        holder: Holder,
        #[command(flatten)]
        project: InProject,
    },
    /// List a project's tokens
    List(InProject),
    /// Revoke a token by the id that `list` shows
    Revoke { id: TokenId },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Holder {
    /// For an app, which parks and resumes runs and can never decide
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// For a person; the token acts as them
    #[arg(long, value_name = "EMAIL")]
    user: Option<String>,
}

impl TokenCommand {
    pub async fn run(self, engine: &Engine) -> Result<()> {
        let operator = &Actor::operator();
        match self {
            Self::Create { holder: Holder { agent, user }, project: InProject { project } } => {
                let holder = agent
                    .as_deref()
                    .map(TokenHolder::Agent)
                    .or(user.as_deref().map(TokenHolder::User));
                let holder = holder.context("give --agent or --user")?;
                println!("{}", engine.create_token(operator, &project, holder).await?);
            }
            Self::List(InProject { project }) => {
                for token in engine.tokens(operator, &project).await? {
                    println!(
                        "{}\t{}\t{}\t{}",
                        token.id, token.kind, token.holder, token.created_at
                    );
                }
            }
            Self::Revoke { id } => {
                engine.revoke_token(operator, &id).await?;
                eprintln!("Revoked {id}.");
            }
        }
        Ok(())
    }
}
