//! A diff as a table: each field, its value in the baseline, and its value now.

use kessai_model::diff::{Diff, Span};
use kessai_model::json::Node;
use leptos::prelude::*;

use super::fields::value;
use super::{Fields, agent_text};

/// Past this many changes the two values are shown whole, side by side.
const MOST_CHANGES: usize = 1000;
const UNCHANGED_ROWS_SHOWN: usize = 8;
/// How much unchanged text stays in sight on each side of a fold.
const CONTEXT_CHARACTERS: usize = 160;

#[component]
pub fn Comparison(
    diff: Diff,
    old: String,
    new: &'static str,
    /// The baseline is a whole record, so a field that the call leaves out is not removed.
    #[prop(optional)]
    is_record: bool,
) -> AnyView {
    let mut table = Table { rows: Vec::new(), is_record };
    match diff {
        _ if changes(&diff) > MOST_CHANGES => {
            let (old, new) = diff.into_sides();
            let whole = |side: Option<Node>| {
                side.map(|node| view! { <Fields text=node.to_string() /> }).into_any()
            };
            table.changed("(all)", 0, Some(whole(old)), Some(whole(new)));
        }
        Diff::Same(Node::Object(fields)) if !fields.is_empty() => {
            table.children(
                fields.into_iter().map(|(key, node)| (key, Diff::Same(node))).collect(),
                0,
            );
        }
        Diff::Object(fields) => table.children(fields, 0),
        Diff::Array(items) => table.children(numbered(items), 0),
        whole => table.field("(all)", whole, 0),
    }
    view! {
        <table class="fields comparison">
            <thead><tr><th scope="col">"Field"</th><th scope="col">{old}</th><th scope="col">{new}</th></tr></thead>
            <tbody>{table.rows}</tbody>
        </table>
    }
    .into_any()
}

struct Table {
    rows: Vec<AnyView>,
    is_record: bool,
}

impl Table {
    fn children(&mut self, children: Vec<(String, Diff)>, depth: usize) {
        let mut children = children.into_iter().peekable();
        while children.peek().is_some() {
            let unchanged: Vec<_> =
                std::iter::from_fn(|| children.next_if(|(_, diff)| diff.is_same())).collect();
            if unchanged.len() > UNCHANGED_ROWS_SHOWN {
                self.fold(unchanged, depth);
            } else {
                unchanged.into_iter().for_each(|(name, diff)| self.field(&name, diff, depth));
            }
            children.next().into_iter().for_each(|(name, diff)| self.field(&name, diff, depth));
        }
    }

    fn field(&mut self, name: &str, diff: Diff, depth: usize) {
        let shown = |node: &Node| value(node, 1);
        let is_outside_record = self.is_record && depth == 0;
        let absent =
            |words: &'static str| view! { <div class="value absent">{words}</div> }.into_any();
        match diff {
            Diff::Same(Node::String(text)) => {
                let spans = [Span::Same(text)];
                self.row(
                    name,
                    depth,
                    ("repeated", text_side(&spans, false)),
                    ("", text_side(&spans, true)),
                );
            }
            Diff::Same(node) => {
                self.row(name, depth, ("repeated", shown(&node)), ("", shown(&node)))
            }
            Diff::Removed(old) if is_outside_record => {
                self.row(name, depth, ("", shown(&old)), ("", absent("not in the call")))
            }
            Diff::Added(new) if is_outside_record => {
                self.row(name, depth, ("", absent("not in the record")), ("", shown(&new)))
            }
            Diff::Removed(old) => self.changed(name, depth, Some(shown(&old)), None),
            Diff::Added(new) => self.changed(name, depth, None, Some(shown(&new))),
            Diff::Replaced(old, new) => {
                self.changed(name, depth, Some(shown(&old)), Some(shown(&new)))
            }
            Diff::Text(spans) => self.changed(
                name,
                depth,
                Some(text_side(&spans, false)),
                Some(text_side(&spans, true)),
            ),
            Diff::Object(fields) => self.group(name, fields, depth),
            Diff::Array(items) => self.group(name, numbered(items), depth),
        }
    }

