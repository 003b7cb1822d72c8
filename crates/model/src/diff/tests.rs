use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn diff(old: &str, new: &str) -> Diff {
    Diff::between(Node::parse(old).unwrap(), Node::parse(new).unwrap())
}

/// Each changed stretch of a string, as `removed→added`.
fn changes(old: &str, new: &str) -> Vec<String> {
    let Diff::Text(spans) = Diff::between(Node::String(old.into()), Node::String(new.into()))
    else {
        panic!("no change")
    };
    let changed = spans.into_iter().filter_map(|span| match span {
        Span::Changed { removed, added } => Some(format!("{removed}→{added}")),
        Span::Same(_) => None,
    });
    changed.collect()
}

#[test]
fn key_order_is_no_change_at_any_depth() {
    assert!(
        diff(
            r#"{"a":[{"x":1,"y":2}],"b":{"c":1,"d":2}}"#,
            r#"{"b":{"d":2,"c":1},"a":[{"y":2,"x":1}]}"#
        )
        .is_same()
    );
}

#[test]
fn an_element_inserted_in_an_array_is_one_change() {
    let Diff::Array(items) = diff("[1,2,3,4]", "[1,9,2,3,4]") else { panic!("no change") };
    assert_eq!(
        items.into_iter().filter(|item| !item.is_same()).collect::<Vec<_>>(),
        [Diff::Added(Node::Number("9".into()))]
    );
}

#[test]
fn a_number_a_string_null_and_absence_all_differ_and_so_do_digits() {
    let values =
        [r#"{"a":1}"#, r#"{"a":1.0}"#, r#"{"a":"1"}"#, r#"{"a":null}"#, "{}", r#"{"a":1,"a":1}"#];
    for (left, old) in values.iter().enumerate() {
        for (right, new) in values.iter().enumerate() {
            assert_eq!(diff(old, new).is_same(), left == right, "{old} {new}");
        }
    }
    assert!(!diff("12345678901234567891", "12345678901234567892").is_same());
}

#[test]
fn strings_change_by_word_and_japanese_by_character() {
    assert_eq!(
        changes("a cracked tank today", "a crushed lid today"),
        ["cracked tank→crushed lid"]
    );
    assert_eq!(changes("五営業日以内に返金", "三営業日以内に返金します"), ["五→三", "→します"]);
    assert_eq!(
        changes("ok 🙇\u{200D}♀\u{FE0F}", "ok 🙇\u{200D}♂\u{FE0F}"),
        ["🙇\u{200D}♀\u{FE0F}→🙇\u{200D}♂\u{FE0F}"]
    );
}

#[test]
fn long_text_changes_by_line() {
    let old: String = (0..50_000).map(|line| format!("line {line}\n")).collect();
    let new =
        old.replace("line 7\n", "line 7\nline 7 again\n").replace("line 49000\n", "line fifty\n");
    assert_eq!(changes(&old, &new), ["→line 7 again\n", "49000→fifty"]);
}

#[test]
fn a_pathological_pair_gets_a_coarse_diff_that_is_still_whole() {
    let noise = |seed: u64| -> String {
        (0..200_000u64).map(|n| ["a ", "b "][(n * n * seed / 7 % 2) as usize]).collect()
    };
    let (old, new) = (Node::String(noise(3)), Node::String(noise(5)));
    assert_eq!(Diff::between(old.clone(), new.clone()).into_sides(), (Some(old), Some(new)));
}

fn node() -> impl Strategy<Value = Node> {
    let leaf = prop_oneof![
        Just(Node::Null),
        "[12]".prop_map(Node::Number),
        "([ab日本 \n]|\u{200D}){0,12}".prop_map(Node::String),
        "(a b\n|b\n|日){300,400}".prop_map(Node::String),
    ];
    leaf.prop_recursive(3, 30, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Node::Array),
            prop::collection::vec(("[abc]", inner), 0..4).prop_map(Node::Object),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 500, ..Default::default() })]

    #[test]
    fn a_diff_leads_from_its_baseline_to_the_new_value(old in node(), new in node()) {
        let diff = Diff::between(old.clone(), new.clone());
        prop_assert_eq!(diff.is_same(), old.clone().sorted() == new.clone().sorted());
        let (before, after) = diff.into_sides();
        prop_assert_eq!((before.map(Node::sorted), after), (Some(old.sorted()), Some(new)));
    }
}
