//! Compresses and encrypts states. The key is a file in the data folder, never in the database.

use std::io::{self, Write};
use std::path::Path;

use kessai_model::RunId;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf;

use crate::crypto::{random, sha256};
use crate::db::sql;
use crate::{Engine, Error, Result};

const KEY_FILE: &str = "state.key";
const SALT_BYTES: usize = 24;
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Clone)]
pub struct Vault {
    key: hkdf::Prk,
}

/// What a sealed value is. One that is copied to another run or column does not open.
#[derive(Clone, Copy)]
pub enum Contents {
    State,
    Checkpoint,
    Transcript,
}

impl Vault {
    /// The result is a random salt, then the ciphertext and its tag.
    pub fn seal(&self, run: &RunId, contents: Contents, plain: &[u8]) -> Result<Vec<u8>> {
        let salt = random::<SALT_BYTES>();
        let mut body = zstd::bulk::compress(plain, COMPRESSION_LEVEL).map_err(Error::internal)?;
        let (key, nonce) = self.single_use_key(&salt, run, contents);
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut body).map_err(Error::internal)?;
        Ok([&salt[..], &body].concat())
    }

    pub fn open(&self, run: &RunId, contents: Contents, mut sealed: Vec<u8>) -> Result<Vec<u8>> {
        let damaged = || Error::internal("the stored state is damaged and cannot be decrypted");
        let (salt, body) = sealed.split_at_mut_checked(SALT_BYTES).ok_or_else(damaged)?;
        let (key, nonce) = self.single_use_key(salt, run, contents);
        let compressed = key.open_in_place(nonce, Aad::empty(), body).map_err(|_| damaged())?;
        let size = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten();
        zstd::bulk::decompress(compressed, size.ok_or_else(damaged)? as usize)
            .map_err(|_| damaged())
    }

    /// Each value gets a key of its own, so there is no limit on how many the master key seals,
    /// and the nonce can be fixed.
    fn single_use_key(&self, salt: &[u8], run: &RunId, contents: Contents) -> (LessSafeKey, Nonce) {
        let info = [salt, run.as_str().as_bytes(), &[contents as u8]];
        let key = self.key.expand(&info, &AES_256_GCM).expect("an AES key is within HKDF's reach");
        (LessSafeKey::new(UnboundKey::from(key)), Nonce::assume_unique_for_key([0; NONCE_LEN]))
    }
}

impl Engine {
    /// Loads the encryption key, or makes one for a database that has never had any.
    pub async fn unlock(&self) -> Result<()> {
        self.vault().await.map(drop)
    }

    pub(crate) async fn vault(&self) -> Result<Vault> {
        self.vault.get_or_try_init(|| self.load_vault()).await.cloned()
    }

    async fn load_vault(&self) -> Result<Vault> {
        let path = self.config.data.join(KEY_FILE);
        let problem = |cause: &str| Error::Setup(format!("the key {} {cause}", path.display()));
        let advice = "Copy the key that this database was first served with to that place.";

        let mut tx = self.db.begin().await?;
        let recorded: Option<(String,)> =
            sql!("SELECT value FROM settings WHERE name = 'key_fingerprint'")
                .optional(&mut tx)
                .await?;
        if !path.exists() {
            if recorded.is_some() {
                return Err(problem(&format!("is missing. {advice}")));
            }
            self.config.create_data_folder()?;
            write_new_key(&self.config.data, &path)
                .map_err(|error| problem(&format!("cannot be written: {error}")))?;
        }
        let text = std::fs::read_to_string(&path)
            .map_err(|error| problem(&format!("cannot be read: {error}")))?;
        let mut key = [0; 32];
        hex::decode_to_slice(text.trim(), &mut key).map_err(|_| problem("is not 64 hex digits"))?;

        let fingerprint = sha256([b"kessai key fingerprint", &key[..]].concat());
        match recorded {
            Some((recorded,)) if recorded == fingerprint => {}
            Some(_) => return Err(problem(&format!("belongs to another database. {advice}"))),
            None => {
                sql!(
                    "INSERT INTO settings (name, value) VALUES ('key_fingerprint', $1)",
                    fingerprint
                )
                .execute(&mut tx)
                .await?;
            }
        }
        tx.commit().await?;
        Ok(Vault { key: hkdf::Prk::new_less_safe(hkdf::HKDF_SHA256, &key) })
    }
}

/// The key is whole and on disk, readable by its owner alone, before the database refers to it.
fn write_new_key(folder: &Path, path: &Path) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", hex::encode(random::<32>()))?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    #[cfg(unix)]
    std::fs::File::open(folder)?.sync_all()?;
    Ok(())
}
