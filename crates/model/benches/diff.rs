//! Times parsing two JSON texts and comparing them.
//!
//! `cargo bench --package kessai-model`

use std::time::Instant;

use kessai_model::Json;
use kessai_model::diff::Diff;
use kessai_model::json::{Node, ParseError};

const SAMPLES: usize = 11;

fn main() -> Result<(), ParseError> {
    let prose =
        |separator: &str| (0..90_000).map(|n| format!("word{n}.{separator}")).collect::<String>();
    let edited = |text: &str| text.replace("word70.", "changed.").replace("word80000.", "changed.");
    let string = |text: &str| Json::string(text).as_str().to_owned();
    let records = |ids: Vec<u64>| {
        format!(
            "[{}]",
            ids.iter()
                .map(|id| format!(r#"{{"id":{id},"tag":"x"}}"#))
                .collect::<Vec<_>>()
                .join(",")
        )
    };
    let noise = |seed: u64, count: u64, kinds: u64| {
        (0..count).map(move |n| {
            (n + seed).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(n as u32) % kinds
        })
    };
    let babble =
        |seed, count| string(&noise(seed, count, 2).map(|n| format!("w{n} ")).collect::<String>());

    for (case, old, new) in [
        ("1 MB of lines, two changed", string(&prose("\n")), string(&edited(&prose("\n")))),
        ("1 MB on one line, two words changed", string(&prose(" ")), string(&edited(&prose(" ")))),
        (
            "10,000 records, every 100th removed",
            records((0..10_000).collect()),
            records((0..10_000).filter(|id| id % 100 != 0).collect()),
        ),
        (
            "10,000 records, reversed",
            records((0..10_000).collect()),
            records((0..10_000).rev().collect()),
        ),
        (
            "10,000 random records of 4 kinds",
            records(noise(1, 10_000, 4).collect()),
            records(noise(77, 10_000, 4).collect()),
        ),
        ("7,000 random words of 2 kinds", babble(1, 7000), babble(77, 7000)),
        ("1 MB of random words of 2 kinds", babble(1, 340_000), babble(77, 340_000)),
    ] {
        let mut times = Vec::new();
        for _ in 0..SAMPLES {
            let began = Instant::now();
            std::hint::black_box(Diff::between(Node::parse(&old)?, Node::parse(&new)?));
            times.push(began.elapsed());
        }
        times.sort();
        println!("{case:40}{:8.1} ms", times[SAMPLES / 2].as_secs_f64() * 1000.0);
    }
    Ok(())
}
