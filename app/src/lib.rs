//! Kessai's pages. They are rendered on the server, and work as plain links and forms until the
//! same code arrives as WebAssembly and takes over.

#![recursion_limit = "256"]

mod baseline;
mod browser;
mod components;
mod draft;
mod error;
mod links;
mod pages;
#[cfg(feature = "ssr")]
mod request;
mod routes;

#[cfg(feature = "ssr")]
pub use request::SESSION_USER;
pub use routes::App;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    leptos::mount::hydrate_body(App);
    // Tells the styles, and browser tests, that scripts have taken over.
    if let Some(body) = leptos::prelude::document().body() {
        let _ = body.set_attribute("data-hydrated", "");
    }
}
