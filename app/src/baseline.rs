//! What a call can be set against.

#[cfg(feature = "ssr")]
use kessai_model::Review;
use kessai_model::json::Node;
use kessai_model::{CallKind, GuardrailResult, Timestamp};
use serde::{Deserialize, Serialize};

/// The value of `compare` in a review's URL that asks for no comparison.
pub const NO_BASELINE: &str = "none";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BaselineKind {
    /// The model's own arguments, where a reviewer approved others.
    Proposed,
    Record,
    Rejected,
    LastApproved,
}

impl BaselineKind {
    /// Its value of `compare` in the URL, and its name on the page.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Proposed => ("edit", "Reviewer’s edit"),
            Self::Record => ("record", "Current record"),
            Self::Rejected => ("rejected", "Rejected attempt"),
            Self::LastApproved => ("approved", "Last approved"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub kind: BaselineKind,
    pub arguments: String,
    pub guardrails: Vec<GuardrailResult>,
    pub decided_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baselines {
    pub choices: Vec<BaselineKind>,
    pub chosen: Option<Baseline>,
}

/// Arguments as a value. Free text, and text that is not JSON, is one string.
pub fn value_of(kind: CallKind, arguments: &str) -> Node {
    let json = (!kind.is_free_text()).then(|| Node::parse(arguments).ok()).flatten();
    json.unwrap_or_else(|| Node::String(arguments.into()))
}

#[cfg(feature = "ssr")]
impl Baselines {
    /// `of_run` is every review of the call's run. An empty `compare` picks the most useful.
    pub fn of(
        review: &Review,
        of_run: &[Review],
        last_approved: Option<Review>,
        compare: &str,
    ) -> Self {
        use BaselineKind::*;
        use kessai_model::ReviewStatus;

        let text = |kind, arguments: &str| Baseline {
            kind,
            arguments: arguments.into(),
            guardrails: Vec::new(),
            decided_at: None,
        };
        let call = |kind, other: &Review| Baseline {
            guardrails: other.guardrails.clone(),
            decided_at: other.decision.as_ref().map(|decision| decision.at),
            ..text(kind, other.approved_arguments())
        };
        let rejected = of_run.iter().rfind(|other| {
            let is_alike = (&other.tool, other.kind) == (&review.tool, review.kind);
            is_alike && other.pause < review.pause && other.status == ReviewStatus::Rejected
        });
        let is_edited = review.approved_arguments() != review.arguments;
        let all = [
            is_edited.then(|| text(Proposed, &review.arguments)),
            review
                .before
                .as_ref()
                .map(|record| text(Record, record.as_str()))
                .filter(|of| would_change(review, of)),
            rejected.map(|other| call(Rejected, other)),
            last_approved.map(|other| call(LastApproved, &other)),
        ];
        let all: Vec<_> = all.into_iter().flatten().collect();

        // Two unrelated patches or texts have nothing in common to set side by side.
        let is_telling = |of: &&Baseline| {
            of.kind != LastApproved
                || !(review.kind == CallKind::ApplyPatch || review.kind.is_free_text())
        };
        let chosen = match compare {
            NO_BASELINE => None,
            _ => all.iter().find(|of| of.kind.names().0 == compare).or(all.iter().find(is_telling)),
        };
        Self { chosen: chosen.cloned(), choices: all.iter().map(|of| of.kind).collect() }
    }
}

/// Whether the call gives a field of the record another value. If not, the record is only context.
#[cfg(feature = "ssr")]
fn would_change(review: &Review, record: &Baseline) -> bool {
    use kessai_model::diff::Diff;

    let (record, call) =
        (value_of(review.kind, &record.arguments), value_of(review.kind, &review.arguments));
    let is_change = |(_, diff): &(String, Diff)| {
        !matches!(diff, Diff::Same(_) | Diff::Added(_) | Diff::Removed(_))
    };
    matches!(Diff::between(record, call), Diff::Object(fields) if fields.iter().any(is_change))
}
