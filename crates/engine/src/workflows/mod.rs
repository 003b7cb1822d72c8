//! Which workflows exist, and whether anyone is there to run them.

mod built_in;
mod list;

pub use built_in::{BuiltIn, BuiltInState, Position};
pub(crate) use list::Worker;
