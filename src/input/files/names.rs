//! What the names in an experiment say, so that its thousands of other files stay unopened.

use super::Neighbour;
use super::packing::Packing;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// These folders of a report hold a page for each function, loop and thread, and the assets.
const HTML_BULK: [&str; 10] = [
    "functions",
    "modals",
    "topo",
    "loops",
    "js",
    "css",
    "images",
    "fonts",
    "help",
    "asm",
];

/// These folders lie beside `RESULTS`. `shared` holds neighbours, which are opened by name.
const EXPERIMENT_BULK: [&str; 5] = ["shared", "tools", "static_data", "logs", "binaries"];

const ARCHIVES: [&str; 13] = [
    "zip", "tar", "gz", "tgz", "xz", "txz", "zst", "tzst", "bz2", "tbz", "tbz2", "7z", "rar",
];

/// These folders hold no report, wherever they are.
const FOREIGN_FOLDERS: [&str; 2] = [".git", "lost+found"];

/// Nobody saves a report as an image, a font, a page's asset or a binary file. Sources and programs
/// are not among these, since a report may be named after one, as `mg.C` or `solver.exe`.
const FOREIGN_EXTENSIONS: [&str; 19] = [
    "png", "jpg", "jpeg", "gif", "svg", "ico", "pdf", "woff", "woff2", "ttf", "eot", "js", "css",
    "so", "pyc", "xlsx", "parquet", "h5", "vtk",
];

/// A report that was saved under such a name may still be compressed, as a web server sent it.
const TEXT_EXTENSIONS: [&str; 5] = ["html", "htm", "txt", "md", "csv"];

/// The file's name without `.gz`.
fn name(path: &Path) -> &[u8] {
    let name = path.file_name().map_or(&[][..], OsStr::as_encoded_bytes);
    name.strip_suffix(b".gz").unwrap_or(name)
}

fn is_among(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes() == name(path))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let is_known = |found: &OsStr| {
        extensions
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    };
    path.extension().is_some_and(is_known)
}

/// Whether the name alone says that the file is no report, and holds none.
pub(super) fn cannot_be_report(path: &Path) -> bool {
    let is_of_lprof = name(path).starts_with(b"lprof_")
        && neighbour(path).is_some_and(|found| found != Neighbour::CATEGORIES);
    is_of_lprof || has_extension(path, &FOREIGN_EXTENSIONS)
}

/// Whether the name says that the file is a report, or holds some.
pub(super) fn promises_reports(path: &Path) -> bool {
    has_neighbours(path) || categorised_run(path).is_some() || has_archive_name(path)
}

/// Many kinds of document are compressed or are zip files, so their names decide.
pub(super) fn is_worth_unpacking(path: &Path, packing: &Packing) -> bool {
    let may_be_text = path.extension().is_none() || has_extension(path, &TEXT_EXTENSIONS);
    match packing {
        Packing::Tar => true,
        Packing::Zip => has_archive_name(path) || is_page(path),
        Packing::Stream(_) => has_archive_name(path) || may_be_text,
    }
}

/// A file of this name is a report, or a damaged one.
pub(super) fn is_page(path: &Path) -> bool {
    name(path).eq_ignore_ascii_case(b"topology.html")
}

/// A page under another name has usually been taken away from its experiment.
pub(super) fn has_neighbours(path: &Path) -> bool {
    name(path)
        .get(..8)
        .is_some_and(|start| start.eq_ignore_ascii_case(b"topology"))
}

/// The number of the run, if `path` is the categorisation in one of its folders under `shared`.
pub(super) fn categorised_run(path: &Path) -> Option<i32> {
    let folder = path
        .parent()
        .filter(|_| neighbour(path) == Some(Neighbour::CATEGORIES))?;
    let folder = str::from_utf8(name(folder)).ok()?;
    let bare = folder
        .strip_prefix("lprof_npsu_")
        .or(folder.strip_prefix("lprof_"));
    match bare.unwrap_or(folder).strip_prefix("run_") {
        Some(number) => number.parse().ok().filter(|number| *number >= 0),
        None => ["lprof", "lprof_npsu"].contains(&folder).then_some(0),
    }
}

