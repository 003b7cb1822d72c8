use std::process::Stdio;

use tempfile::TempDir;

use crate::installation::{Installation, PASSWORD, kessai, output, run};

#[test]
fn commands_work_without_a_server_and_at_the_same_time() {
    let data = TempDir::new().unwrap();
    let commands: Vec<_> = (0..6)
        .map(|_| kessai(&data, "token create --agent app").stderr(Stdio::piped()).spawn().unwrap())
        .collect();
    for command in commands {
        let output = command.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(output.stdout.trim_ascii_end().len(), "kessai_".len() + 48);
    }
    assert_eq!(output(&data, "token list").lines().count(), 6);
}

#[tokio::test]
async fn a_running_server_sees_what_commands_change() {
    let kessai = Installation::start("");
    // As a Windows shell pipes it.
    assert!(
        run(
            &kessai.data,
            "user add a@example.com --role lead --password-stdin",
            &format!("{PASSWORD}\r\n")
        )
        .status
        .success()
    );
    assert_eq!(kessai.kessai("user list"), "a@example.com\tlead");
    assert_eq!(kessai.page(&kessai.sign_in("a@example.com").await, "/").await.status(), 200);

    let listed = kessai.kessai("token list");
    kessai.kessai(&format!("token revoke {}", listed.split('\t').next().unwrap()));
    assert_eq!(kessai.api(&kessai.agent, "/runs", None).await.0, 401);
}

#[test]
fn mistakes_are_explained_without_quoting_secrets() {
    let data = TempDir::new().unwrap();
    for (arguments, input, expected) in [
        (
            "user add a@example.com --role lead --password-stdin",
            "hunter2\n",
            "password: must be 12",
        ),
        ("user add a@example.com --role lead --password-stdin", "", "standard input is empty"),
        ("user add a@example.com --role agent --password-stdin", "", "possible values"),
        ("token create --user a@example.com", "", "is not a member"),
        ("token list --database-url postgres://u:hunter2@[", "", "URL is malformed"),
        ("serve --deadline soon", "", "such as 90s"),
        ("audit verify", "", "no audit entries"),
    ] {
        let output = run(&data, arguments, input);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && error.contains(expected) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn an_export_verifies_until_it_is_changed() {
    let data = TempDir::new().unwrap();
    output(&data, "user add a@example.com --role lead --password-stdin");
    let (export, file) = (output(&data, "audit export"), data.path().join("audit.jsonl"));
    let verify = |contents: String| {
        std::fs::write(&file, contents).unwrap();
        run(&data, &format!("audit verify {}", file.display()), "")
    };
    assert!(verify(format!("\u{FEFF}{}\r\n\r\n", export.replace('\n', "\r\n"))).status.success());
    let forged = verify(export.replace("lead", "admin"));
    assert!(
        !forged.status.success() && String::from_utf8(forged.stderr).unwrap().contains("entry 2")
    );
}
