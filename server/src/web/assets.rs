//! The files that `build.rs` made, served from memory.

use axum::Router;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

/// Named after the files' contents, so that browsers can keep them for good.
pub const ROOT: &str = env!("KESSAI_ASSETS");

struct Asset {
    name: &'static str,
    media_type: &'static str,
    plain: &'static [u8],
    /// Best first.
    encoded: [(&'static str, &'static [u8]); 2],
}

macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        Asset {
            name: $name,
            media_type: $media_type,
            plain: include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            encoded: [
                ("br", include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".br"))),
                ("gzip", include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gz"))),
            ],
        }
    };
}

static ASSETS: [Asset; 4] = [
    asset!("kessai.js", "text/javascript; charset=utf-8"),
    asset!("kessai_bg.wasm", "application/wasm"),
    asset!("kessai.css", "text/css; charset=utf-8"),
    asset!("icon.svg", "image/svg+xml"),
];

pub fn router() -> Router {
    ASSETS.iter().fold(Router::new(), |router, asset| {
        router.route(&format!("{ROOT}/{}", asset.name), get(async |headers| asset.respond(headers)))
    })
}

impl Asset {
    fn respond(&self, request: HeaderMap) -> Response {
        let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
        let accepts = |name| accepted.unwrap_or_default().split(',').any(|one| one.trim() == name);
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (header::VARY, "accept-encoding"),
        ];
        match self.encoded.into_iter().find(|(name, _)| accepts(*name)) {
            Some((name, bytes)) => {
                (headers, [(header::CONTENT_ENCODING, name)], bytes).into_response()
            }
            None => (headers, self.plain).into_response(),
        }
    }
}
