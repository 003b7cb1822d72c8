use kessai_model::{CallKind, Review, ReviewId, Verdict};
use leptos::prelude::*;

use super::{Editor, kept};
use crate::browser::Preferences;
use crate::error::Refusal;

/// A real form, so that deciding works before the page's script has loaded.
pub fn decision_bar(
    review: &Review,
    is_own_request: bool,
    action: ServerAction<Decide>,
    editor: Editor,
    in_url: Memo<String>,
) -> AnyView {
    let preferences: Preferences = expect_context();
    let prompt = match review.kind {
        CallKind::HeldInput | CallKind::HeldOutput => {
            "Note for the record (rejecting ends the run)"
        }
        _ => "Message (sent to the agent if you reject)",
    };
    let (is_sound, may_edit) =
        (review.problem.is_none(), !is_own_request && review.kind != CallKind::HostedMcp);
    let may_approve = move || !is_own_request && editor.is_valid().unwrap_or(is_sound);
    let (id, digest) = (review.id.to_string(), review.digest.clone());
    let shown = id.clone();
    // A review stays on screen until the next one has loaded, and must not be acted on then.
    let is_busy = move || action.pending().get() || shown != in_url.get();
    let edit = may_edit.then(|| {
        let review = review.clone();
        view! {
            <button type="button" class="button needs-scripts" data-key="e" disabled=is_busy.clone() on:click=move |_| editor.toggle(&review)>
                {move || if editor.is_open() { "Discard edit" } else { "Edit" }}
            </button>
        }
    });
    let form = view! {
        <ActionForm action attr:class="decision-bar">
            <input type="hidden" name="id" value=id />
            <input type="hidden" name="digest" value=digest />
            <input type="hidden" name="undoable" value=move || preferences.undo.is_on().to_string() />
            {move || editor.text().map(|text| view! { <input type="hidden" name="edit" value=as_field(&text) /> })}
            // Not an <input>, in which Enter would press the first button.
            <textarea name="message" rows="1" maxlength="10000" placeholder=prompt aria-label="Message" data-key="m"></textarea>
            <button class="button danger" name="verdict" value="reject" data-key="r" disabled=is_busy.clone()>"Reject"</button>
            {edit}
            <button class="button approve" name="verdict" value="approve" data-key="a" disabled=move || !may_approve() || is_busy()>
                {move || if editor.is_open() { "Approve edit" } else { "Approve" }}
            </button>
        </ActionForm>
    };
    // A typed message survives a live update, and is never sent with the next call.
    kept([(review.id.clone(), form.into_any())])
}

/// As a JSON string, since a form would change the line breaks of plain text.
fn as_field(text: &str) -> String {
    kessai_model::Json::string(text).as_str().to_owned()
}

/// Says whether the decision can be undone.
#[server(prefix = "/ui", endpoint = "decide")]
pub async fn decide(
    id: ReviewId,
    digest: String,
    verdict: Verdict,
    #[server(default)] message: String,
    #[server(default)] edit: Option<String>,
    #[server(default)] undoable: bool,
) -> Result<bool, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        // A plain form sends every line break as CRLF.
        let message = Some(message.replace("\r\n", "\n"));
        let edit =
            edit.filter(|_| verdict == Verdict::Approve).map(|edit| serde_json::from_str(&edit));
        let arguments = edit.transpose().map_err(|_| Refusal::BadRequest)?;
        let request = kessai_model::DecisionRequest { verdict, digest, arguments, message };
        if undoable {
            return Ok(engine.stage(&actor, &id, request).await?);
        }
        Ok(engine.decide(&actor, &id, request).await.map(|_| false)?)
    })
    .await
}
