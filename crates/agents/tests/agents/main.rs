#![allow(clippy::unwrap_used)]

mod agent_guardrails;
mod approvals;
mod command_tool;
mod file;
mod http_tool;
mod models;
mod ready_made_guardrails;
mod run_loop;
mod streaming;
mod support;
mod tool_guardrails;
