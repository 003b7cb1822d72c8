fn main() {
    // `sqlx::migrate!` embeds these, but cannot tell Cargo when a file is added.
    println!("cargo::rerun-if-changed=../../migrations");
}
