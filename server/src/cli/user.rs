use std::io::BufRead;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use kessai_engine::{Actor, Engine, Password};
use kessai_model::Role;

use super::InProject;

#[derive(Subcommand)]
pub enum UserCommand {
    /// Create a person with a role in a project
    Add {
        email: String,
        #[command(flatten)]
        role: WithRole,
        #[command(flatten)]
        password: FromStdin,
    },
    /// Give an existing person a role in a project, or change it
    Role {
        email: String,
        #[command(flatten)]
        role: WithRole,
    },
    /// Take away a person's role and tokens in a project
    Remove {
        email: String,
        #[command(flatten)]
        project: InProject,
    },
    /// Set a person's password, and sign them out everywhere
    Password {
        email: String,
        #[command(flatten)]
        password: FromStdin,
    },
    /// Sign a person out everywhere
    SignOut { email: String },
    /// List a project's members
    List(InProject),
}

#[derive(Args)]
pub struct WithRole {
    #[arg(long, value_parser = PossibleValuesParser::new(["reviewer", "lead", "auditor", "admin"]).try_map(|role| role.parse::<Role>()))]
    role: Role,
    #[command(flatten)]
    project: InProject,
}

#[derive(Args)]
pub struct FromStdin {
    /// Read the password from the first line of standard input
    #[arg(long, required = true)]
    password_stdin: bool,
}

impl FromStdin {
    fn read(self) -> Result<Password> {
        let line = std::io::stdin().lock().lines().next();
        Ok(line.context("standard input is empty; pipe the password in")??.into())
    }
}

impl UserCommand {
    pub async fn run(self, engine: &Engine) -> Result<()> {
        let operator = &Actor::operator();
        match self {
            Self::Add {
                email,
                role: WithRole { role, project: InProject { project } },
                password,
            } => {
                engine.add_user(operator, &email, password.read()?, &project, role).await?;
                eprintln!("Added {email} to the project `{project}` as {role}.");
            }
            Self::Role { email, role: WithRole { role, project: InProject { project } } } => {
                engine.set_role(operator, &email, &project, role).await?;
                eprintln!("{email} is now {role} in the project `{project}`.");
            }
            Self::Remove { email, project: InProject { project } } => {
                engine.remove_member(operator, &email, &project).await?;
                eprintln!("Removed {email} from the project `{project}`.");
            }
            Self::Password { email, password } => {
                engine.set_password(operator, &email, password.read()?).await?;
                eprintln!("Set the password of {email}.");
            }
            Self::SignOut { email } => {
                let sessions = engine.revoke_sessions(operator, &email).await?;
                eprintln!("Sessions of {email} ended: {sessions}.");
            }
            Self::List(InProject { project }) => {
                for member in engine.members(operator, &project).await? {
                    println!("{}\t{}", member.email, member.role);
                }
            }
        }
        Ok(())
    }
}
