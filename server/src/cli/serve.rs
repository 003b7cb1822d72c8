use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::Uri;
use clap::Args;
use kessai_engine::{Config, Engine};

use super::Listen;
use crate::runtime::FromFile;
use crate::service::{Service, start_logging};

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    listen: Listen,
    /// A TOML file of workflows for the server to run by itself
    #[arg(long, env = "KESSAI_WORKFLOWS", value_name = "FILE")]
    workflows: Option<PathBuf>,
    /// Where browsers reach Kessai, if through a proxy. With https, cookies are marked Secure
    #[arg(long, env = "KESSAI_PUBLIC_URL", value_parser = origin, value_name = "URL")]
    public_url: Option<String>,
    /// How long a call waits for a decision before it is rejected [default: 24h]
    #[arg(long, env = "KESSAI_DEADLINE", value_parser = duration, value_name = "TIME")]
    deadline: Option<Duration>,
    /// How long a worker may be silent before its run is taken back [default: 30s]
    #[arg(long, env = "KESSAI_LEASE_TTL", value_parser = duration, value_name = "TIME")]
    lease_ttl: Option<Duration>,
    /// How many leases may lapse or be released before a run is stuck [default: 8]
    #[arg(long, env = "KESSAI_MAX_ATTEMPTS", value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
    max_attempts: Option<u32>,
}

impl Serve {
    pub async fn run(self, defaults: Config) -> Result<()> {
        start_logging();
        let data = defaults.data.clone();
        let engine = Engine::open(Config {
            deadline: self.deadline.unwrap_or(defaults.deadline),
            lease_ttl: self.lease_ttl.unwrap_or(defaults.lease_ttl),
            max_attempts: self.max_attempts.unwrap_or(defaults.max_attempts),
            ..defaults
        })
        .await?;
        // Now the data folder exists, and can be told apart from a command's.
        engine.unlock().await?;
        let catalogue = match &self.workflows {
            Some(path) => Some(FromFile::load(path, &data).await? as _),
            None => None,
        };
        let service = Service::prepare(&engine, &self.listen.listen, catalogue).await?;
        let url = self.public_url.unwrap_or(service.url.clone());
        let setup = engine.new_setup_link().await?.map(|secret| {
            format!("\nCreate the first admin with this one-time link: {url}/setup?token={secret}")
        });
        println!("Kessai is listening on {}{}", service.url, setup.unwrap_or_default());
        service.run(url.starts_with("https:")).await;
        Ok(())
    }
}

fn duration(text: &str) -> Result<Duration> {
    let span: jiff::Span = text.parse().context("expected a time such as 90s, 2h or 7d")?;
    let duration =
        Duration::try_from(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?)?;
    ensure!(duration >= Duration::from_secs(1), "must be at least 1s");
    Ok(duration)
}

fn origin(text: &str) -> Result<String> {
    let url: Uri = text.parse()?;
    match (url.scheme_str(), url.authority(), url.path(), url.query()) {
        (Some(scheme @ ("http" | "https")), Some(host), "/", None) => {
            Ok(format!("{scheme}://{host}"))
        }
        _ => anyhow::bail!("expected a URL without a path, such as https://kessai.example.com"),
    }
}
