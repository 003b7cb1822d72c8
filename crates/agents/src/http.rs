use std::time::Duration;

/// The start of every HTTP client here. It follows no redirect unless it is told to.
pub fn client() -> reqwest::ClientBuilder {
    // This fails only if the program has already chosen a provider, which is as good.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange; sqlx already brings it")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("kessai/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(reqwest::redirect::Policy::none())
}

/// An error with its causes, and without its URL, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
