#![allow(clippy::unwrap_used)]

mod editing;
mod reading;

use std::fs;
use std::path::{Path, PathBuf};

fn states() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/states")
}

fn state(name: &str) -> String {
    fs::read_to_string(states().join(format!("{name}.json"))).unwrap()
}

/// The names of all states that have an `.expected.json`.
fn described_states() -> Vec<String> {
    let mut names = Vec::new();
    for sdk in ["python", "typescript"] {
        for folder in [sdk.to_owned(), format!("{sdk}/edge"), format!("{sdk}/old")] {
            for entry in fs::read_dir(states().join(&folder)).unwrap() {
                let file = entry.unwrap().file_name().into_string().unwrap();
                names.extend(file.strip_suffix(".expected.json").map(|n| format!("{folder}/{n}")));
            }
        }
    }
    names.sort();
    assert!(names.len() > 40);
    names
}
