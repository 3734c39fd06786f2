//! Runs the real binary in a folder of its own.

use serde_json::Value;
use std::ffi::OsStr;
use std::fs;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const OVQ: &str = env!("CARGO_BIN_EXE_ovq");
pub const STORED: [&str; 5] = ["runs", "threads", "functions", "thread_functions", "loops"];
pub const TABLES: [&str; 7] = [
    "runs",
    "nodes",
    "processes",
    "threads",
    "functions",
    "thread_functions",
    "loops",
];
pub const HEAT_PAGE: &str = "RESULTS/heat3d_one_html/topology.html";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn sample(name: &str) -> String {
    fs::read_to_string(project("examples/reports").join(name)).unwrap()
}

/// A path in the corpus of real reports. Tests that need it are ignored unless asked for.
pub fn shared(path: &str) -> String {
    let root = std::env::var("OVQ_SHARED").expect("OVQ_SHARED must name the corpus's folder");
    format!("{root}/{path}")
}

/// The folder of the corpus report with this number.
pub fn corpus_report(number: &str) -> String {
    let found = entries(shared("corpus/reports")).into_iter().find(|path| {
        path.file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with(number)
    });
    found.unwrap().to_str().unwrap().to_owned()
}

pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

pub fn files_below(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    entries(folder)
        .into_iter()
        .flat_map(|path| {
            if path.is_dir() {
                files_below(path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// Compares a file of the project with `fresh`; with OVQ_BLESS set, rewrites it.
pub fn assert_current(path: &Path, fresh: &str) {
    if std::env::var_os("OVQ_BLESS").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap_or_default();
    let first = stored
        .lines()
        .zip(fresh.lines())
        .find(|(stored, fresh)| stored != fresh);
    assert!(
        stored == fresh,
        "{} is out of date; OVQ_BLESS=1 rewrites it. First difference: {first:#?}",
        path.display()
    );
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        value
            .as_f64()
            .is_some_and(|value| (value - expected).abs() <= tolerance),
        "{value} is not {expected}"
    );
}

pub fn column(rows: &[Value], name: &str) -> Value {
    rows.iter()
        .map(|row| {
            row.get(name)
                .unwrap_or_else(|| panic!("no {name} in {row}"))
                .clone()
        })
        .collect()
}

/// A temporary folder in which `examples` is the project's.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(project("examples"), sandbox.path("examples")).unwrap();
        sandbox
    }

    /// With the five samples in its lake.
    pub fn with_samples() -> Self {
        let sandbox = Self::new();
        sandbox.ovq(["ingest", "examples/reports"]).succeeds();
        sandbox
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let from = self.path(from);
        for file in files_below(&from) {
            self.write(
                Path::new(to).join(file.strip_prefix(&from).unwrap()),
                fs::read(&file).unwrap(),
            );
        }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        for variable in [
            "OVQ_LAKE",
            "COLUMNS",
            "NO_COLOR",
            "CLICOLOR_FORCE",
            "RUST_BACKTRACE",
        ] {
            command.env_remove(variable);
        }
        command
    }

    pub fn ovq<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Outcome {
        self.command(OVQ).args(arguments).output().unwrap().into()
    }

    /// Runs a line of shell in which `ovq` is the binary under test.
    pub fn shell(&self, line: &str) -> Outcome {
        let path = format!(
            "{}:{}",
            Path::new(OVQ).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        self.command("sh")
            .args(["-c", line])
            .env("PATH", path)
            .output()
            .unwrap()
            .into()
    }

    /// The rows that a command prints as JSON.
    #[track_caller]
    pub fn rows<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
        self.ovq(arguments.into_iter().chain(["--format", "json"]))
            .succeeds()
            .json()
            .as_array()
            .unwrap()
            .clone()
    }

    #[track_caller]
    pub fn ids<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Value {
        column(
            &self.rows(["show run_id"].into_iter().chain(arguments)),
            "run_id",
        )
    }

    #[track_caller]
    pub fn count(&self, query: &str) -> u64 {
        self.rows([format!("{query} show count()").as_str()])[0]["count"]
            .as_u64()
            .unwrap()
    }

    /// Every row of every stored table, of the lake or of other `inputs`.
    #[track_caller]
    pub fn contents(&self, inputs: &[&str]) -> Vec<Vec<Value>> {
        let rows = |table| self.rows([&[format!("from {table}").as_str()], inputs].concat());
        STORED.map(rows).into()
    }

    /// The name and bytes of every file of the lake's tables.
    pub fn stored_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = STORED.iter().flat_map(|table| self.parts(table));
        paths
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect()
    }

    /// Builds faults.c, and returns the library to preload.
    pub fn faults(&self) -> PathBuf {
        let source = project("tests/it/support/faults.c");
        self.shell(&format!(
            "cc -shared -fPIC -o faults.so '{}' -ldl",
            source.display()
        ))
        .succeeds();
        self.path("faults.so")
    }

    pub fn parts(&self, table: &str) -> Vec<PathBuf> {
        entries(self.path("ovq-lake").join(table))
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            code: output.status.code(),
            out,
            err,
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in {}", self.err);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in {}", self.out);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
