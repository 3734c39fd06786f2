//! Gives a run's loops their quality and their causes. Without loop files, the loops that MAQAO
//! has analysed are all that it has.

use super::reader::{LazyPage, Reader};
use crate::input::files::Neighbour;
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::quality::{self, Analysed};
use crate::input::parse::pages::causes::{self, Explained};
use crate::input::parse::pages::loops;
use crate::model::profile::LoopPlaces;
use crate::model::{Run, profile};
use crate::schema::{LoopRow, Record};

pub(super) struct LoopSources<'a> {
    reader: &'a Reader<'a>,
    has_page: bool,
    loops_page: LazyPage<Vec<Vec<Analysed>>>,
    causes_page: LazyPage<Vec<Vec<Explained>>>,
}

impl<'a> LoopSources<'a> {
    pub fn new(reader: &'a Reader<'a>, has_page: bool) -> Self {
        let (loops_page, causes_page) = (
            LazyPage::new(Neighbour::LOOPS_PAGE),
            LazyPage::new(Neighbour::CAUSES_PAGE),
        );
        Self {
            reader,
            has_page,
            loops_page,
            causes_page,
        }
    }

    pub fn read(&self, run: &mut Run, own_folder: Option<&str>) {
        let mut analysed = self.analysed(run, own_folder);
        if !analysed.is_empty() && self.has_page {
            self.explain(run, &mut analysed);
        }
        if !analysed.is_empty()
            && let Err(reason) = add_quality(run, analysed)
        {
            self.reader.warn(
                "loop files",
                format!("the loop files were not used: {reason}"),
            );
        }
    }

    /// Of a loop with several paths, MAQAO's summary has the figures of the first, and
    /// loops_index.html of the last. But only that lists every loop, and of every run.
    fn analysed(&self, run: &Run, own_folder: Option<&str>) -> Vec<Analysed> {
        let reader = self.reader;
        let from_csv = own_folder
            .and_then(|folder| reader.accepted(folder, Neighbour::LOOP_QUALITY, quality::from_csv));
        if !self.has_page || from_csv.is_some() && !run.profile.loops.is_empty() {
            return from_csv.unwrap_or_default();
        }
        let from_page = || reader.accepted("", Neighbour::LOOP_QUALITY_PAGE, quality::from_page);
        let mut analysed = from_csv
            .or_else(|| (run.facts.run_index == 0).then(from_page)?)
            .unwrap_or_default();
        let places = places_of(&analysed);
        for other in self.listed(run) {
            match places.find(&other.row) {
                Some(at) => analysed[at].row.fill_from(&other.row),
                None => analysed.push(other),
            }
        }
        analysed
    }

    fn listed(&self, run: &Run) -> Vec<Analysed> {
        let listed = self
            .loops_page
            .take(self.reader, loops::read, |runs| loops::of_run(runs, run));
        listed.unwrap_or_default()
    }

    fn explain(&self, run: &Run, analysed: &mut [Analysed]) {
        let number = run.facts.run_index as usize;
        let add_causes = |runs: &Vec<Vec<Explained>>| {
            // The causes are static, so those of the first run hold for the same loops of others.
            let Some(explained) = runs.get(number).or(runs.first()) else {
                return Ok(());
            };
            // Only loops_index.html counts the strides.
            let needs_strides = explained.iter().any(Explained::blames_stride);
            let listed = if needs_strides {
                self.listed(run)
            } else {
                Vec::new()
            };
            let (places, of_listed) = (places_of(analysed), places_of(&listed));
            let mut has_met_one = explained.is_empty() || number >= runs.len();
            for own in explained {
                let (module, loop_id) = (own.module.clone(), own.loop_id);
                let key = LoopRow {
                    module,
                    loop_id,
                    ..LoopRow::default()
                };
                if let Some(at) = places.find(&key) {
                    let strided = of_listed.find(&key).and_then(|at| listed[at].strided);
                    (analysed[at].row.causes, has_met_one) = (Some(own.causes(strided)), true);
                }
            }
            if has_met_one {
                Ok(())
            } else {
                Err("its loops are not those of the run".into())
            }
        };
        self.causes_page.take(self.reader, causes::read, add_causes);
    }
}

fn places_of(analysed: &[Analysed]) -> LoopPlaces {
    LoopPlaces::of(analysed.iter().map(|own| &own.row))
}

/// Fails if the loop files do not agree with the `analysed` loops, which then take their place.
fn add_quality(run: &mut Run, analysed: Vec<Analysed>) -> Result<(), Unusable> {
    let whole_s: f64 = run.threads().map(|(.., thread)| thread.time_s()).sum();
    let timed = |own: Analysed| LoopRow {
        sum_s: own.coverage_pct / 100.0 * whole_s,
        ..own.row
    };
    let analysed: Vec<_> = analysed.into_iter().map(timed).collect();

    let loops = &mut run.profile.loops;
    let places = LoopPlaces::of(loops.iter());
    // Coverage is rounded, and counts the threads that MAQAO hides.
    let is_in_files = |row: &LoopRow| {
        places.find(row).map_or(0.0, |at| loops[at].sum_s)
            >= 0.95 * row.sum_s - 0.001 * whole_s - 0.05
    };
    let (has_files, agrees) = (!loops.is_empty(), analysed.iter().all(is_in_files));
    if has_files && agrees {
        for (at, row) in analysed
            .iter()
            .filter_map(|row| Some((places.find(row)?, row)))
        {
            loops[at].fill_from(row);
        }
    } else {
        *loops = analysed;
    }
    profile::price_loops(run);
    let reason = "they lack time that MAQAO's summary of the loops has";
    if agrees || !has_files {
        Ok(())
    } else {
        Err(reason.into())
    }
}
