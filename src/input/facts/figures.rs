//! Tags a run with the numbers that `--figure` finds in the program's output.

use super::reader::{LazyPage, Reader};
use crate::base::error::Warning;
use crate::input::files::Neighbour;
use crate::input::parse::output::{Figure, Output};
use crate::model::labels::tags_of;
use crate::schema::{RunFacts, sets};

const LOGS: &str = "../../logs/";

pub(super) struct OutputSources<'a> {
    reader: &'a Reader<'a>,
    page: LazyPage<String>,
}

impl<'a> OutputSources<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self {
            reader,
            page: LazyPage::new(Neighbour::OUTPUT_PAGE),
        }
    }

    pub fn read_log(&self, run_index: i32) -> Option<Output> {
        let read_in = |folder: &str| {
            let parse = |log: &str| Ok(Output::of_log(log));
            self.reader.read(folder, Neighbour::LOG, parse)
        };
        let mut outcome = read_in(&format!("{LOGS}run_{run_index}/"));
        // Before 2.15 an experiment has one log.
        if outcome.is_none() && run_index == 0 {
            outcome = read_in(LOGS);
        }
        self.reader.ok_or_warn(Neighbour::LOG, outcome?)
    }

    pub fn read_page(&self, run_index: i32) -> Option<Output> {
        self.page.take(
            self.reader,
            |page| Ok(page.to_owned()),
            |page| Output::of_page(page, run_index),
        )?
    }
}

/// Returns a warning for each figure that gave no tag.
pub(super) fn tag(
    facts: &mut RunFacts,
    figures: &[Figure],
    output: Option<&Output>,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for figure in figures {
        let number = output
            .ok_or("the report has no usable lprof.log or outputs.html")
            .and_then(|output| figure.find_in(output));
        match number {
            Ok(number) => {
                let mut tags = tags_of(facts);
                tags.insert(figure.name.clone(), number);
                facts.tags = sets::to_cell(&tags);
            }
            Err(reason) => {
                let message = format!("the figure {} gave no tag: {reason}", figure.name);
                warnings.push(Warning::new(message.clone(), message));
            }
        }
    }
    warnings
}
