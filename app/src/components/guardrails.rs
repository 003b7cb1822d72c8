use kessai_model::GuardrailResult;
use leptos::prelude::*;

use super::{JsonValue, Tone, agent_text, pill};

/// A card for each result, tripped ones first.
#[component]
pub fn Guardrails(heading: &'static str, mut results: Vec<GuardrailResult>) -> AnyView {
    if results.is_empty() {
        return ().into_any();
    }
    results.sort_by_key(|result| !result.tripped);
    view! {
        <h2 class="group-heading">{heading}</h2>
        {results.into_iter().map(card).collect_view()}
    }
    .into_any()
}

fn card(result: GuardrailResult) -> AnyView {
    let verdict =
        if result.tripped { pill(Tone::Bad, "tripped") } else { pill(Tone::Good, "passed") };
    let has_info = !result.output_info.is_null();
    view! {
        <section class="card guardrail">
            <header>
                <h3>{agent_text(result.name.as_deref().unwrap_or("Unnamed guardrail"))}</h3>
                {pill(Tone::Plain, result.stage.as_str().replace('_', " "))}
                {verdict}
                <span class="aside">{if has_info { "outputInfo" } else { "no outputInfo" }}</span>
            </header>
            {has_info.then(|| view! { <JsonValue json=result.output_info /> })}
        </section>
    }
    .into_any()
}
