//! Imports go one way.

use crate::support::*;

/// A layer may use those on earlier lines.
const LAYERS: [&[&str]; 10] = [
    &["base"],
    &["schema", "stats"],
    &["model"],
    &["store", "table"],
    &["input", "lake"],
    &["query"],
    &["analysis"],
    &["render"],
    &["api"],
    &["cli", "python"],
];
/// The wheel holds the command, and uses its thread pool.
const ALLOWED: (&str, &str) = ("python", "cli");

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|names| names.contains(&layer))
}

/// The paths in `code` that go against the layers. A name at the crate's root is of the `api`.
fn offences(layer: &str, code: &str) -> Vec<String> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let mut found = Vec::new();
    for path in lines.flat_map(|line| line.split("crate::").skip(1)) {
        let first = path
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .unwrap();
        let used = if rank(first).is_some() { first } else { "api" };
        if used != layer && rank(used) >= rank(layer) && (layer, used) != ALLOWED {
            found.push(path.to_owned());
        }
    }
    found
}

#[test]
fn no_import_goes_against_the_layers() {
    assert_eq!(
        offences(
            "lake",
            "use crate::input::x;\nuse crate::{Table};\nuse crate::base::y;"
        )
        .len(),
        2
    );
    for folder in entries(project("src")).iter().filter(|path| path.is_dir()) {
        let layer = folder.file_name().unwrap().to_str().unwrap();
        assert!(rank(layer).is_some(), "{layer} is no layer");
        for file in files_below(folder) {
            let code = std::fs::read_to_string(&file).unwrap();
            assert_eq!(offences(layer, &code), [""; 0], "{file:?}");
            let is_query = file.starts_with(project("src/query"));
            assert!(
                is_query || !code.contains("polars::"),
                "{file:?} names polars"
            );
        }
    }
}
