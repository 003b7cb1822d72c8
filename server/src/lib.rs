//! The `kessai` program: its command line, its API and the server for its pages.

#![recursion_limit = "256"]

mod api;
mod cli;
mod demo;
mod events;
mod router;
mod runtime;
mod service;
mod web;

pub use cli::Cli;
use router::router;
