use kessai_model::json::Node;
use kessai_model::{Call, CallKind};

const SUMMARY_CHARACTERS: usize = 160;

/// What lists show of a call, and what searches look through.
pub struct Synopsis {
    pub summary: String,
    pub search: String,
}

impl Synopsis {
    pub fn of(call: &Call) -> Self {
        let root = Node::parse(&call.arguments).ok().filter(|_| !call.kind.is_free_text());
        let root = root.unwrap_or_else(|| Node::String(call.arguments.clone()));

        let mut search = format!("{}\n{}", call.tool, call.agent.as_deref().unwrap_or_default());
        for node in root.walk() {
            let keys = if let Node::Object(fields) = node { &fields[..] } else { &[] };
            for text in keys.iter().map(|(key, _)| key.as_str()).chain(scalar_text(node)) {
                search.extend(["\n", text]);
            }
        }
        Self { summary: one_line(headline(call.kind, &root)), search: searchable(&search) }
    }
}

/// Both sides of a search go through this. PostgreSQL's text cannot hold NUL.
pub fn searchable(text: &str) -> String {
    // A final sigma is lower-cased by its place in the word, which a fragment does not show.
    text.to_lowercase().replace('\0', " ").replace('ς', "σ")
}

/// The part of the arguments that says most about a call of this kind.
fn headline(kind: CallKind, root: &Node) -> &Node {
    let wanted = match kind {
        CallKind::Shell => "commands",
        CallKind::ApplyPatch => "path",
        _ => return root,
    };
    let Node::Object(fields) = root else { return root };
    fields.iter().find(|(key, _)| key == wanted).map_or(root, |(_, value)| value)
}

fn scalar_text(node: &Node) -> Option<&str> {
    match node {
        Node::String(text) | Node::Number(text) => Some(text),
        Node::Bool(value) => Some(if *value { "true" } else { "false" }),
        _ => None,
    }
}

fn one_line(root: &Node) -> String {
    let values = root.walk().filter_map(scalar_text).flat_map(|value| [" · ", value]).skip(1);
    let mut characters = values.flat_map(str::chars).map(|character| match character {
        '\n' | '\r' | '\t' => ' ',
        '\0' => '␀',
        other => other,
    });
    let mut line: String = characters.by_ref().take(SUMMARY_CHARACTERS).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}