    fn group(&mut self, name: &str, children: Vec<(String, Diff)>, depth: usize) {
        self.row(name, depth, ("", ().into_any()), ("", ().into_any()));
        self.children(children, depth + 1);
    }

    fn changed(&mut self, name: &str, depth: usize, old: Option<AnyView>, new: Option<AnyView>) {
        let side = |class, cell: Option<AnyView>| match cell {
            Some(cell) => (class, cell),
            None => ("", view! { <div class="value absent">"absent"</div> }.into_any()),
        };
        self.row(name, depth, side("removed", old), side("added", new));
    }

    fn row(
        &mut self,
        name: &str,
        depth: usize,
        old: (&'static str, AnyView),
        new: (&'static str, AnyView),
    ) {
        let row = view! {
            <tr data-depth=depth.min(4)>
                <th scope="row">{agent_text(name)}</th>
                <td class=old.0>{old.1}</td>
                <td class=new.0>{new.1}</td>
            </tr>
        };
        self.rows.push(row.into_any());
    }

    fn fold(&mut self, unchanged: Vec<(String, Diff)>, depth: usize) {
        let label = format!("{} unchanged", unchanged.len());
        let fields =
            unchanged.into_iter().filter_map(|(name, diff)| Some((name, diff.into_sides().1?)));
        let text = Node::Object(fields.collect()).to_string();
        let row = view! {
            <tr data-depth=depth.min(4)>
                <td colspan="3"><details class="fold"><summary>{label}</summary><Fields text /></details></td>
            </tr>
        };
        self.rows.push(row.into_any());
    }
}

/// Names each element by its place now, or by the place that it had if it was removed.
fn numbered(items: Vec<Diff>) -> Vec<(String, Diff)> {
    let (mut old, mut new) = (0, 0);
    let named = items.into_iter().map(|diff| {
        let is_removed = matches!(diff, Diff::Removed(_));
        let name = if is_removed { format!("was [{old}]") } else { format!("[{new}]") };
        old += usize::from(!matches!(diff, Diff::Added(_)));
        new += usize::from(!is_removed);
        (name, diff)
    });
    named.collect()
}

fn changes(diff: &Diff) -> usize {
    match diff {
        Diff::Same(_) => 0,
        Diff::Text(spans) => spans.len(),
        Diff::Object(fields) => fields.iter().map(|(_, diff)| changes(diff)).sum(),
        Diff::Array(items) => items.iter().map(changes).sum(),
        Diff::Added(node) | Diff::Removed(node) => node.walk().count(),
        Diff::Replaced(old, new) => old.walk().count() + new.walk().count(),
    }
}

fn text_side(spans: &[Span], is_new: bool) -> AnyView {
    let pieces = spans.iter().filter_map(|span| match span {
        Span::Same(text) => Some(unchanged_text(text)),
        _ if is_new => span.after().map(|text| view! { <ins>{agent_text(text)}</ins> }.into_any()),
        _ => span.before().map(|text| view! { <del>{agent_text(text)}</del> }.into_any()),
    });
    view! {
        <div class="value"><span class="quote">"\""</span>{pieces.collect_view()}<span class="quote">"\""</span></div>
    }
    .into_any()
}

fn unchanged_text(text: &str) -> AnyView {
    let head = text.char_indices().nth(CONTEXT_CHARACTERS).map(|(at, _)| at);
    let tail = text.char_indices().nth_back(CONTEXT_CHARACTERS).map(|(at, _)| at);
    match head.zip(tail).filter(|(head, tail)| head + 4 * CONTEXT_CHARACTERS < *tail) {
        None => agent_text(text),
        Some((head, tail)) => view! {
            {agent_text(&text[..head])}
            <details class="fold">
                <summary>{format!("{} unchanged characters", text[head..tail].chars().count())}</summary>
                {agent_text(&text[head..tail])}
            </details>
            {agent_text(&text[tail..])}
        }
        .into_any(),
    }
}
