use kessai_model::{ReviewId, Verdict};
use leptos::prelude::*;

use crate::error::Refusal;

/// A real form, so that deciding works before the page's script has loaded.
#[component]
pub fn DecisionBar(
    action: ServerAction<Decide>,
    id: ReviewId,
    digest: String,
    may_approve: bool,
    /// What becomes of the message.
    prompt: &'static str,
) -> AnyView {
    // Keyed, so that a message typed for one call is never sent with the next.
    let reviews = move || [(id.clone(), digest.clone())];
    let form = move |(id, digest): (ReviewId, String)| {
        view! {
            <ActionForm action attr:class="decision-bar">
                <input type="hidden" name="id" value=id.to_string() />
                <input type="hidden" name="digest" value=digest />
                // Not an <input>, in which Enter would press the first button.
                <textarea
                    name="message"
                    rows="1"
                    maxlength="10000"
                    placeholder=prompt
                    aria-label="Message"
                ></textarea>
                <button class="button danger" name="verdict" value="reject" disabled=move || action.pending().get()>
                    "Reject"
                </button>
                <button
                    class="button approve"
                    name="verdict"
                    value="approve"
                    disabled=move || !may_approve || action.pending().get()
                >
                    "Approve"
                </button>
            </ActionForm>
        }
        .into_any()
    };
    view! { <For each=reviews key=Clone::clone children=form /> }.into_any()
}

#[server(prefix = "/ui", endpoint = "decide")]
pub async fn decide(
    id: ReviewId,
    digest: String,
    verdict: Verdict,
    #[server(default)] message: String,
) -> Result<(), Refusal> {
    crate::request::signed_in(async |engine, actor| {
        // A plain form sends every line break as CRLF.
        let message = Some(message.replace("\r\n", "\n"));
        let request = kessai_model::DecisionRequest { verdict, digest, arguments: None, message };
        engine.decide(&actor, &id, request).await?;
        Ok(())
    })
    .await
}
