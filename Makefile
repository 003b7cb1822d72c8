.PHONY: run serve test tools lint-rust test-rust binary test-typescript test-python test-end2end wasm-target
.NOTPARALLEL:

WASM := wasm32-unknown-unknown
export KESSAI_BIN ?= $(abspath $(or $(CARGO_TARGET_DIR),target))/release/kessai

run: wasm-target
	cargo run --release --locked -- demo

serve: wasm-target
	cargo run --release --locked -- serve

test: tools lint-rust test-rust test-typescript test-python test-end2end

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

tools: wasm-target
	.ci/install-tools

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --package kessai-app --features hydrate --target $(WASM) -- -D warnings

test-rust:
	cargo test --locked --workspace

binary: wasm-target
	cargo build --release --locked --package kessai

test-typescript: binary
	cd sdk/typescript && npm ci && npm run build && npm run lint && npm run typecheck && npm test

test-python: binary
	sdk/python/check

# Uses the adapters as the two targets above leave them.
test-end2end: binary
	cd end2end && npm ci && npm run lint && npm test
	cd end2end && npx playwright test -c scenarios
	sdk/python/.venv/bin/ruff check end2end/crash
	cd end2end && npx playwright test -c crash
