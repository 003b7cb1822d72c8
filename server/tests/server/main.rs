//! Drives the built binary through its command line and over HTTP.

#![allow(clippy::unwrap_used)]

mod access;
mod api;
mod browser;
mod cli;
mod installation;
