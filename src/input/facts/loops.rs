//! Gives a run's loops their quality and their causes. A run without loop files gets the loops that
//! MAQAO has analysed, and no others.

use super::reader::{LazyPage, Reader};
use crate::input::files::Neighbour;
use crate::input::parse::neighbours::Unusable;
use crate::input::parse::neighbours::quality::{self, Analysed};
use crate::input::parse::pages::causes::{self, Explained};
use crate::input::parse::pages::loops;
use crate::model::profile::LoopPlaces;
use crate::model::{Run, profile};
use crate::schema::{LoopRow, Record};

/// The loop files must have at least this share of the time that MAQAO's summary gives a loop. The
/// summary also counts the threads that MAQAO hides.
const LEAST_SHARE_IN_FILES: f64 = 0.95;
/// The summary rounds its coverage, which is a share of the run.
const ROUNDING_SHARE: f64 = 0.001;
/// The loop files of old versions round their times.
const ROUNDING_S: f64 = 0.05;

pub(super) struct LoopSources<'a> {
    reader: &'a Reader<'a>,
    has_page: bool,
    loops_page: LazyPage<Vec<Vec<Analysed>>>,
    causes_page: LazyPage<Vec<Vec<Explained>>>,
}

impl<'a> LoopSources<'a> {
    pub fn new(reader: &'a Reader<'a>, has_page: bool) -> Self {
        Self {
            reader,
            has_page,
            loops_page: LazyPage::new(Neighbour::LOOPS_PAGE),
            causes_page: LazyPage::new(Neighbour::CAUSES_PAGE),
        }
    }

    /// `run_folder` is the run's folder in `shared/`.
    pub fn read(&self, run: &mut Run, run_folder: Option<&str>) {
        let mut analysed = self.read_analysed(run, run_folder);
        if analysed.is_empty() {
            return;
        }
        if self.has_page {
            self.causes_page.take(self.reader, causes::read, |runs| {
                self.add_causes(runs, run, &mut analysed)
            });
        }
        let analysed = with_times(analysed, run);
        self.add_quality(run, analysed);
        profile::price_loops(run);
    }

    /// For a loop with several paths, MAQAO's summary has the figures of the first path, and
    /// loops_index.html those of the last. So the summary is preferred. But only loops_index.html
    /// lists every loop, and every run.
    fn read_analysed(&self, run: &Run, run_folder: Option<&str>) -> Vec<Analysed> {
        let reader = self.reader;
        let mut summary = run_folder.and_then(|folder| {
            reader.read_or_warn(folder, Neighbour::LOOP_QUALITY, quality::from_csv)
        });
        let has_loop_files = !run.profile.loops.is_empty();
        if !self.has_page || summary.is_some() && has_loop_files {
            return summary.unwrap_or_default();
        }
        if summary.is_none() && run.facts.run_index == 0 {
            summary = reader.read_or_warn("", Neighbour::LOOP_QUALITY_PAGE, quality::from_page);
        }
        let mut analysed = summary.unwrap_or_default();
        let places = places_of(&analysed);
        for listed in self.read_index(run) {
            match places.find(&listed.row) {
                Some(place) => analysed[place].row.fill_from(&listed.row),
                None => analysed.push(listed),
            }
        }
        analysed
    }

    /// The loops of `run` in loops_index.html.
    fn read_index(&self, run: &Run) -> Vec<Analysed> {
        self.loops_page
            .take(self.reader, loops::read, |runs| loops::of_run(runs, run))
            .unwrap_or_default()
    }

    fn add_causes(
        &self,
        runs: &[Vec<Explained>],
        run: &Run,
        analysed: &mut [Analysed],
    ) -> Result<(), Unusable> {
        let of_this_run = runs.get(run.facts.run_index as usize);
        // Causes follow from the code alone, so those of the first run hold for the other runs too.
        let Some(explained_loops) = of_this_run.or(runs.first()) else {
            return Ok(());
        };
        // Only loops_index.html counts the strides.
        let mut listed = Vec::new();
        if explained_loops.iter().any(Explained::blames_stride) {
            listed = self.read_index(run);
        }
        let analysed_places = places_of(analysed);
        let listed_places = places_of(&listed);
        let mut has_matched = false;
        for explained in explained_loops {
            let key = LoopRow {
                module: explained.module.clone(),
                loop_id: explained.loop_id,
                ..LoopRow::default()
            };
            if let Some(place) = analysed_places.find(&key) {
                let strided = listed_places
                    .find(&key)
                    .and_then(|place| listed[place].strided);
                analysed[place].row.causes = Some(explained.causes(strided));
                has_matched = true;
            }
        }
        if !has_matched && of_this_run.is_some_and(|loops| !loops.is_empty()) {
            return Err("its loops are not those of the run".into());
        }
        Ok(())
    }

    /// The `analysed` loops take the place of the loop files if those lack some of their time.
    fn add_quality(&self, run: &mut Run, analysed: Vec<LoopRow>) {
        let slack_s = ROUNDING_SHARE * run.summed_time_s() + ROUNDING_S;
        let loops = &mut run.profile.loops;
        if loops.is_empty() {
            *loops = analysed;
            return;
        }
        let places = LoopPlaces::from_loops(loops.iter());
        let files_agree = analysed.iter().all(|row| {
            let in_files_s = places.find(row).map_or(0.0, |place| loops[place].sum_s);
            in_files_s >= LEAST_SHARE_IN_FILES * row.sum_s - slack_s
        });
        if !files_agree {
            *loops = analysed;
            let message = "the loop files were not used: they lack time that MAQAO's summary of the loops has";
            self.reader.warn("loop files", message.to_owned());
            return;
        }
        for row in &analysed {
            if let Some(place) = places.find(row) {
                loops[place].fill_from(row);
            }
        }
    }
}

fn places_of(loops: &[Analysed]) -> LoopPlaces {
    LoopPlaces::from_loops(loops.iter().map(|analysed| &analysed.row))
}

/// Turns each loop's coverage into seconds.
fn with_times(loops: Vec<Analysed>, run: &Run) -> Vec<LoopRow> {
    let summed_time_s = run.summed_time_s();
    loops
        .into_iter()
        .map(|analysed| LoopRow {
            sum_s: analysed.coverage_pct / 100.0 * summed_time_s,
            ..analysed.row
        })
        .collect()
}
