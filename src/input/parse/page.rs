//! A page: titles, headings, parameters and tables in reading order, gathered into runs.

use super::assemble::{Assembler, damaged};
use super::cells::RowCells;
use super::header::Header;
use super::label::{after, bare};
use super::launch::{self, Parameters};
use crate::base::error::{Result, Warning, quoted};
use crate::model::{Run, helpers};

/// The runs of one file. Their `experiment_name` is the name in the page's title.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Page {
    pub runs: Vec<Run>,
    /// There is one entry for each run.
    pub doubtful: Vec<helpers::Doubtful>,
    pub warnings: Vec<Warning>,
}

#[derive(Default)]
pub(super) struct PageBuilder {
    page: Page,
    title: Option<String>,
    position: i32,
    heading: Option<String>,
    parameters: Parameters,
    /// The open table, and the line of its header.
    table: Option<(Assembler, usize)>,
}

/// The name in `OV - <name> - Topology`, which may be empty.
pub(super) fn title_name(title: &str) -> Option<&str> {
    let rest = after(title, "oneview")
        .or_else(|| after(title, "ov"))?
        .strip_prefix('-')?;
    let (name, last) = rest.rsplit_once('-')?;
    last.trim()
        .eq_ignore_ascii_case("topology")
        .then(|| name.trim())
}

/// The name in `Scalability - <name>`.
pub(super) fn heading_name(heading: &str) -> Option<&str> {
    after(bare(heading), "scalability")?;
    let (before, name) = heading.split_once('-')?;
    bare(before)
        .eq_ignore_ascii_case("scalability")
        .then(|| name.trim())
}

impl PageBuilder {
    /// Begins a page; several can follow each other in one file.
    pub fn title(&mut self, name: Option<&str>) {
        self.skip_heading_without_table();
        self.title = name.filter(|name| !name.is_empty()).map(str::to_owned);
        self.position = 0;
    }

    /// Whether a table has been read since the page began.
    pub fn has_tables(&self) -> bool {
        self.position > 0
    }

    pub fn heading(&mut self, name: &str) {
        self.skip_heading_without_table();
        self.heading = Some(name.to_owned());
    }

    /// A heading has no table if its section was folded, or if its run failed.
    fn skip_heading_without_table(&mut self) {
        if let Some(name) = self.heading.take() {
            let name = quoted(&name);
            let message = format!("the run {name} has no table; if it was folded, expand it");
            self.warn(Warning::new("heading", message));
            self.parameters.clear();
            self.position += 1;
        }
    }

    pub fn parameter(&mut self, key: &str, value: &str) {
        self.parameters
            .insert(key.trim().to_owned(), value.trim().to_owned());
    }

    /// Whether parameters are waiting for their table.
    pub fn has_parameters(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn warn(&mut self, warning: Warning) {
        self.page.warnings.push(warning);
    }

    /// Opens a table, if `titles` are those of a thread table.
    pub fn open_table(&mut self, titles: &RowCells, line: usize) -> Result<bool> {
        let header = Header::parse(titles).map_err(|error| error.at_line(line))?;
        self.table = header.map(|header| (Assembler::new(header), line));
        Ok(self.table.is_some())
    }

    pub fn header(&self) -> Option<&Header> {
        self.table.as_ref().map(|(table, _)| &table.header)
    }

    pub fn row(&mut self, cells: &RowCells, line: usize) -> Result<()> {
        self.table
            .as_mut()
            .map_or(Ok(()), |(table, _)| table.row(cells, line))
    }

    pub fn close_table(&mut self, dialect: &str) -> Result<()> {
        let Some((table, line)) = self.table.take() else {
            return Ok(());
        };
        let (mut run, warnings) = table.finish(line)?;
        run.facts = launch::facts(&std::mem::take(&mut self.parameters));
        run.facts.run_index = self.position;
        run.facts.run_name = self.heading.take().filter(|name| !name.is_empty());
        run.facts.experiment_name = self.title.clone();
        run.facts.dialect = dialect.to_owned();
        self.page.doubtful.push(helpers::settle(&mut run));
        run.count_shape();
        self.position += 1;
        self.page.runs.push(run);
        self.page.warnings.extend(warnings);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Page> {
        self.skip_heading_without_table();
        if self.has_parameters() && !self.page.runs.is_empty() {
            return Err(damaged("the last run has its parameters but no table"));
        }
        Ok(self.page)
    }
}
