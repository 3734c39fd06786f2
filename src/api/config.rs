//! ovq.toml: what a team would otherwise repeat in every command.

use crate::analysis::matching::Along;
use crate::base::error::{Error, Result, quoted};
use crate::base::limits::MIB;
use crate::input::ReadOptions;
use crate::input::rules::{Rule, Rules};
use crate::model::labels::Labels;
use crate::query::Choice;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use toml::{Spanned, Value};

/// Room for some ten thousand rules. A larger file is something else.
const MOST_BYTES: u64 = MIB;
/// The keys that belong above the first table.
const TOP_KEYS: [&str; 4] = ["exclude", "path_pattern", "env", "along"];

/// The settings of an ovq.toml, all of them checked. docs/configuration.md describes the file.
///
/// The library reads no such file by itself. Give it to [`ReadOptions::config`] and to
/// [`Selection::label_by_rules`](crate::Selection::label_by_rules).
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) excludes: Vec<String>,
    path_pattern: Option<String>,
    variables: Vec<String>,
    along: Option<String>,
    /// Each figure's name and pattern.
    figures: Vec<(String, String)>,
    pub(crate) rules: Vec<Rule>,
}

/// The file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    path_pattern: Option<Spanned<String>>,
    #[serde(default)]
    env: Vec<Spanned<String>>,
    along: Option<Spanned<String>>,
    #[serde(default)]
    figure: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    label: Vec<Spanned<LabelTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that begins with [[label]]")]
struct LabelTable {
    #[serde(rename = "where")]
    condition: Option<Spanned<String>>,
    app: Option<Spanned<String>>,
    #[serde(default)]
    tags: BTreeMap<String, Spanned<Value>>,
}

impl Config {
    /// Reads and checks the file at `path`. An error in it has its [`Error::line`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let text = read_text(path.as_ref()).map_err(|error| error.in_file(&name))?;
        let file = ConfigFile {
            name: &name,
            text: &text,
        };
        file.parse().map_err(|error| error.in_file(&name))
    }

    /// The column or tag that orders runs for `trend`, `advise` and `report`, if the file names one.
    pub fn along(&self) -> Option<&str> {
        self.along.as_deref()
    }

    /// Whether it gives labels to runs.
    pub(crate) fn has_labels(&self) -> bool {
        self.path_pattern.is_some() || !self.rules.is_empty()
    }
}

impl ReadOptions {
    /// Takes from `config` what has not been set so far, and its rules. Call this last, so that
    /// the other options win over the file.
    pub fn config(mut self, config: &Config) -> Result<Self> {
        if config.has_labels() {
            self.rules = Some(Rules {
                list: config.rules.clone(),
                overriding: self.labels.clone(),
            });
        }
        if let Some(pattern) = &config.path_pattern
            && self.labels.pattern().is_none()
        {
            self = self.path_pattern(pattern)?;
        }
        if self.exclusions.patterns().is_empty() {
            for glob in &config.excludes {
                self = self.exclude(glob)?;
            }
        }
        if self.variables.is_empty() {
            for name in &config.variables {
                self = self.env(name);
            }
        }
        for (name, pattern) in &config.figures {
            if !self.has_figure(name) {
                self = self.figure(name, pattern)?;
            }
        }
        Ok(self)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::usage("there is no such configuration file"),
        _ => Error::io("cannot read the configuration", cause),
    })?;
    if bytes.len() as u64 > MOST_BYTES {
        let limit = MOST_BYTES / MIB;
        return Err(Error::usage(format!(
            "the configuration is larger than the limit of {limit} MiB"
        )));
    }
    // This heeds a byte order mark, which editors on Windows write.
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    if has_errors {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Error::usage("this line is not valid UTF-8")
            .at_line(line_at(&text, offset))
            .with_hint("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// The number of the line, from 1, that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..text.floor_char_boundary(offset)];
    before.matches('\n').count() + 1
}

/// The text of a file, which errors point into.
struct ConfigFile<'a> {
    name: &'a str,
    text: &'a str,
}

