//! The command line. Every command opens the database itself, so none needs a running server.

mod audit;
mod demo;
mod serve;
mod token;
mod user;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use kessai_engine::{Config, DEFAULT_PROJECT, Engine};

/// A self-hosted review desk for AI agents.
#[derive(Parser)]
#[command(name = "kessai", version)]
pub struct Cli {
    #[command(flatten)]
    storage: Storage,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Storage")]
struct Storage {
    /// The folder for the SQLite file and the encryption key [default: data]
    #[arg(long, global = true, env = "KESSAI_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database to use in place of SQLite
    #[arg(
        long,
        global = true,
        env = "KESSAI_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    database_url: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(serve::Serve),
    /// Try Kessai on a small shop, with no key and no network
    Demo(demo::DemoCommand),
    /// Manage people and their roles
    #[command(subcommand)]
    User(user::UserCommand),
    /// Manage API tokens
    #[command(subcommand)]
    Token(token::TokenCommand),
    /// Export or check the audit log
    #[command(subcommand)]
    Audit(audit::AuditCommand),
}

#[derive(Args)]
struct Listen {
    /// The address to listen on
    #[arg(long, env = "KESSAI_LISTEN", default_value = "127.0.0.1:3000", value_name = "ADDRESS")]
    listen: String,
}

#[derive(Args)]
pub struct InProject {
    /// A project is created with its first member or token
    #[arg(long, default_value = DEFAULT_PROJECT)]
    project: String,
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        let database_url = self.storage.database_url.filter(|url| !url.is_empty());
        let config = Config {
            database_url,
            ..Config::new(self.storage.data.clone().unwrap_or("data".into()))
        };
        match self.command {
            Command::Serve(serve) => serve.run(config).await,
            Command::Demo(demo) => {
                ensure!(
                    config.database_url.is_none(),
                    "the demo keeps its own SQLite file; leave out the database URL"
                );
                demo.run(self.storage.data).await
            }
            Command::User(command) => command.run(&Engine::open(config).await?).await,
            Command::Token(command) => command.run(&Engine::open(config).await?).await,
            Command::Audit(command) => command.run(config).await,
        }
    }
}
