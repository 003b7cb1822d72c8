#![cfg(target_os = "linux")]

use std::time::Duration;

use kessai_agents::models::Reply;
use kessai_agents::tools::{CommandTool, Limits};
use kessai_agents::{DefinitionError, Tool};
use serde_json::{Value, json};

use crate::support::*;

fn command(argv: &[&str]) -> CommandTool {
    CommandTool { argv: argv.iter().map(ToString::to_string).collect(), ..CommandTool::default() }
}

async fn try_tool(command: CommandTool) -> Result<Tool, DefinitionError> {
    let required: &[&str] =
        if command.argv.iter().any(|word| word == "{word}") { &["word"] } else { &[] };
    command
        .into_tool(
            "tool",
            "",
            json!({ "properties": { "word": {}, "other": {} }, "required": required }),
        )
        .await
}

async fn tool(command: CommandTool) -> Tool {
    try_tool(command).await.unwrap()
}

async fn stdout(tool: &Tool, word: Value) -> String {
    let result = call(tool, json!({ "word": word })).await;
    result.parse::<Value>().unwrap_or_else(|_| panic!("{result}"))["stdout"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn a_command_needs_approval_and_gets_each_value_as_one_word() {
    let print = tool(command(&["printf", "[%s]", "{word}"])).await;
    assert_eq!(stdout(&print, json!(["a b; $(id) `id`", 7])).await, "[a b; $(id) `id`][7]");
    assert!(call(&print, json!({ "word": "--help" })).await.contains("read as an option"));
    assert_eq!(stdout(&tool(command(&["printf", "--", "{word}"])).await, json!("-x")).await, "-x");
    assert_eq!(
        workflow([agent("A", [Reply::call("tool", json!({ "word": 1 }))]).tool(print)])
            .run("go")
            .await
            .unwrap()
            .interruptions
            .len(),
        1
    );

    for word in [json!(null), json!([]), json!(["a", "b"])] {
        let with_option = tool(command(&["echo", "--user", "{word}", "--dry-run"])).await;
        assert!(call(&with_option, json!({ "word": word })).await.contains("exactly one value"));
    }
    for argv in [
        &["{word}"][..],
        &["sh", "-c", "echo {word}"],
        &["echo", "{other}"],
        &["no-such-program"],
        &[],
    ] {
        assert!(try_tool(command(argv)).await.is_err(), "{argv:?}");
    }
}

#[tokio::test]
async fn private_paths_among_the_systems_files_are_hidden() {
    let list = CommandTool { private: vec!["/usr/share".into()], ..command(&["ls", "{word}"]) };
    assert_eq!(stdout(&tool(list).await, json!("/usr/share")).await, "");
}

#[tokio::test]
async fn a_command_has_its_own_folder_no_network_and_an_empty_environment() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let shell = tool(CommandTool {
        folder: Some(folder.path().into()),
        ..command(&["sh", "-c", "{word}"])
    })
    .await;

    stdout(&shell, json!("echo kept > note")).await;
    assert_eq!(std::fs::read_to_string(folder.path().join("note")).unwrap(), "kept\n");
    let reach = format!(
        "test -e {} || test -w /usr || test -w / || echo confined",
        outside.path().display()
    );
    assert_eq!(stdout(&shell, json!(reach)).await, "confined\n");
    assert_eq!(stdout(&shell, json!("env")).await, "PWD=/work\n");
    assert_ne!(
        stdout(&shell, json!("readlink /proc/self/ns/net")).await.trim(),
        std::fs::read_link("/proc/self/ns/net").unwrap().as_os_str()
    );
}

#[tokio::test]
async fn a_command_is_stopped_at_its_limits_on_time_and_output() {
    let slow = CommandTool {
        limits: Limits { timeout: Duration::from_secs(2), ..Limits::default() },
        ..command(&["sleep", "600"])
    };
    assert!(call(&tool(slow).await, json!({})).await.contains("stopped after 2s"));

    let loud = CommandTool {
        limits: Limits { max_output_bytes: 10, ..Limits::default() },
        ..command(&["yes"])
    };
    let told = call(&tool(loud).await, json!({})).await;
    assert!(told.contains("wrote more than 10 bytes") && told.len() < 200, "{told}");
    assert!(call(&tool(command(&["false"])).await, json!({})).await.contains(r#""exit_code":1"#));
}
