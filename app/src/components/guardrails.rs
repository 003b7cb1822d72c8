use kessai_model::GuardrailResult;
use kessai_model::diff::Diff;
use kessai_model::json::Node;
use leptos::prelude::*;

use super::{Comparison, JsonValue, Tone, agent_text, pill};
use crate::baseline::Baseline;

/// A card for each result, tripped ones first, set against the same guardrail on the baseline call.
#[component]
pub fn Guardrails(
    heading: &'static str,
    mut results: Vec<GuardrailResult>,
    #[prop(optional_no_strip)] baseline: Option<Baseline>,
) -> AnyView {
    if results.is_empty() {
        return ().into_any();
    }
    results.sort_by_key(|result| !result.tripped);
    view! {
        <h2 class="group-heading">{heading}</h2>
        {results.into_iter().map(|result| card(result, baseline.as_ref())).collect_view()}
    }
    .into_any()
}

fn card(result: GuardrailResult, baseline: Option<&Baseline>) -> AnyView {
    let verdict =
        if result.tripped { pill(Tone::Bad, "tripped") } else { pill(Tone::Good, "passed") };
    let comparison = baseline.and_then(|baseline| compared(&result, baseline));
    let has_info = !result.output_info.is_null();
    view! {
        <section class="card guardrail">
            <header>
                <h3>{agent_text(result.name.as_deref().unwrap_or("Unnamed guardrail"))}</h3>
                {pill(Tone::Plain, result.stage.as_str().replace('_', " "))}
                {verdict}
                <span class="aside">{if has_info { "outputInfo" } else { "no outputInfo" }}</span>
            </header>
            {comparison.or_else(|| has_info.then(|| view! { <JsonValue json=result.output_info /> }.into_any()))}
        </section>
    }
    .into_any()
}

fn compared(result: &GuardrailResult, baseline: &Baseline) -> Option<AnyView> {
    let is_same_check =
        |other: &&GuardrailResult| (other.stage, &other.name) == (result.stage, &result.name);
    let earlier =
        baseline.guardrails.iter().rfind(is_same_check).filter(|_| result.name.is_some())?;
    let info = |result: &GuardrailResult| Node::parse(result.output_info.as_str()).ok();
    let diff = Diff::between(info(earlier)?, info(result)?);
    let old = format!(
        "{} ({})",
        baseline.kind.names().1,
        if earlier.tripped { "tripped" } else { "passed" }
    );
    (!diff.is_same()).then(|| view! { <Comparison diff old new="Now" /> }.into_any())
}
