//! The one guard of every output: it replaces nothing that was read, and lies in no lake.

use super::is_lake;
use crate::base::error::{Error, Result};
use crate::input::files::{is_of_report, is_remote, is_report_or_archive};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Whether both lead to one plain file, by whatever links.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| {
        fs::metadata(path)
            .ok()
            .filter(fs::Metadata::is_file)
            .map(|file| (file.dev(), file.ino()))
    };
    is_remote(a) && a == b || identity(a).is_some_and(|own| Some(own) == identity(b))
}

fn is_in_lake(output: &Path) -> bool {
    if is_remote(output) {
        // The last two are the scheme and nothing.
        let prefixes = output
            .ancestors()
            .skip(1)
            .filter(|prefix| prefix.iter().count() >= 2);
        return prefixes
            .filter_map(|prefix| crate::store::open(prefix).ok())
            .any(|store| {
                store
                    .read(crate::lake::MARKER)
                    .is_ok_and(|marker| marker.is_some())
            });
    }
    let absolute = std::path::absolute(output).unwrap_or_default();
    let real = absolute
        .ancestors()
        .find_map(|path| fs::canonicalize(path).ok())
        .unwrap_or_default();
    real.ancestors().any(is_lake)
}

/// Fails if writing `output` could only be a slip. Reports are often the only copy.
pub(crate) fn check_output(output: &Path, read: &[PathBuf]) -> Result<()> {
    let fault = match output {
        _ if is_report_or_archive(output) || is_of_report(output) => "would replace a report",
        _ if read.iter().any(|input| is_same_file(output, input)) => {
            "would replace a file that this command reads"
        }
        _ if is_in_lake(output) => "would lie in a lake, whose files are ovq's alone",
        _ => return Ok(()),
    };
    Err(Error::usage(format!("the output {fault}"))
        .in_file(output.display())
        .with_hint("give -o another name"))
}
