//! Structural differences between JSON values, for arguments and `outputInfo` alike.
//!
//! The result depends on no clock, so the server and the browser draw the same page.

mod text;

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use similar::{Algorithm, DiffOp, capture_diff_slices};
pub use text::Span;

use crate::json::Node;

/// How many changed elements, lines or words one diff lines up. Past it, parts are replaced whole.
const BUDGET: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Diff {
    Same(Node),
    Added(Node),
    Removed(Node),
    Replaced(Node, Node),
    Text(Vec<Span>),
    /// In the order of the new value, and then what was removed.
    Object(Vec<(String, Diff)>),
    Array(Vec<Diff>),
}

impl Diff {
    pub fn between(old: Node, new: Node) -> Self {
        Differ { budget: BUDGET }.nodes(old, new)
    }

    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same(_))
    }

    /// The value before and after. A side is `None` where the value is absent.
    pub fn into_sides(self) -> (Option<Node>, Option<Node>) {
        match self {
            Self::Same(node) => (Some(node.clone()), Some(node)),
            Self::Added(new) => (None, Some(new)),
            Self::Removed(old) => (Some(old), None),
            Self::Replaced(old, new) => (Some(old), Some(new)),
            Self::Text(spans) => {
                let side = |pick: fn(&Span) -> Option<&str>| {
                    Node::String(spans.iter().filter_map(pick).collect())
                };
                (Some(side(Span::before)), Some(side(Span::after)))
            }
            Self::Object(fields) => {
                let (mut old, mut new) = (Vec::new(), Vec::new());
                for (key, diff) in fields {
                    let (before, after) = diff.into_sides();
                    old.extend(before.map(|node| (key.clone(), node)));
                    new.extend(after.map(|node| (key, node)));
                }
                (Some(Node::Object(old)), Some(Node::Object(new)))
            }
            Self::Array(items) => {
                let (old, new): (Vec<_>, Vec<_>) = items.into_iter().map(Self::into_sides).unzip();
                let array = |side: Vec<Option<Node>>| {
                    Some(Node::Array(side.into_iter().flatten().collect()))
                };
                (array(old), array(new))
            }
        }
    }
}

struct Differ {
    budget: usize,
}

impl Differ {
    fn nodes(&mut self, old: Node, new: Node) -> Diff {
        match (old, new) {
            (Node::Object(old), Node::Object(new)) => self.objects(old, new),
            (Node::Array(old), Node::Array(new)) => self.arrays(old, new),
            (old, new) if old == new => Diff::Same(new),
            (Node::String(old), Node::String(new)) => Diff::Text(self.texts(&old, &new)),
            (old, new) => Diff::Replaced(old, new),
        }
    }

    fn objects(&mut self, old: Vec<(String, Node)>, new: Vec<(String, Node)>) -> Diff {
        // Repeated keys pair up in their order.
        let mut places = HashMap::<String, VecDeque<usize>>::new();
        for (place, (key, _)) in old.iter().enumerate() {
            places.entry(key.clone()).or_default().push_back(place);
        }
        let mut old: Vec<_> = old.into_iter().map(Some).collect();
        let mut fields = Vec::new();
        for (key, after) in new {
            let place = places.get_mut(&key).and_then(VecDeque::pop_front);
            let diff = match place.and_then(|place| old[place].take()) {
                Some((_, before)) => self.nodes(before, after),
                None => Diff::Added(after),
            };
            fields.push((key, diff));
        }
        fields.extend(old.into_iter().flatten().map(|(key, before)| (key, Diff::Removed(before))));

        if !fields.iter().all(|(_, diff)| diff.is_same()) {
            return Diff::Object(fields);
        }
        Diff::Same(Node::Object(
            fields.into_iter().filter_map(|(key, diff)| Some((key, same(diff)?))).collect(),
        ))
    }

    fn arrays(&mut self, old: Vec<Node>, new: Vec<Node>) -> Diff {
        let keys =
            |items: &[Node]| items.iter().map(|item| item.clone().sorted()).collect::<Vec<_>>();
        let steps = self.align(&keys(&old), &keys(&new));
        if steps.iter().all(|step| step.is_same) {
            return Diff::Same(Node::Array(new));
        }
        let (mut old, mut new, mut items) = (old.into_iter(), new.into_iter(), Vec::new());
        for step in steps {
            let (mut old, mut new) = (old.by_ref().take(step.old), new.by_ref().take(step.new));
            items.extend(std::iter::from_fn(|| match (old.next(), new.next()) {
                (Some(_), Some(after)) if step.is_same => Some(Diff::Same(after)),
                // An element that takes another's place is most often that one, changed.
                (Some(before), Some(after)) => Some(self.nodes(before, after)),
                (before, after) => before.map(Diff::Removed).or(after.map(Diff::Added)),
            }));
        }
        Diff::Array(items)
    }

    fn align<T: Eq + Hash>(&mut self, old: &[T], new: &[T]) -> Vec<Stretch> {
        let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[head..], &new[head..]);
        let tail =
            old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);

        let mut stretches = vec![Stretch { is_same: true, old: head, new: head }];
        match self.budget.checked_sub(old.len() + new.len()) {
            Some(left) => {
                self.budget = left;
                stretches.extend(capture_diff_slices(Algorithm::Myers, old, new).iter().map(
                    |step| Stretch {
                        is_same: matches!(step, DiffOp::Equal { .. }),
                        old: step.old_range().len(),
                        new: step.new_range().len(),
                    },
                ));
            }
            None => stretches.push(Stretch { is_same: false, old: old.len(), new: new.len() }),
        }
        stretches.push(Stretch { is_same: true, old: tail, new: tail });
        stretches.retain(|stretch| stretch.old + stretch.new > 0);
        stretches
    }
}

/// So many items of the old sequence, and so many of the new.
struct Stretch {
    is_same: bool,
    old: usize,
    new: usize,
}

fn same(diff: Diff) -> Option<Node> {
    if let Diff::Same(node) = diff { Some(node) } else { None }
}

#[cfg(test)]
mod tests;
