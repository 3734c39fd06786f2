//! The ovq.toml that this command obeys.

use super::output;
use crate::{Config, Result};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const DEFAULT_FILE: &str = "ovq.toml";

static CONFIG: OnceLock<Config> = OnceLock::new();
static PATH: OnceLock<PathBuf> = OnceLock::new();

/// Reads the file of `--config`, or else ovq.toml in the working folder, if that is there.
pub(super) fn load(named: Option<&Path>) -> Result<()> {
    let path = named.unwrap_or(Path::new(DEFAULT_FILE));
    // A link that leads nowhere is an error, so that no rules are left out in silence.
    if named.is_some() || path.symlink_metadata().is_ok() {
        let config = Config::read(path)?;
        output::spare([path.to_owned()]);
        CONFIG.get_or_init(|| config);
        PATH.get_or_init(|| path.to_owned());
    }
    Ok(())
}

/// Without a file, this sets nothing.
pub(super) fn get() -> &'static Config {
    CONFIG.get_or_init(Config::default)
}

/// The file that was read, if any.
pub(super) fn path() -> Option<&'static PathBuf> {
    PATH.get()
}

/// The value of `--along`, or else that of the file.
pub(super) fn along(flag: Option<&str>) -> Option<&str> {
    flag.or(get().along())
}
