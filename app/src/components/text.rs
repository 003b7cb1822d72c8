//! The only way in which text from an agent reaches a page.

use kessai_model::reveal::{Piece, pieces};
use leptos::prelude::*;

/// Text as it is, except that hidden characters are spelled out. It is a text node, never markup,
/// and `<bdi>` keeps right-to-left text from reordering what is around it.
pub fn agent_text(text: &str) -> AnyView {
    let pieces = pieces(text).into_iter().map(|piece| match piece {
        Piece::Visible(text) => text.to_owned().into_any(),
        Piece::Hidden(text) => {
            let codes: Vec<_> = text.chars().map(|hidden| format!("U+{:04X}", hidden as u32)).collect();
            view! { <span class="hidden-character" title="A hidden character">{codes.join(" ")}</span> }
                .into_any()
        }
    });
    view! { <bdi dir="ltr">{pieces.collect_view()}</bdi> }.into_any()
}

/// Like [`agent_text`], but the rest of a long text is behind a label that says how much there is.
pub fn folded_text(text: &str) -> AnyView {
    const SHOWN: usize = 280;

    let rest = text.chars().count().saturating_sub(SHOWN);
    match text.char_indices().nth(SHOWN).filter(|_| rest > SHOWN / 2) {
        None => agent_text(text),
        Some((cut, _)) => view! {
            {agent_text(&text[..cut])}
            <details class="fold">
                <summary>{format!("{rest} more characters")}</summary>
                {agent_text(&text[cut..])}
            </details>
        }
        .into_any(),
    }
}
