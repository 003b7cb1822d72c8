//! Hashes, random secrets and new ids.

use std::io;

use ring::digest::{Context, SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use serde::Serialize;

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(digest(&SHA256, bytes.as_ref()))
}

/// The SHA-256 of a value's compact JSON, in hex.
pub fn digest_of(value: &impl Serialize) -> String {
    let mut hasher = Hasher(Context::new(&SHA256));
    serde_json::to_writer(&mut hasher, value).expect("Kessai's own types have a JSON form");
    hex::encode(hasher.0.finish())
}

struct Hasher(Context);

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// 192 random bits in hex: too many to guess, so a fast hash is enough to store it.
pub fn new_secret() -> String {
    hex::encode(random::<24>())
}

/// The bits of an id that sorts after those made before it.
pub fn next_id() -> u128 {
    uuid::Uuid::now_v7().as_u128()
}
