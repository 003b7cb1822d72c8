use axum::http::{HeaderValue, header};
use kessai_app::App;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use super::assets::ROOT;

/// The document around every page.
pub fn shell() -> impl IntoView {
    let nonce = use_nonce().expect("leptos_axum makes a nonce for each request");
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
         img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    );
    let policy = HeaderValue::try_from(policy).expect("a nonce is base64");
    expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);

    let start = format!(
        "import load, {{ hydrate }} from '{ROOT}/kessai.js'; \
         load({{ module_or_path: '{ROOT}/kessai_bg.wasm' }}).then(hydrate, () => {{}});"
    );
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href=format!("{ROOT}/icon.svg") />
                <link rel="stylesheet" href=format!("{ROOT}/kessai.css") />
                <script type="module" nonce=nonce>{start}</script>
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}
