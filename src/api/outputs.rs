//! The one guard of every output: it replaces nothing that was read, and lies in no lake.

use super::is_lake;
use crate::base::error::{Error, Result};
use crate::base::waiting;
use crate::input::files::{Exclusions, Tree, is_of_report, is_remote, is_report_or_archive};
use crate::lake::MARKER;
use crate::store;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Whether both lead to one plain file, by whatever links.
fn is_same_file(a: &Path, b: &Path) -> bool {
    if is_remote(a) {
        return a == b;
    }
    let (Ok(a), Ok(b)) = (fs::metadata(a), fs::metadata(b)) else {
        return false;
    };
    a.is_file() && a.dev() == b.dev() && a.ino() == b.ino()
}

fn is_in_lake(output: &Path) -> bool {
    if is_remote(output) {
        // The last two are the scheme and nothing.
        let prefixes = output
            .ancestors()
            .skip(1)
            .filter(|prefix| prefix.iter().count() >= 2);
        let has_marker = |prefix: &&Path| {
            let marker = store::open(prefix).and_then(|store| store.read(MARKER));
            matches!(marker, Ok(Some(_)))
        };
        return waiting::at_once(&Vec::from_iter(prefixes), has_marker).contains(&true);
    }
    let absolute = std::path::absolute(output).unwrap_or_default();
    let real = absolute
        .ancestors()
        .find_map(|path| fs::canonicalize(path).ok())
        .unwrap_or_default();
    real.ancestors().any(is_lake)
}

/// Fails if writing `output` could only be a mistake. Reports are often the only copy.
pub(crate) fn check_output(output: &Path, read: &[PathBuf]) -> Result<()> {
    let tree = Tree::new([output], &Exclusions::default());
    let fault = match output {
        _ if is_report_or_archive(&tree, output) || is_of_report(&tree, output) => {
            "would replace a report"
        }
        _ if read.iter().any(|input| is_same_file(output, input)) => {
            "would replace a file that this command reads"
        }
        _ if is_in_lake(output) => "would lie in a lake, whose files are ovq's alone",
        // A store that has failed could not say whether a report is there.
        _ => return tree.check(),
    };
    Err(Error::usage(format!("the output {fault}"))
        .in_file(output.display())
        .with_hint("give -o another name"))
}
