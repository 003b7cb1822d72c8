//! Builds the browser's half of Kessai, so that plain `cargo` gives one complete binary.

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const ASSETS: [&str; 4] = ["kessai.js", "kessai_bg.wasm", "kessai.css", "icon.svg"];

fn main() -> Result<()> {
    for input in ["app", "crates/model", "style", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(compile_app(&out, release)?)
        .out_name("kessai")
        .web(true)?
        .typescript(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&out)?;

    let compact = grass::Options::default().style(grass::OutputStyle::Compressed);
    let css =
        grass::from_path("../style/main.scss", &compact).map_err(|error| anyhow!("{error}"))?;
    fs::write(out.join("kessai.css"), css)?;
    fs::copy("../style/icon.svg", out.join("icon.svg"))?;

    let mut version = DefaultHasher::new();
    for name in ASSETS {
        let bytes = fs::read(out.join(name))?;
        version.write(&bytes);
        compress(&bytes, &out.join(name), release)?;
    }
    println!("cargo::rustc-env=KESSAI_ASSETS=/assets/{:016x}", version.finish());
    Ok(())
}

fn compile_app(out: &Path, release: bool) -> Result<PathBuf> {
    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    ensure!(
        Path::new(String::from_utf8(libraries.stdout)?.trim()).exists(),
        "Kessai's pages need the WebAssembly target. Run: rustup target add {TARGET}"
    );

    // The outer build has its own folder locked. This one sits beside it and not in OUT_DIR, so
    // that builds, tests and Clippy share it.
    let folder = out.ancestors().nth(3).context("OUT_DIR is too shallow")?.join("browser");
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--package", "kessai-app", "--lib", "--crate-type", "cdylib"])
        .args(["--features", "hydrate", "--target", TARGET, "--profile", profile])
        .arg("--target-dir")
        .arg(&folder)
        // These are meant for the host's build.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    ensure!(status.success(), "the app did not compile to WebAssembly");
    Ok(folder.join(TARGET).join(profile).join("kessai_app.wasm"))
}

fn compress(bytes: &[u8], path: &Path, thoroughly: bool) -> Result<()> {
    let (gzip_level, brotli_level) = if thoroughly { (9, 11) } else { (0, 0) };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(gzip_level));
    gzip.write_all(bytes)?;
    fs::write(path.with_added_extension("gz"), gzip.finish()?)?;

    let mut brotli = brotli::CompressorWriter::new(Vec::new(), 1 << 16, brotli_level, 22);
    brotli.write_all(bytes)?;
    fs::write(path.with_added_extension("br"), brotli.into_inner())?;
    Ok(())
}