impl ConfigFile<'_> {
    fn parse(&self) -> Result<Config> {
        let document: Document =
            toml::from_str(self.text).map_err(|error| self.syntax_error(&error))?;
        let mut config = Config::default();
        for glob in &document.exclude {
            let glob = self.checked(glob, |glob| ReadOptions::default().exclude(glob))?;
            config.excludes.push(glob);
        }
        if let Some(pattern) = &document.path_pattern {
            let check = |pattern: &str| Labels::default().path_pattern(pattern);
            config.path_pattern = Some(self.checked(pattern, check)?);
        }
        for name in &document.env {
            config.variables.push(self.checked(name, check_variable)?);
        }
        if let Some(column) = &document.along {
            config.along = Some(self.checked(column, Along::parse)?);
        }
        for (name, pattern) in &document.figure {
            let pattern = self.checked(pattern, |pattern| check_figure(name, pattern))?;
            config.figures.push((name.clone(), pattern));
        }
        for table in &document.label {
            config.rules.push(self.rule(table)?);
        }
        Ok(config)
    }

    fn rule(&self, table: &Spanned<LabelTable>) -> Result<Rule> {
        let LabelTable {
            condition,
            app,
            tags,
        } = table.get_ref();
        let mut labels = Labels::default();
        if let Some(app) = app {
            labels = labels.app(&self.checked(app, |name| check_name(name, "the app"))?);
        }
        for (key, value) in tags {
            let tag = check_name(key, "a tag").and_then(|()| self.tag_value(value));
            let tag = tag.map_err(|error| self.locate(error, value.span()))?;
            labels = labels.tag(key.trim(), &tag);
        }
        if labels.is_empty() {
            let error = Error::usage("this rule gives no label")
                .with_hint("add app = \"NAME\" or tags = { KEY = \"VALUE\" }");
            return Err(self.locate(error, table.span()));
        }
        let span = condition.as_ref().map_or(table.span(), Spanned::span);
        let condition = match condition {
            Some(condition) => self.checked(condition, Choice::parse)?,
            None => "true".to_owned(),
        };
        Ok(Rule {
            condition,
            labels,
            file: self.name.to_owned(),
            line: line_at(self.text, span.start),
        })
    }

    /// Tags are text. A number or a date stays as it is written, so that `1.10` is not `1.1`.
    fn tag_value(&self, value: &Spanned<Value>) -> Result<String> {
        match value.get_ref() {
            Value::String(text) => Ok(text.clone()),
            Value::Array(_) | Value::Table(_) => Err(Error::usage(
                "a tag has one value, which is a text or a number",
            )),
            _ => Ok(self.text[value.span()].to_owned()),
        }
    }

    /// The text of `value`, if `check` accepts it.
    fn checked<T>(
        &self,
        value: &Spanned<String>,
        check: impl FnOnce(&str) -> Result<T>,
    ) -> Result<String> {
        match check(value.get_ref()) {
            Ok(_) => Ok(value.get_ref().clone()),
            Err(error) => Err(self.locate(error, value.span())),
        }
    }

    fn syntax_error(&self, cause: &toml::de::Error) -> Error {
        // These are serde's words for what TOML calls a key, a list and a table.
        let message = cause
            .message()
            .replace("unknown field", "unknown key")
            .replace("a sequence", "a list in [ ]")
            .replace("a map", "a table")
            .replace("type: map", "type: table");
        let mut error = Error::usage(message.trim_end());
        if message.contains("escape") {
            error = error.with_hint("put a regular expression in single quotes, as in '\\d+'");
        } else if cause.span().and_then(|span| self.text.get(span)) == Some("[label]") {
            error = error.with_hint("begin each rule with [[label]], in double brackets");
        } else if let Some(key) = TOP_KEYS
            .iter()
            .find(|key| message.starts_with(&format!("unknown key `{key}`")))
        {
            error = error.with_hint(move_up_hint(key));
        } else if message.starts_with("invalid type")
            && let Some(key) = cause
                .span()
                .and_then(|span| self.setting_among_figures(span.start))
        {
            error = error.with_hint(move_up_hint(key));
        }
        match cause.span() {
            Some(span) => self.locate(error, span),
            None => error,
        }
    }

    /// The key whose value begins at `offset`, if it belongs at the top but stands below `[figure]`.
    fn setting_among_figures(&self, offset: usize) -> Option<&str> {
        let mut lines_upwards = self.text.get(..offset)?.lines().rev().map(str::trim);
        let key = lines_upwards.next()?.strip_suffix('=')?.trim_end();
        let header = lines_upwards.find(|line| line.starts_with('['))?;
        (header.starts_with("[figure]") && TOP_KEYS.contains(&key)).then_some(key)
    }

    /// Gives `error` the line of `span`, and shows that line unless the error shows a part of it.
    fn locate(&self, error: Error, span: Range<usize>) -> Error {
        let start = self.text.floor_char_boundary(span.start);
        let error = error.at_line(line_at(self.text, start));
        if error.excerpt().is_some() {
            return error;
        }
        let line_start = self.text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line = self.text[line_start..].lines().next().unwrap_or("");
        error.pointing_at(line, start - line_start..span.end - line_start)
    }
}

fn move_up_hint(key: &str) -> String {
    format!("move `{key}` to the top of the file, above [figure] and [[label]]")
}

fn check_name(name: &str, of_what: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::usage(format!("the name of {of_what} is empty")));
    }
    Ok(())
}

fn check_variable(name: &str) -> Result<()> {
    if name.contains(',') {
        return Err(
            Error::usage(format!("{} is not one variable", quoted(name)))
                .with_hint("put each name in its own quotes, as in env = [\"A\", \"B\"]"),
        );
    }
    check_name(name, "a variable")
}

fn check_figure(name: &str, pattern: &str) -> Result<ReadOptions> {
    // In TOML, every key below [figure] belongs to that table.
    if TOP_KEYS.contains(&name) {
        return Err(Error::usage(format!("`{name}` is a setting, not a figure"))
            .with_hint(move_up_hint(name)));
    }
    ReadOptions::default().figure(name, pattern)
}
