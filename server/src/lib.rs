//! The `kessai` program: its command line, its API and the server for its pages.

#![recursion_limit = "256"]

mod api;
mod cli;
mod router;
mod web;

pub use cli::Cli;
pub use router::router;
