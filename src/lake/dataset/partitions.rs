//! Hive's folders, such as `app=amg/run_date=2026-03-01`, and the one that each run belongs in.

use super::columns::RunColumn;
use crate::base::error::{Error, Result, quoted};
use crate::schema::Value;
use crate::table::Table;
use percent_encoding::{percent_decode_str, percent_encode_byte};
use std::collections::BTreeMap;

/// What Hive writes for null.
const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";
/// The printable characters that Hive escapes. Spaces and letters beyond ASCII stay as they are,
/// since Spark would decode each escaped byte as a letter of its own.
const ESCAPED: &str = "\"#%'*/:=?\\{[]^";
/// The longest name of a folder on common file systems, in bytes.
const LONGEST_NAME: usize = 255;
/// S3 allows 1,024 bytes for a key. This leaves some for the prefix and the file's name.
const LONGEST_PATH: usize = 800;

pub(super) struct Partitions {
    /// The sorted folders below the dataset's own. Each ends in `/`, but a dataset without keys has
    /// only the empty path.
    pub paths: Vec<String>,
    /// The runs in each of those folders.
    pub runs: Vec<Vec<usize>>,
}

impl Partitions {
    /// `runs` begins with a column for each of the `keys`. A run whose size is 0 has no rows, and
    /// is left out.
    pub fn new(runs: &Table, sizes: &[usize], keys: &[RunColumn]) -> Result<Self> {
        let mut runs_by_path = BTreeMap::<String, Vec<usize>>::new();
        if keys.is_empty() {
            // Even without rows there is a file, from which engines learn the columns.
            runs_by_path.entry(String::new()).or_default();
        }
        for run in (0..runs.len()).filter(|&run| sizes[run] > 0) {
            let mut path = String::new();
            for (index, key) in keys.iter().enumerate() {
                path += &folder_name(key, runs.cell(run, index))?;
                path.push('/');
            }
            if path.len() > LONGEST_PATH {
                let message = format!(
                    "the path of the partition {} is longer than {LONGEST_PATH} bytes",
                    quoted(&path)
                );
                return Err(Error::usage(message).with_hint("give --partition-by fewer keys"));
            }
            runs_by_path.entry(path).or_default().push(run);
        }
        let (paths, runs) = runs_by_path.into_iter().unzip();
        Ok(Self { paths, runs })
    }
}

/// Fails for a name that engines would not read back from a folder's name.
pub(super) fn check_key_name(key: &RunColumn) -> Result<()> {
    let name = &key.heading.name;
    let fault = if name.starts_with(['_', '.']) {
        "engines skip folders that begin with `_` or `.`".to_owned()
    } else if let Some(character) = name.chars().find(|&character| needs_escape(character)) {
        format!("its name has the character {character:?}")
    } else {
        return Ok(());
    };
    let message = format!(
        "{} cannot be a partition key: {fault}",
        quoted(&key.full_name())
    );
    Err(Error::usage(message).with_hint("add it as a column with --with, or rename it"))
}

fn folder_name(key: &RunColumn, value: Value<'_>) -> Result<String> {
    let name = &key.heading.name;
    if value.is_null() {
        return Ok(format!("{name}={NULL_VALUE}"));
    }
    let text = value.to_string();
    let folder = format!("{name}={}", escape(&text));
    let fault = if text.is_empty() || text == NULL_VALUE {
        "engines would read as null".to_owned()
    } else if folder.len() > LONGEST_NAME {
        format!("is too long for a folder's name of at most {LONGEST_NAME} bytes")
    } else {
        return Ok(folder);
    };
    let message = format!(
        "{} has the value {}, which {fault}",
        key.full_name(),
        quoted(&text)
    );
    Err(Error::usage(message)
        .with_hint("partition by another key, or leave those runs out with --where"))
}

fn needs_escape(character: char) -> bool {
    character.is_ascii_control() || ESCAPED.contains(character)
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if needs_escape(character) {
            escaped += percent_encode_byte(character as u8);
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The key and the value of each folder in `path` that is named `key=value`. Null is `None`.
pub(super) fn parse_path(path: &str) -> impl Iterator<Item = (&str, Option<String>)> {
    let folders = path.split('/').filter_map(|folder| folder.split_once('='));
    folders.map(|(key, value)| {
        let text = percent_decode_str(value).decode_utf8_lossy();
        (key, (text != NULL_VALUE).then(|| text.into_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_escaped_as_hive_does() {
        assert_eq!(escape("a/b=c:100%"), "a%2Fb%3Dc%3A100%25");
        assert_eq!(escape("\n[x]{y}\u{7f}"), "%0A%5Bx%5D%7By}%7F");
        assert_eq!(escape("größe +1, ok"), "größe +1, ok");
    }

    #[test]
    fn a_path_gives_its_values_back() {
        let path = format!("a={}/b={NULL_VALUE}/", escape("x/%2F=ü"));
        let values: Vec<_> = parse_path(&path).collect();
        assert_eq!(values, [("a", Some("x/%2F=ü".to_owned())), ("b", None)]);
    }
}
