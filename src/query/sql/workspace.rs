//! A private folder and a process group for DuckDB. Neither outlives ovq, however ovq ends.

use crate::base::cleanup::{Guard, Leftover};
use crate::base::error::{Doing, Error, Result};
use crate::base::watcher::Watcher;
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// No program can act on SIGKILL, and a library must not take over its caller's signals. So a shell
/// leads the process group, and waits on a pipe that the system closes when ovq ends. It then ends
/// the group, and removes the folder that is its argument.
const WATCHDOG: &str =
    r#"trap '' HUP TERM; read -r _; kill -s TERM 0; command -p rm -rf -- "$1"; kill -s KILL 0"#;

/// How often a wait checks whether the caller has called the work off.
const POLL: Duration = Duration::from_millis(20);

const OWNER_ONLY: u32 = 0o700;

pub(super) struct Workspace {
    folder: PathBuf,
    watchdog: Child,
    _folder_guard: Guard,
}

/// The error for a temporary file that cannot be written.
pub(super) fn temporary_file_error(cause: std::io::Error) -> Error {
    let folder = std::env::temp_dir();
    let message = format!("cannot write a temporary file in {}", folder.display());
    Error::io(message, cause).with_hint(TMPDIR_HINT)
}

pub(super) const TMPDIR_HINT: &str = "set TMPDIR to a folder that has free space";

impl Workspace {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("ovq-sql-")
            .permissions(Permissions::from_mode(OWNER_ONLY))
            .tempdir()
            .map_err(temporary_file_error)?
            .keep();
        let folder_guard = Leftover::Folder(folder.clone()).guard();
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "ovq-sql"])
            .arg(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()
            .doing("start /bin/sh, which watches over DuckDB")?;
        Ok(Self {
            folder,
            watchdog,
            _folder_guard: folder_guard,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts `command` in the process group. It gets no input, and its output goes to pipes, which
    /// work even if the disk is full.
    pub fn spawn(&self, command: &mut Command) -> std::io::Result<Child> {
        command
            .process_group(self.group().as_raw_pid())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    }

    /// Waits until `child` has ended, or until the work is called off.
    pub fn wait_for(&self, child: Child, watcher: &Watcher) -> Result<Output> {
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || sender.send(child.wait_with_output()))
            .doing("start a thread")?;
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(output) => return output.doing("wait for DuckDB"),
                Err(RecvTimeoutError::Timeout) => watcher.check()?,
                Err(cause) => return Err(cause).doing("wait for DuckDB"),
            }
        }
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }
}

impl Drop for Workspace {
    /// Ends the whole group, since `duckdb` may be a script that starts the real program.
    fn drop(&mut self) {
        let _ = kill_process_group(self.group(), Signal::KILL);
        let _ = self.watchdog.wait();
    }
}
