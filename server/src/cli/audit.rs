use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use kessai_engine::{Actor, AuditEntry, ChainVerifier, Config, Engine};

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Write the whole log to standard output, as JSON Lines
    Export,
    /// Check the hash chain of an export, or else of the database
    Verify { file: Option<PathBuf> },
}

impl AuditCommand {
    pub async fn run(self, config: Config) -> Result<()> {
        match self {
            Self::Export => {
                let mut out = BufWriter::new(std::io::stdout());
                each_stored(config, |entry| {
                    serde_json::to_writer(&mut out, entry)?;
                    Ok(writeln!(out)?)
                })
                .await?;
                Ok(out.flush()?)
            }
            Self::Verify { file } => {
                let mut chain = ChainVerifier::default();
                let check = |entry: &AuditEntry| Ok(chain.push(entry)?);
                match file {
                    Some(file) => each_exported(&file, check)?,
                    None => each_stored(config, check).await?,
                }
                // Otherwise a wrong path, or a log that was wiped, would pass.
                ensure!(chain.entries() > 0, "there are no audit entries to check");
                println!("Intact: {} entries, ending in {}", chain.entries(), chain.head());
                Ok(())
            }
        }
    }
}

async fn each_stored(
    config: Config,
    mut visit: impl FnMut(&AuditEntry) -> Result<()>,
) -> Result<()> {
    let engine = Engine::open(config).await?;
    let mut after = i64::MIN;
    loop {
        let entries = engine.audit_entries(&Actor::operator(), after).await?;
        let Some(last) = entries.last() else { return Ok(()) };
        after = last.seq;
        entries.iter().try_for_each(&mut visit)?;
    }
}

fn each_exported(path: &Path, mut visit: impl FnMut(&AuditEntry) -> Result<()>) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    for (index, line) in BufReader::new(file).lines().enumerate() {
        let place = || format!("line {} of {}", index + 1, path.display());
        let line = line.with_context(place)?;
        let line = line.trim_start_matches('\u{FEFF}').trim();
        if !line.is_empty() {
            visit(&serde_json::from_str(line).with_context(place)?).with_context(place)?;
        }
    }
    Ok(())
}
