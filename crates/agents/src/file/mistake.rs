use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use toml::Spanned;

use super::WorkflowFile;
use super::spec::Name;

pub type Result<T, E = Mistake> = std::result::Result<T, E>;

/// What is wrong with a workflow file, and where.
#[derive(Debug, thiserror::Error)]
pub struct FileError {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
    pub hint: Option<String>,
    excerpt: Option<String>,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}: {}", self.path.display(), self.line, self.message)?;
        self.excerpt.iter().try_for_each(|excerpt| write!(f, "\n  | {excerpt}"))?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n  hint: {hint}"))
    }
}

#[derive(Default)]
pub struct Mistake {
    offset: usize,
    message: String,
    hint: Option<String>,
    is_secret: bool,
}

impl Mistake {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    pub fn at<T>(place: &Spanned<T>, message: impl fmt::Display) -> Self {
        Self { offset: place.span().start, ..Self::new(message) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Its line is not quoted.
    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    pub fn located(self, file: &WorkflowFile) -> FileError {
        let source = file.source();
        let line = source.bytes().take(self.offset).filter(|byte| *byte == b'\n').count();
        let excerpt =
            source.lines().nth(line).filter(|_| !self.is_secret).map(|text| text.trim().into());
        FileError {
            path: file.path.clone(),
            line: line + 1,
            message: self.message,
            hint: self.hint,
            excerpt,
        }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        // serde says "unknown field `a`, expected one of `b`, `c`".
        let message = error.message().trim_end();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let unknown = quoted.next().filter(|_| message.starts_with("unknown"));
        Self {
            offset: error.span().unwrap_or_default().start,
            hint: match unknown {
                Some(unknown) => nearest(unknown, quoted),
                None => Some("docs/workflows.md shows each key, such as `command.argv = [\"ls\"]`; look for stray quotes and spaces too".into()),
            },
            // The line could be any, such as `api_key = "…"`.
            is_secret: true,
            ..Self::new(message)
        }
    }
}

/// Looks up something that the file refers to by name.
pub fn find<'a, T>(noun: &str, name: &Name, declared: &'a BTreeMap<Name, T>) -> Result<&'a T> {
    declared.get(name).ok_or_else(|| {
        let names = declared.keys().map(|name| name.get_ref().as_str());
        let table = format!("declare it as [{}s.{name}]", noun.replace(' ', "_").to_lowercase());
        Mistake::at(name, format!("there is no {noun} `{name}`"))
            .hint(nearest(name.get_ref(), names).unwrap_or(table))
    })
}

pub fn nearest<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let scored = names
        .map(|name| (strsim::jaro_winkler(&written.to_lowercase(), &name.to_lowercase()), name));
    let (score, name) = scored.max_by(|left, right| left.0.total_cmp(&right.0))?;
    (score > 0.8).then(|| format!("did you mean `{name}`?"))
}

/// Refuses a key that would have no effect.
pub fn refuse_unused(place: &Name, keys: &[(&str, bool)], context: &str) -> Result<()> {
    match keys.iter().find(|(_, is_unused)| *is_unused) {
        Some((key, _)) => {
            Err(Mistake::at(place, format!("`{key}` has no effect {context}")).hint("remove it"))
        }
        None => Ok(()),
    }
}
