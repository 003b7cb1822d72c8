//! Arguments that a reviewer is editing, as a form and as text. Each follows the other.

use kessai_model::json::Node;
use kessai_model::{CallKind, Review, ReviewId};

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub id: ReviewId,
    pub digest: String,
    pub kind: CallKind,
    pub original: String,
    pub text: String,
    /// Empty unless the text is a JSON object that a form can give back unchanged.
    pub fields: Vec<Field>,
    schema: Node,
}

#[derive(Clone, PartialEq)]
pub struct Field {
    pub key: String,
    pub help: String,
    pub control: Control,
    /// As its control shows it.
    pub typed: String,
    /// `None` if the arguments leave it out. A field that is not typed in keeps its exact value.
    value: Option<Node>,
    pub problem: Option<&'static str>,
}

#[derive(Clone, PartialEq)]
pub enum Control {
    Text,
    Number,
    /// The JSON of each choice.
    Choice(Vec<String>),
    Json,
}

impl Draft {
    pub fn of(review: &Review) -> Self {
        let schema = review.schema.as_ref().and_then(|schema| Node::parse(schema.as_str()).ok());
        let mut draft = Self {
            id: review.id.clone(),
            digest: review.digest.clone(),
            kind: review.kind,
            original: review.arguments.clone(),
            text: String::new(),
            fields: Vec::new(),
            schema: schema.unwrap_or(Node::Null),
        };
        draft.set_text(review.arguments.clone());
        draft
    }

    pub fn set_text(&mut self, text: String) {
        self.fields.clear();
        let value =
            Node::parse(&text).ok().filter(|value| !self.kind.is_free_text() && is_lossless(value));
        if let Some(Node::Object(given)) = value {
            let declared = match get(&self.schema, "properties") {
                Some(Node::Object(declared)) => &declared[..],
                _ => &[],
            };
            let schema = |key: &str| {
                declared
                    .iter()
                    .find(|(name, _)| name == key)
                    .map_or(&Node::Null, |(_, schema)| schema)
            };
            let left_out =
                declared.iter().filter(|(key, _)| !given.iter().any(|(name, _)| name == key));
            self.fields.extend(
                given.iter().map(|(key, value)| Field::new(key, Some(value.clone()), schema(key))),
            );
            self.fields.extend(left_out.map(|(key, schema)| Field::new(key, None, schema)));
        }
        self.text = with_line_ends_of(&self.original, &text);
    }

    pub fn set_field(&mut self, place: usize, typed: String) {
        let Some(field) = self.fields.get_mut(place) else { return };
        field.read(typed);
        let given =
            self.fields.iter().filter_map(|field| Some((field.key.clone(), field.value.clone()?)));
        self.text = Node::Object(given.collect()).to_string();
    }

    /// What is wrong with what was typed in the form, before any schema is asked.
    pub fn problem(&self) -> Option<String> {
        self.fields.iter().find_map(|field| Some(format!("{} {}", field.key, field.problem?)))
    }
}

impl Field {
    fn new(key: &str, value: Option<Node>, schema: &Node) -> Self {
        let word =
            |key| if let Some(Node::String(word)) = get(schema, key) { word.as_str() } else { "" };
        let control = match (get(schema, "enum"), &value, word("type")) {
            (Some(Node::Array(choices)), ..)
                if value.iter().all(|value| choices.contains(value)) =>
            {
                Control::Choice(choices.iter().map(Node::to_string).collect())
            }
            (_, Some(Node::Bool(_)), "boolean" | "") | (_, None, "boolean") => {
                Control::Choice(vec!["true".into(), "false".into()])
            }
            (_, Some(Node::String(_)), "string" | "") | (_, None, "string") => Control::Text,
            (_, Some(Node::Number(_)), "integer" | "number" | "")
            | (_, None, "integer" | "number") => Control::Number,
            _ => Control::Json,
        };
        let typed = match (&control, &value) {
            (Control::Text, Some(Node::String(text))) => text.clone(),
            (_, value) => value.as_ref().map(Node::to_string).unwrap_or_default(),
        };
        Self {
            key: key.into(),
            help: word("description").into(),
            control,
            typed,
            value,
            problem: None,
        }
    }

    fn read(&mut self, typed: String) {
        let read = match (&self.control, Node::parse(&typed)) {
            (Control::Text, _) => {
                let earlier = if let Some(Node::String(text)) = &self.value { text } else { "" };
                Ok(Some(Node::String(with_line_ends_of(earlier, &typed))))
            }
            _ if typed.trim().is_empty() => Ok(None),
            (Control::Number, Ok(number @ Node::Number(_))) => Ok(Some(number)),
            (Control::Number, _) => Err("must be a number, such as 1250 or 12.5"),
            (_, parsed) => parsed.map(Some).map_err(|_| "must be JSON"),
        };
        self.typed = typed;
        self.problem = read.map(|value| self.value = value).err();
    }
}

/// Half of a surrogate pair is read as the replacement character.
fn is_lossless(value: &Node) -> bool {
    !value.to_string().contains(char::REPLACEMENT_CHARACTER)
}

/// A text area reports every line end as LF.
fn with_line_ends_of(earlier: &str, typed: &str) -> String {
    let has_crlf = earlier.contains("\r\n") && !earlier.replace("\r\n", "").contains('\n');
    if has_crlf && !typed.contains('\r') { typed.replace('\n', "\r\n") } else { typed.into() }
}

fn get<'a>(object: &'a Node, key: &str) -> Option<&'a Node> {
    let Node::Object(fields) = object else { return None };
    fields.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}
