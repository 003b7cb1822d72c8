use kessai_agents::guardrails::{Check, OnMatch, Sensitive, checker, condition, mask, patterns};
use kessai_agents::models::{Reply, Scripted};
use kessai_agents::{Condition, Guardrail, RunState};
use serde_json::json;

use crate::support::*;

/// The final output after a guardrail, and its `outputInfo`.
async fn screened(guardrail: &Guardrail, text: &str) -> (String, String) {
    let result = workflow([agent("A", [Reply::say(text)]).output_guardrail(guardrail.clone())])
        .run("go")
        .await
        .unwrap();
    (result.output_as().unwrap().unwrap(), result.state.guardrails()[0].output_info.as_str().into())
}

#[tokio::test]
async fn secrets_and_personal_data_are_masked_however_they_are_written() {
    let guardrail = mask("mask", &Sensitive::ALL, OnMatch::Redact);
    let key = format!("use sk-{} now", "a1".repeat(12));
    for (text, expected) in [
        (&*key, "use [key] now"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nabc\n", "a [key]"),
        (
            r#"The tool failed: {"out":"a\n090-0000-0123\\n03-0000-0123"}"#,
            r#"The tool failed: {"out":"a\n[phone number]\\n[phone number]"}"#,
        ),
        ("4111.1111.1111.1111 4111 - 1111 - 1111 - 1111", "[card number] [card number]"),
        ("müller@example.de, josé@example.com", "[e-mail address], [e-mail address]"),
        (
            "090-00000123, 090.0000.0123, (202)5550123",
            "[phone number], [phone number], [phone number]",
        ),
        ("Authorization: Basic dTpw and postgres://u:hunter2@db", "[key] and [key]db"),
        ("4242 4242 4242 4242 12/29", "[card number] 12/29"),
        ("order 7 3782-822463-10005.", "order 7 [card number]."),
        ("カードは４２４２　４２４２　４２４２　４２４２です", "カードは[card number]です"),
        ("4242\u{200B}424242424242", "[card number]"),
        ("to o'hara+x@mail.example.com.", "to [e-mail address]."),
        ("宛先ｓａｔｏ＠ｅｘａｍｐｌｅ．ｊｐまで", "宛先[e-mail address]まで"),
        ("電話は０９０ー００００ー０１２３へ", "電話は[phone number]へ"),
        ("09000000123 or 03-0000-0123", "[phone number] or [phone number]"),
        ("+1 (202) 555-0123, (202) 555-0123", "[phone number], [phone number]"),
        (
            r#"{"card":4242424242424242,"note":"a\n\u0061@example.com"}"#,
            r#"{"card":"[card number]","note":"a\n[e-mail address]"}"#,
        ),
    ] {
        assert_eq!(screened(&guardrail, text).await.0, expected);
    }
    assert_eq!(
        screened(&guardrail, "a@example.com ｂ＠example.com").await.1,
        r#"{"found":{"emails":2}}"#
    );
}

#[tokio::test]
async fn ordinary_numbers_and_text_are_not_masked() {
    let guardrail = mask("mask", &Sensitive::ALL, OnMatch::Redact);
    for text in [
        "ORD-20418 on 2027-01-02 at 09:30 for ¥４８，０００",
        "id 4242424242424241, time 1798900000000",
        "task-management-and-scheduling-tool",
        "2026-03-15 1200 yen on 05-12-2026",
        "100 200 3000, +1250000.00",
        "2026-01-08 2026-02-01",
        r"C:\new\u\日",
        "{ \"a\": [1, 2] }",
    ] {
        assert_eq!(screened(&guardrail, text).await.0, text);
    }
}

#[tokio::test]
async fn patterns_see_through_json_escapes_and_full_width_letters() {
    let guardrail = patterns("no_rm", &[r"(?m)^rm\s+-rf"], OnMatch::Trip).unwrap();
    for arguments in [r#"{"input":"ls\n\u0072m\t-rf /"}"#, r#"{"input":"ｒｍ －ｒｆ"}"#] {
        let tool = kessai_agents::Tool::agent("ask", "", "A").input_guardrail(guardrail.clone());
        let result = tripwire(
            workflow([agent("A", [Reply::call("ask", arguments)]).tool(tool)]).run("go").await,
        );
        assert!(result.output_info.as_str().contains("^rm"));
    }
}

#[tokio::test]
async fn a_cel_condition_trips_with_its_evidence_and_fails_closed() {
    let cel = |source| Condition::new(source).unwrap();
    let run = async |when| {
        let guardrail = condition(
            "limit",
            cel(when),
            vec![("over_by".into(), cel("args.cents - metadata.limit"))],
        );
        let workflow = workflow([
            agent("A", [pay(500)]).tool(Ledger::default().pay().input_guardrail(guardrail))
        ]);
        workflow.run(RunState::new("go").with_context(json!({ "limit": 100 }))).await
    };
    assert!(run("tool == 'pay' && args.cents > 500.5").await.is_ok());
    assert!(run("[1, 2].exists(n, n == args.cents) || text.contains('x')").await.is_ok());
    assert_eq!(
        tripwire(run("args.cents > metadata.limit").await).output_info.as_str(),
        r#"{"over_by":400}"#
    );
    for broken in ["args.amount > 1", "args.cents", "args.cents > 'a'"] {
        assert!(tripwire(run(broken).await).output_info.as_str().contains("error"), "{broken}");
    }
    for mistake in ["args.cents >", "arg.cents > 1", "tool == 'pay' && arg.cents > 1"] {
        assert!(Condition::new(mistake).is_err(), "{mistake}");
    }
}

#[tokio::test]
async fn a_checker_agent_judges_support_by_the_tool_results() {
    let judge = Scripted::new(|request| {
        let evidence: serde_json::Value = request.input().parse().unwrap();
        assert!(request.output_schema.is_some() && request.tools.is_empty());
        match evidence["text"].as_str().unwrap() {
            "confusing" => Reply::say("I am not sure."),
            text => Reply::say(json!({ "reasoning": "Compared.", "tripped": evidence["tool_results"][0]["result"] != text }).to_string()),
        }
    });
    let run = async |claim| {
        let claimant = agent("A", [pay(5), Reply::say(claim)]).tool(Ledger::default().pay());
        workflow([claimant.output_guardrail(checker("support", judge.clone(), Check::Support, ""))])
            .run("go")
            .await
    };
    assert!(run("paid 5").await.is_ok());
    assert_eq!(
        tripwire(run("paid 500").await).output_info.as_str(),
        r#"{"reasoning":"Compared.","tripped":true}"#
    );
    assert!(tripwire(run("confusing").await).output_info.as_str().contains("error"));
}
