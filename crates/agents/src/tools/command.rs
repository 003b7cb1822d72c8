use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::{Limits, placeholder, words};
use crate::{BoxError, DefinitionError, Tool};

/// What a sandboxed command sees of the machine, read-only: enough to start programs.
const SYSTEM: [&str; 7] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"];
const SCRATCH_BYTES: &str = "268435456";

/// A program as a tool. It runs under bubblewrap, with no shell, no network and no environment.
#[derive(Clone, Debug, Default)]
pub struct CommandTool {
    /// A word written as `{name}` takes that argument: one word, or one for each item of a list.
    pub argv: Vec<String>,
    /// The one folder that it can write to and keep. Without it, each call gets an empty one.
    pub folder: Option<PathBuf>,
    /// Paths that it must not see, even if they are among the system's files.
    pub private: Vec<PathBuf>,
    pub limits: Limits,
}

struct Program {
    tool: CommandTool,
    /// For each word, the parameter that fills it.
    slots: Vec<Option<String>>,
}

impl CommandTool {
    /// Fails if the sandbox does not work on this machine.
    pub async fn into_tool(
        self,
        name: &str,
        description: &str,
        schema: Value,
    ) -> Result<Tool, DefinitionError> {
        let slots = self.argv.iter().map(|word| Ok(placeholder(word, &schema)?.map(str::to_owned)));
        let slots: Vec<_> = slots.collect::<Result<_, DefinitionError>>()?;
        if slots.first() != Some(&None) {
            return Err(DefinitionError("a command must begin with a fixed program".into()));
        }
        // Without it the next word would take its place, as the value of an option.
        let is_required = |name: &str| {
            schema["required"].as_array().is_some_and(|names| names.contains(&name.into()))
        };
        if let Some(name) = slots.iter().flatten().find(|name| !is_required(name)) {
            return Err(DefinitionError(format!(
                "`{name}` is in the command, so it must be in `required`"
            )));
        }
        let probe = Self { limits: Limits::default(), ..self.clone() };
        if let Err(cause) = probe.run(vec!["true".into()]).await {
            return Err(DefinitionError(format!(
                "commands run in a sandbox, which does not work here ({cause}). Install bubblewrap, \
                 and allow user namespaces"
            )));
        }
        let look_up = ["sh", "-c", "command -v \"$0\"", &self.argv[0]];
        if probe.run(look_up.map(Into::into).into()).await.is_err() {
            let program = &self.argv[0];
            return Err(DefinitionError(format!(
                "there is no `{program}` under /usr or in the command's folder"
            )));
        }
        let program = Arc::new(Program { tool: self, slots });
        let call = move |arguments: Value, _| {
            let program = program.clone();
            async move { program.tool.run(program.argv(&arguments)?).await }
        };
        Ok(Tool::with_schema(name, description, schema, call).needs_approval(true))
    }

    async fn run(&self, argv: Vec<String>) -> Result<Value, BoxError> {
        let mut child = self
            .sandbox()
            .args(argv)
            .spawn()
            .map_err(|error| format!("cannot start bwrap: {error}"))?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let finished = tokio::time::timeout(self.limits.timeout, async {
            tokio::try_join!(self.collect(stdout, &mut out), self.collect(stderr, &mut err))?;
            child.wait().await.map_err(|error| error.to_string())
        });
        let status = finished
            .await
            .unwrap_or(Err(format!("it was stopped after {:?}", self.limits.timeout)));
        // Killing the sandbox's first process ends all that are in it.
        child.kill().await?;

        let mut result =
            json!({ "stdout": self.limits.text(&out), "stderr": self.limits.text(&err) });
        match status {
            Ok(status) if status.success() => return Ok(result),
            Ok(status) => result["exit_code"] = status.code().into(),
            Err(cause) => result["stopped"] = cause.into(),
        }
        Err(result.to_string().into())
    }

    async fn collect(
        &self,
        pipe: Option<impl AsyncRead + Unpin>,
        into: &mut Vec<u8>,
    ) -> Result<(), String> {
        let most = self.limits.max_output_bytes;
        let mut pipe = pipe.expect("both pipes are asked for").take(most as u64 + 1);
        pipe.read_to_end(into).await.map_err(|error| error.to_string())?;
        if into.len() > most { Err(format!("it wrote more than {most} bytes")) } else { Ok(()) }
    }

    fn sandbox(&self) -> Command {
        let mut command = Command::new("bwrap");
        // Cleared for bubblewrap too, since the command could read its environment in /proc.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.args(["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]);
        command.args(["--die-with-parent", "--new-session", "--clearenv"]);
        for path in SYSTEM {
            command.args(["--ro-bind-try", path, path]);
        }
        for path in self.private.iter().filter_map(|path| path.canonicalize().ok()) {
            if SYSTEM.iter().any(|system| path.starts_with(system)) {
                command
                    .args(if path.is_dir() {
                        &["--tmpfs"][..]
                    } else {
                        &["--ro-bind", "/dev/null"]
                    })
                    .arg(path);
            }
        }
        // Read-only, or a server that runs as root would lend the command the kernel's settings.
        command.args([
            "--proc",
            "/proc",
            "--remount-ro",
            "/proc",
            "--dev",
            "/dev",
            "--remount-ro",
            "/dev",
        ]);
        command.args(["--size", SCRATCH_BYTES, "--tmpfs", "/tmp"]);
        match &self.folder {
            Some(folder) => command.arg("--bind").arg(folder).arg("/work"),
            None => command.args(["--size", SCRATCH_BYTES, "--tmpfs", "/work"]),
        };
        command.args(["--remount-ro", "/", "--chdir", "/work", "--"]);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }
}

impl Program {
    fn argv(&self, arguments: &Value) -> Result<Vec<String>, BoxError> {
        let (mut argv, mut options_have_ended) = (Vec::new(), false);
        for (fixed, slot) in self.tool.argv.iter().zip(&self.slots) {
            let Some(name) = slot else {
                options_have_ended |= fixed == "--";
                argv.push(fixed.clone());
                continue;
            };
            let words = words(&arguments[name]);
            let follows_option =
                !options_have_ended && argv.last().is_some_and(|word| word.starts_with('-'));
            if words.len() != 1 && (follows_option || !arguments[name].is_array()) {
                return Err(format!("`{name}` must be exactly one value").into());
            }
            for word in words {
                if word.starts_with('-') && !options_have_ended {
                    return Err(format!(
                        "`{name}` starts with `-`, so it would be read as an option"
                    )
                    .into());
                }
                argv.push(word);
            }
        }
        Ok(argv)
    }
}
