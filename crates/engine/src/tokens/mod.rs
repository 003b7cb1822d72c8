//! API tokens. Each belongs to one project, and to an agent or a person.

mod authenticate;
mod create;
mod list;
mod revoke;

pub(crate) use authenticate::check_not_revoked;
pub use create::TokenHolder;
pub(crate) use revoke::revoke_tokens_of;
