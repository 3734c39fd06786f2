//! What a dataset's folder holds already, and which of those files are ovq's to replace.

use super::DatasetOptions;
use super::columns::Layout;
use super::partitions::parse_path;
use crate::base::error::{Error, ErrorKind, Result, counted};
use crate::base::text::listed;
use crate::lake::DATASET_NOTE;
use crate::lake::is_litter;
use crate::lake::part::FileReader;
use crate::store::at_once;
use crate::store::output_folder::OutputFolder;
use crate::table::cells::type_of;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const NAME_START: &str = "ovq-";
const EXTENSION: &str = ".parquet";
/// The columns that a message names.
const MOST_NAMED: usize = 3;

/// What ovq notes in the footer of each file of a dataset.
#[derive(Serialize, Deserialize)]
pub(super) struct Mark {
    table: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
}

impl Mark {
    pub fn new(options: &DatasetOptions) -> Self {
        Self {
            table: options.table.name().to_owned(),
            shard: options.shard.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// The Parquet files in the folder, by their paths below it.
#[derive(Default)]
pub(super) struct Existing(Vec<String>);

/// The Parquet files in the partitions that are to be written.
#[derive(Default)]
pub(super) struct OldFiles {
    /// Those that ovq wrote.
    pub replaced: Vec<String>,
    /// The others, which stay.
    foreign: Vec<String>,
}

/// The partition of the file at `path`, with its final `/`, and the file's name.
fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn has_ovq_name(path: &str) -> bool {
    let (_, name) = split_path(path);
    name.strip_prefix(NAME_START)
        .and_then(|rest| rest.strip_suffix(EXTENSION))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

impl Existing {
    /// Fails if the folder must be empty and is not, or if it has other keys than `layout`.
    pub fn find(folder: &OutputFolder, layout: &Layout, options: &DatasetOptions) -> Result<Self> {
        if !options.overwrites {
            if folder.store.list("")?.iter().all(|name| is_litter(name)) {
                return Ok(Self::default());
            }
            return Err(Error::usage("the folder is not empty")
                .in_file(folder.store.describe(""))
                .with_hint(
                    "add --overwrite to replace the partitions that are written, \
                    or give -o a new folder",
                ));
        }
        let keys: Vec<_> = layout.keys().iter().map(|key| &key.heading.name).collect();
        let mut files = folder.visible_files()?;
        for path in &files {
            let (partition, name) = split_path(path);
            let found_keys: Vec<_> = parse_path(partition).map(|(key, _)| key).collect();
            let is_data = name.ends_with(EXTENSION);
            let fits = if is_data {
                found_keys == keys && partition.matches('/').count() == keys.len()
            } else {
                // Hive's own files have no extension, but their folders give them away.
                found_keys.iter().zip_longest(&keys).all(|pair| {
                    pair.is_right() || pair.both().is_some_and(|(found, key)| found == key)
                })
            };
            if !fits {
                let wanted = match keys.is_empty() {
                    true => "no keys".to_owned(),
                    false => format!("the keys {}", keys.iter().join(", ")),
                };
                let message = format!(
                    "the folder has other partition keys: this export has {wanted}, \
                    and the folder holds {path}"
                );
                return Err(Error::usage(message)
                    .in_file(folder.store.describe(""))
                    .with_hint("give the same --partition-by as before, or a new folder"));
            }
        }
        files.retain(|path| path.ends_with(EXTENSION));
        Ok(Self(files))
    }

    pub fn partitions(&self) -> Vec<String> {
        let partitions = self.0.iter().map(|path| split_path(path).0);
        partitions.dedup().map(str::to_owned).collect()
    }

    /// Sorts out the files in the `written` partitions. Fails if the folder has other columns.
    pub fn inspect(
        &self,
        folder: &OutputFolder,
        written: &[String],
        layout: &Layout,
        options: &DatasetOptions,
    ) -> Result<OldFiles> {
        let written: HashSet<_> = written.iter().map(String::as_str).collect();
        let is_in_written = |path: &str| written.contains(split_path(path).0);
        // Every export makes this check, so one of ovq's files in other partitions speaks for all.
        let sample = self
            .0
            .iter()
            .find(|path| has_ovq_name(path) && !is_in_written(path));
        let to_open: Vec<_> = self
            .0
            .iter()
            .filter(|&path| is_in_written(path) || !has_ovq_name(path) || Some(path) == sample)
            .collect();
        let are_ovqs = at_once(&*folder.store, &to_open, |path| {
            check_file(folder, path, layout, options)
        });

        let mut old = OldFiles::default();
        for (path, is_ovqs) in to_open.into_iter().zip(are_ovqs) {
            let is_ovqs = is_ovqs.map_err(|error| error.in_file(folder.store.describe(path)))?;
            match (is_in_written(path), is_ovqs) {
                (true, true) => old.replaced.push(path.clone()),
                (true, false) => old.foreign.push(path.clone()),
                (false, _) => {}
            }
        }
        Ok(old)
    }
}

/// Fails if the file at `path` does not fit the dataset, and says whether ovq wrote it.
fn check_file(
    folder: &OutputFolder,
    path: &str,
    layout: &Layout,
    options: &DatasetOptions,
) -> Result<bool> {
    let file = match FileReader::outside_lake(&folder.store, path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::Io => return Err(error),
        Err(_) if has_ovq_name(path) => {
            return Err(Error::input(
                "this file is damaged, so ovq cannot tell whether it wrote it",
            )
            .with_hint("delete it or move it away, and run the command again"));
        }
        Err(_) => return Ok(false),
    };
    if let Some(difference) = column_difference(&file, layout) {
        let message = format!("the folder has other columns than this export: {difference}");
        return Err(Error::usage(message)
            .with_hint("give the same --table and --with as before, or a new folder"));
    }
    let mark = file.note(DATASET_NOTE).filter(|_| has_ovq_name(path));
    let Some(mark) = mark.and_then(|json| serde_json::from_str::<Mark>(json).ok()) else {
        return Ok(false);
    };
    if mark.shard != options.shard {
        return Err(
            Error::usage("this file is of another --shard, whose runs would be lost")
                .with_hint("give each shard a folder of its own, such as -o dataset/shard=3/"),
        );
    }
    Ok(true)
}

/// How the columns of `file` differ from those of the dataset, if they do.
fn column_difference(file: &FileReader, layout: &Layout) -> Option<String> {
    let fields = file.schema().fields();
    let headings = layout.headings();
    let mut lacking = Vec::new();
    let mut retyped = Vec::new();
    for heading in &headings {
        match fields.find(&heading.name) {
            None => lacking.push(&heading.name),
            Some((_, field)) if type_of(field.data_type()) != Some(heading.ty) => {
                retyped.push(&heading.name);
            }
            Some(_) => {}
        }
    }
    let names = fields.iter().map(|field| field.name());
    let further: Vec<_> = names
        .filter(|name| headings.iter().all(|heading| heading.name != **name))
        .collect();
    let differences = [
        ("lacks", lacking),
        ("also has", further),
        ("has another type for", retyped),
    ];
    let differences = differences
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("{verb} {}", listed(names, MOST_NAMED)))
        .join("; it ");
    (!differences.is_empty()).then(|| format!("this file {differences}"))
}

impl OldFiles {
    /// A path for a new file in each of `partitions`. The same export gets the same paths again,
    /// so most files are replaced in one step.
    pub fn name_new_files<'a>(&self, partitions: impl Iterator<Item = &'a String>) -> Vec<String> {
        let taken: HashSet<_> = self.foreign.iter().collect();
        let mut next_numbers = HashMap::<&String, usize>::default();
        let mut paths = Vec::new();
        for partition in partitions {
            let number = next_numbers.entry(partition).or_default();
            loop {
                let path = format!("{partition}{NAME_START}{number:05}{EXTENSION}");
                *number += 1;
                if !taken.contains(&path) {
                    paths.push(path);
                    break;
                }
            }
        }
        paths
    }

    pub fn warning(&self, folder: &OutputFolder) -> Option<String> {
        let example = folder.store.describe(self.foreign.first()?);
        Some(format!(
            "kept {} that ovq did not write, such as {example}; engines read those rows too",
            counted(self.foreign.len(), "Parquet file")
        ))
    }
}
