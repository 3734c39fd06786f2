use super::output::print;
use super::{Cli, Status};
use crate::Result;
use clap::CommandFactory;
use clap_complete::Shell;

/// Print the script that lets a shell complete ovq's commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ovq completions bash > ~/.local/share/bash-completion/completions/ovq
  ovq completions zsh > ~/.zfunc/_ovq
  ovq completions fish > ~/.config/fish/completions/ovq.fish")]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ovq", &mut script);
        print(&script)
    }
}
