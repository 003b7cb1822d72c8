//! Finds the characters that would let text look like something it is not.

use icu_properties::props::{
    DefaultIgnorableCodePoint, Emoji, ExtendedPictographic, GeneralCategory, Ideographic,
};
use icu_properties::{CodePointMapData, CodePointSetData};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Visible(&'a str),
    /// A run of characters that show as nothing, pass for a space, or move other text.
    Hidden(&'a str),
}

/// Splits text into what can be shown as it is and what must be spelled out.
pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let piece = |hidden, text| if hidden { Piece::Hidden(text) } else { Piece::Visible(text) };
    let (mut start, mut in_hidden) = (0, false);
    for (at, character) in text.char_indices() {
        let hidden = is_hidden(character) && !shapes_its_neighbours(text, at, character);
        if hidden != in_hidden {
            if at > start {
                pieces.push(piece(in_hidden, &text[start..at]));
            }
            (start, in_hidden) = (at, hidden);
        }
    }
    if start < text.len() {
        pieces.push(piece(in_hidden, &text[start..]));
    }
    pieces
}

pub fn has_hidden(text: &str) -> bool {
    pieces(text).iter().any(|piece| matches!(piece, Piece::Hidden(_)))
}

fn is_hidden(character: char) -> bool {
    use GeneralCategory::*;
    const IDEOGRAPHIC_SPACE: char = '\u{3000}';
    const BLANK_BRAILLE: char = '\u{2800}';
    const OBJECT_REPLACEMENT: char = '\u{FFFC}';

    match character {
        ' '..='~' | '\n' | '\t' | IDEOGRAPHIC_SPACE => false,
        BLANK_BRAILLE | OBJECT_REPLACEMENT | char::REPLACEMENT_CHARACTER => true,
        _ => {
            CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
                || matches!(
                    CodePointMapData::<GeneralCategory>::new().get(character),
                    Control
                        | Format
                        | PrivateUse
                        | Unassigned
                        | SpaceSeparator
                        | LineSeparator
                        | ParagraphSeparator
                )
        }
    }
}

/// Joiners and selectors are an ordinary part of emoji and of Japanese names.
fn shapes_its_neighbours(text: &str, at: usize, character: char) -> bool {
    const EMOJI_STYLE: char = '\u{FE0F}';
    const KEYCAP: char = '\u{20E3}';
    let pictograph = |c| CodePointSetData::new::<ExtendedPictographic>().contains(c);
    let emoji = |c: char| !c.is_ascii() && CodePointSetData::new::<Emoji>().contains(c);

    let mut earlier = text[..at].chars().rev();
    let Some(previous) = earlier.next() else { return false };
    let next = text[at + character.len_utf8()..].chars().next();
    match character {
        '\u{200D}' => {
            let base = if previous == EMOJI_STYLE { earlier.next() } else { Some(previous) };
            base.is_some_and(emoji) && next.is_some_and(pictograph)
        }
        '\u{FE0E}' | EMOJI_STYLE => emoji(previous) || next == Some(KEYCAP),
        // Registered glyph variants use the first few selectors; the rest could carry a message.
        '\u{FE00}'..='\u{FE02}' | '\u{E0100}'..='\u{E011F}' => {
            CodePointSetData::new::<Ideographic>().contains(previous)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emoji_and_japanese_raise_no_alarm() {
        let text = "佐藤\u{3000}様\n🙇\u{200D}♀\u{FE0F} 👩🏽\u{200D}💻 ❤\u{FE0F}\u{200D}🔥 1\u{FE0F}\u{20E3} 葛\u{E0100}飾 𠮷田\té";
        assert_eq!(pieces(text), [Piece::Visible(text)]);
    }

    #[test]
    fn invisible_and_reordering_characters_are_set_apart() {
        assert_eq!(
            pieces("\u{202E}pay\u{200B}\0pal\u{200D}1\u{FE0F}"),
            [
                Piece::Hidden("\u{202E}"),
                Piece::Visible("pay"),
                Piece::Hidden("\u{200B}\0"),
                Piece::Visible("pal"),
                Piece::Hidden("\u{200D}"),
                Piece::Visible("1"),
                Piece::Hidden("\u{FE0F}"),
            ]
        );
    }

    #[test]
    fn lookalike_spaces_and_smuggled_tags_are_hidden() {
        for text in
            ["a\u{A0}b", "a\rb", "a\u{3164}", "🙂\u{E0041}", "🙂\u{FE0F}\u{FE0F}", "\u{2028}"]
        {
            assert!(has_hidden(text), "{text:?}");
        }
    }
}