pub(super) fn is_index(path: &Path) -> bool {
    neighbour(path) == Some(Neighbour::INDEX)
}

pub(super) fn is_html(path: &Path) -> bool {
    name(path).ends_with(b".html")
}

pub(super) fn is_spreadsheet(path: &Path) -> bool {
    has_extension(path, &["xlsx", "xlsm", "ods"])
}

pub(super) fn neighbour(path: &Path) -> Option<Neighbour> {
    Neighbour::called(path.parent().map_or(&[][..], name), name(path))
}

/// Whether the file is a dump of the user's environment, with its secrets.
pub(super) fn is_private(path: &Path) -> bool {
    let name = name(path);
    name == b"env.html" || name.starts_with(b"env_") && name.ends_with(b".txt")
}

/// Many documents are zip files too; only these are opened unasked.
pub(super) fn has_archive_name(path: &Path) -> bool {
    let is_packed_tar = path.file_stem().is_some_and(|stem| {
        Path::new(stem)
            .extension()
            .is_some_and(|inner| inner == "tar")
    });
    has_extension(path, &ARCHIVES) || is_packed_tar && !is_about_archive(path)
}

/// Whether the file only describes an archive, as `campaign.tar.md5` does.
fn is_about_archive(path: &Path) -> bool {
    let extensions = [
        "md5", "sha1", "sha256", "sha512", "sig", "asc", "txt", "log", "lst", "idx",
    ];
    has_extension(path, &extensions)
}

fn is_named_html(folder: &Path) -> bool {
    name(folder).ends_with(b"_html")
}

/// Whether the path leads through one of [`HTML_BULK`]. An archive has no listing that could tell.
pub(super) fn is_in_html_bulk(member: &Path) -> bool {
    let mut folders = member.ancestors().skip(1);
    folders.any(|folder| is_among(folder, &HTML_BULK) && folder.parent().is_some_and(is_named_html))
}

/// `path` without `.` and `..`; empty if it leads above its start.
pub(super) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir if !normal.pop() => return PathBuf::new(),
            _ => {}
        }
    }
    normal
}

/// Many programs' inputs have this name too, so it is no [`Neighbour`] by its name alone.
pub(super) fn is_campaign_input(path: &Path) -> bool {
    name(path) == Neighbour::CAMPAIGN.name("").as_bytes()
}

/// What a folder is, by what it holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FolderKind {
    Html,
    Experiment,
    /// An experiment that has lost its folder `shared`, or was aborted before it had one.
    PartialExperiment,
    Other,
}

impl FolderKind {
    pub fn detect<'a>(folder: &Path, entries: impl Iterator<Item = &'a Path> + Clone) -> Self {
        let has = |wanted: &str| {
            entries
                .clone()
                .any(|entry| name(entry) == wanted.as_bytes())
        };
        let has_page = has("topology.html");
        let has_index = has("index.html");
        let has_assets = has("js") && has("css");
        let is_html = if is_named_html(folder) {
            has_page || has_index
        } else if has_assets {
            has_page || has_index && has("config.html")
        } else {
            has_page && has_index
        };
        if is_html {
            Self::Html
        } else if has("shared") && (has("RESULTS") || has("static_data")) {
            Self::Experiment
        } else if has("static_data") && ["RESULTS", "tools", "logs"].into_iter().any(has) {
            Self::PartialExperiment
        } else {
            Self::Other
        }
    }

    pub fn passes_over_folder(self, folder: &Path) -> bool {
        let bulk: &[&str] = match self {
            Self::Html => &HTML_BULK,
            Self::Experiment | Self::PartialExperiment => &EXPERIMENT_BULK,
            Self::Other => &[],
        };
        is_among(folder, bulk) || is_among(folder, &FOREIGN_FOLDERS)
    }

    pub fn passes_over_file(self, file: &Path) -> bool {
        is_private(file) || cannot_be_report(file) || self == Self::Html && is_other_page(file)
    }
}

/// Whether this is one of a report's pages, and not its topology page or a copy of that.
fn is_other_page(file: &Path) -> bool {
    is_html(file) && memchr::memmem::find(&name(file).to_ascii_lowercase(), b"topology").is_none()
}
