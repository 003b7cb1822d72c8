//! Bounds on what a request may ask for, and the checks that names share.

use std::time::Duration;

use crate::{Error, Result};

pub const NAME_BYTES: usize = 320;
pub const CALLS_PER_PAUSE: usize = 1000;
pub const METADATA_BYTES: usize = 256 * 1024;
pub const INPUT_BYTES: usize = 1024 * 1024;
pub const MESSAGE_BYTES: usize = 64 * 1024;
pub const LEASES_PER_REQUEST: u32 = 100;
/// One answer stops adding leases once their states come to this much.
pub const LEASED_BYTES_PER_REQUEST: i64 = 32 * 1024 * 1024;

/// Names go into indexed columns, headers and one-line displays.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::invalid(field, "must not be empty"));
    }
    if name.contains(char::is_control) {
        return Err(Error::invalid(field, "must not contain control characters"));
    }
    check_size(field, name.len(), NAME_BYTES)
}

pub fn check_size(field: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        return Err(Error::invalid(field, format!("is {bytes} bytes long; the limit is {limit}")));
    }
    Ok(())
}

/// An optional name. An empty one counts as absent.
pub fn optional_name(field: &str, name: Option<String>) -> Result<Option<String>> {
    let name = name.filter(|name| !name.is_empty());
    name.as_deref().map(|name| check_name(field, name)).transpose()?;
    Ok(name)
}

/// Asking for more than `most` gets `most`.
pub fn count(field: &str, asked: Option<u32>, default: u32, most: u32) -> Result<usize> {
    match asked.unwrap_or(default) {
        0 => Err(Error::invalid(field, "must be at least 1")),
        count => Ok(count.min(most) as usize),
    }
}

pub fn page_size(asked: Option<u32>) -> Result<usize> {
    count("limit", asked, 50, 200)
}

pub fn wait(seconds: Option<f64>) -> Result<Duration> {
    match seconds.unwrap_or(0.0) {
        seconds if seconds >= 0.0 => Ok(Duration::from_secs_f64(seconds.min(60.0))),
        _ => Err(Error::invalid("wait", "must be a number of seconds, zero or more")),
    }
}

/// A field that would be ignored is refused: its sender expects it to have an effect.
pub fn refuse_unused(fields: &[(&str, bool)], context: &str) -> Result<()> {
    match fields.iter().find(|(_, is_given)| *is_given) {
        Some((field, _)) => Err(Error::invalid(*field, format!("does not go with {context}"))),
        None => Ok(()),
    }
}
