//! What a run's loops say: which are slow, and what limits them.

use super::Detail;
use super::functions::LEAST_KEPT_SHARE;
use super::kinds::LEAST_TRACE;
use crate::analysis::groups;
use crate::analysis::run::RunRow;
use crate::model::{family, location, modules};
use crate::table::typed::typed_row;

/// MAQAO's estimate for whole vectors counts from here.
const LEAST_VECTOR_SPEEDUP: f64 = 1.2;
/// Below this, another unit soon limits the loop in the divider's place.
const LEAST_DIVIDER_SPEEDUP: f64 = 1.5;
/// The page of a loop is read if it has this share of the run's time.
const HOT_SHARE: f64 = 0.05;

typed_row! {
    pub(super) struct LoopFigures<'a> {
        from LoopRow {
            module: &'a str,
            function: &'a str,
            loop_id: i32,
            location: Option<&'a str>,
            sum_s: f64,
            max_s: Option<f64>,
            vector_speedup: Option<f64>,
            vectorised_pct: Option<f64>,
            vector_use_pct: Option<f64>,
            causes: Option<&'a str>,
            divider_speedup: Option<f64>,
            is_atomic: Option<bool>,
        }
    }
}

pub(super) struct Loops {
    /// Whether MAQAO has estimated a speed-up for any loop.
    pub are_analysed: bool,
    /// Whether a hot loop's page was read, or no loop is hot.
    pub have_their_pages: bool,
    /// The places that are hot, or that could save some time.
    pub places: Vec<LoopPlace>,
    pub times: Vec<LoopTime>,
}

/// The loops at the same source lines, such as a vector body and its tail. Times are those of the
/// mean worker.
#[derive(Default)]
pub(super) struct LoopPlace {
    /// `None` where MAQAO names no function.
    pub family: Option<String>,
    pub location: Option<String>,
    pub time_s: f64,
    /// The time in those of the loops that have an atomic instruction.
    pub atomic_s: f64,
    pub by_vectors: Saving,
    pub by_multiplying: Saving,
    pub hottest: HottestLoop,
    /// These three are of the loop that vectors would help most.
    pub vectorised_pct: Option<f64>,
    pub vector_use_pct: Option<f64>,
    pub causes: Option<String>,
}

/// The loop with the most time at one place.
#[derive(Default)]
pub(super) struct HottestLoop {
    pub module: String,
    pub vectorised_pct: Option<f64>,
    /// MAQAO's estimate for whole vectors, if that is worth a finding.
    pub vector_speedup: Option<f64>,
    pub is_analysed: bool,
}

/// What one change could save in the loops that it would help.
#[derive(Clone, Copy, Default)]
pub(super) struct Saving {
    pub time_s: f64,
    pub gain_s: f64,
}

/// The longest time of one worker in the loops at one place.
pub(crate) struct LoopTime {
    pub family: Option<String>,
    pub location: Option<String>,
    pub longest_s: f64,
}

impl Saving {
    fn add(&mut self, time_s: f64, speedup: f64) {
        self.time_s += time_s;
        self.gain_s += time_s * (1.0 - 1.0 / speedup);
    }

    pub fn speedup(self) -> f64 {
        self.time_s / (self.time_s - self.gain_s)
    }
}

impl LoopFigures<'_> {
    fn useful_vector_speedup(&self) -> Option<f64> {
        self.vector_speedup
            .filter(|&speedup| speedup >= LEAST_VECTOR_SPEEDUP)
    }

    fn vector_saving_s(&self) -> f64 {
        self.sum_s * (1.0 - 1.0 / self.useful_vector_speedup().unwrap_or(1.0))
    }

    /// Where a page has only the sum, the mean worker's time stands in.
    fn longest_s(&self, workers: f64) -> f64 {
        self.max_s.unwrap_or(self.sum_s / workers)
    }

    fn family(&self) -> Option<String> {
        let is_named = !["", "NA"].contains(&self.function);
        is_named.then(|| family::family_name(self.module, self.function))
    }

    /// Its lines, or its number if it has neither lines nor a function.
    fn lines(&self, has_family: bool) -> Option<String> {
        match self.location {
            Some(ranges) => Some(location::named(ranges)),
            None if has_family => None,
            None => Some(format!("loop {} of {}", self.loop_id, self.module)),
        }
    }

    fn place(&self) -> (Option<String>, Option<String>) {
        let family = self.family();
        let lines = self.lines(family.is_some());
        (family, lines)
    }
}

impl Loops {
    pub fn new(rows: &[LoopFigures<'_>], run: &RunRow<'_>, detail: Detail) -> Self {
        let workers = f64::from(run.workers);
        let hot_s = HOT_SHARE * run.mean_time_s;
        let mut loops = Self {
            are_analysed: rows.iter().any(|row| row.vector_speedup.is_some()),
            have_their_pages: rows.iter().any(|row| row.is_atomic.is_some())
                || rows.iter().all(|row| row.sum_s / workers < hot_s),
            places: Vec::new(),
            times: Vec::new(),
        };
        // Several small loops can share their lines, and so add up to a finding.
        let least_s = LEAST_KEPT_SHARE * run.time_s();
        let of_user = rows
            .iter()
            .filter(|row| row.longest_s(workers) >= least_s && !modules::is_of_system(row.module));
        for rows in groups::gather(of_user, |row| row.place()) {
            let place = LoopPlace::new(&rows, workers);
            if detail == Detail::ForFixes {
                loops.times.push(LoopTime {
                    family: place.family.clone(),
                    location: place.location.clone(),
                    longest_s: rows.iter().map(|row| row.longest_s(workers)).sum(),
                });
            }
            if place.time_s >= hot_s || place.largest_gain_s() >= LEAST_TRACE * run.time_s() {
                loops.places.push(place);
            }
        }
        loops
    }
}

impl LoopPlace {
    /// `rows` is not empty.
    fn new(rows: &[&LoopFigures<'_>], workers: f64) -> Self {
        let mut chief = rows[0];
        let mut hottest = rows[0];
        let mut place = Self::default();
        for &row in rows {
            if row.vector_saving_s() > chief.vector_saving_s() {
                chief = row;
            }
            if row.sum_s > hottest.sum_s {
                hottest = row;
            }
            place.add(row, row.sum_s / workers);
        }
        (place.family, place.location) = chief.place();
        place.hottest = HottestLoop {
            module: hottest.module.to_owned(),
            vectorised_pct: hottest.vectorised_pct,
            vector_speedup: hottest.useful_vector_speedup(),
            is_analysed: hottest.vector_speedup.is_some(),
        };
        place.vectorised_pct = chief.vectorised_pct;
        place.vector_use_pct = chief.vector_use_pct;
        place.causes = chief.causes.map(str::to_owned);
        place
    }

    fn add(&mut self, row: &LoopFigures<'_>, time_s: f64) {
        self.time_s += time_s;
        if row.is_atomic == Some(true) {
            // MAQAO takes an atomic instruction for a cheap one, so its estimates do not hold.
            self.atomic_s += time_s;
            return;
        }
        if let Some(speedup) = row.useful_vector_speedup() {
            self.by_vectors.add(time_s, speedup);
        }
        if let Some(speedup) = row.divider_speedup
            && speedup >= LEAST_DIVIDER_SPEEDUP
        {
            self.by_multiplying.add(time_s, speedup);
        }
    }

    fn largest_gain_s(&self) -> f64 {
        self.atomic_s
            .max(self.by_vectors.gain_s)
            .max(self.by_multiplying.gain_s)
    }
}
