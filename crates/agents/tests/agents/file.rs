use kessai_agents::file::{FileError, WorkflowFile};

/// Nothing here is contacted while the file is read.
const FILE: &str = r#"[workflows.support]
agent = "triage"

[models.local]
name = "small"
base_url = "http://127.0.0.1:9/v1"

[agents.triage]
instructions = """
Be brief.
"""
tools = ["refund"]
input_guardrails = ["secrets"]

[tools.refund]
http = { method = "POST", url = "http://127.0.0.1:9/orders/{order}" }
parameters.properties.order.type = "string"
needs_approval = 'args.order != "test"'
timeout = "5s"

[guardrails.secrets]
mask = ["keys"]
"#;

async fn build(text: String) -> Result<Vec<String>, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let file =
        WorkflowFile { path: folder.path().join("workflows.toml"), text, private: Vec::new() };
    std::fs::write(&file.path, &file.text).unwrap();
    Ok(file.build().await?.into_iter().map(|declared| declared.name).collect())
}

#[tokio::test]
async fn a_file_saved_on_windows_is_the_same_file() {
    let windows = format!("\u{FEFF}# A comment.\r\n{}\r\n", FILE.replace('\n', "\r\n"));
    assert_eq!(build(windows.clone()).await.unwrap(), ["support"]);
    let normalised =
        |text| WorkflowFile { path: "".into(), text, private: Vec::new() }.normalised();
    assert_eq!(normalised(windows), normalised(FILE.into()));
    assert_ne!(normalised(FILE.replace("brief", "kind")), normalised(FILE.into()));
}

#[tokio::test]
async fn a_mistake_is_reported_with_its_line_and_a_hint() {
    let http = r#"http = { method = "POST", url = "http://127.0.0.1:9/orders/{order}" }"#;
    for (from, to, line, expected) in [
        (r#"agent = "triage""#, r#"agent = "Triage""#, 2, "did you mean `triage`?"),
        (r#"["refund"]"#, r#"["lookup"]"#, 12, "declare it as [tools.lookup]"),
        ("needs_approval", "need_approval", 18, "did you mean `needs_approval`?"),
        ("args.order !=", "arg.order !=", 18, "the variables are"),
        (r#"'args.order != "test"'"#, "1", 18, "true, false or a condition"),
        ("{order}", "{orders}", 16, "not one of the tool's parameters"),
        (r#""string""#, r#""text""#, 17, "at /properties/order/type"),
        ("parameters.properties.", "parameters.", 17, "`parameters.properties.order`?"),
        (r#"timeout = "5s""#, "parameters.required = ['ordr']", 17, "did you mean `order`?"),
        (r#"timeout = "5s""#, "description = \"sk-pasted-here", 19, "stray quotes"),
        (r#""5s""#, "5", 19, "such as \"30s\""),
        (r#"["keys"]"#, r#"["key"]"#, 22, "did you mean `keys`?"),
        (r#"mask = ["keys"]"#, "patterns = ['(']", 22, "single quotes"),
        (r#"mask = ["keys"]"#, "checker = 'topic'", 21, "needs `criteria`"),
        (r#"mask = ["keys"]"#, "when = 'true'\non_trip = 'redact'", 21, "has no effect"),
        (r#"mask = ["keys"]"#, "when = 'true'\non_trip = 'reject'", 13, "only a tool's guardrail"),
        (r#"name = "small""#, "name = small", 5, "quoted"),
        (r#"name = "small""#, "name = 'm'\napi_key_env = 'sk-pasted-here'", 6, "is not set"),
        (
            r#"name = "small""#,
            "name = 'm'\napi_key = 'sk-pasted-here'",
            6,
            "did you mean `api_key_env`?",
        ),
        (http, "", 15, "exactly one of"),
        (http, "command = { argv = ['ls'], folder = '.' }", 16, "a folder of its own"),
        (r#"timeout = "5s""#, "before = 'refund'", 19, "needs no approval"),
        ("[workflows.support]\nagent = \"triage\"", "\n", 1, "no workflow"),
    ] {
        assert!(FILE.contains(from), "{from}");
        let error = build(FILE.replace(from, to)).await.unwrap_err();
        let report = error.to_string();
        assert!(
            error.line == line && report.contains(expected) && !report.contains("sk-pasted"),
            "{to}: {report}"
        );
    }
}
