//! Where a run's threads spent their time, and what each function adds to the imbalance.

use super::{Run, cores, family};
use crate::base::ratio;
use crate::schema::{FunctionRow, LoopRow, Metrics, RunFacts, sets};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// Where a run's functions come from, the best source last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// fcts_and_loops.html, which has no thread's own times.
    Run,
    /// The pages under `topo/`.
    Page,
    Csv,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Page => "page",
            Self::Csv => "csv",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Run, Self::Page, Self::Csv]
            .into_iter()
            .find(|origin| origin.name() == name)
    }
}

/// The functions of all of a run's threads, or of none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// A repair of the `functions` file loses this, and the locations too.
    pub origin: Option<Origin>,
    /// In the order in which `times` first names them.
    pub functions: Vec<Function>,
    /// By thread, with one for each function that the thread ran.
    pub times: Vec<FunctionTime>,
    /// One for each function, in place of `times`, if they are of [`Origin::Run`].
    pub totals: Vec<FunctionTotal>,
    pub loops: Vec<LoopRow>,
}

/// A function's time over all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FunctionTotal {
    pub threads: i32,
    pub sum_s: f64,
    pub max_s: Option<f64>,
    pub wait_s: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Function {
    pub module: String,
    pub name: String,
    pub location: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FunctionTime {
    /// A place in [`Run::threads`].
    pub thread: u32,
    /// A place in [`Profile::functions`].
    pub function: u32,
    pub time_s: f64,
    pub wait_s: f64,
}

impl FunctionTime {
    pub fn useful_s(&self) -> f64 {
        self.time_s - self.wait_s
    }
}

impl Profile {
    /// The sum of `function_threads`.
    pub fn function_listings(&self) -> u32 {
        let of_totals = self.totals.iter().map(|total| total.threads.unsigned_abs());
        of_totals.fold(self.times.len() as u32, u32::saturating_add)
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.loops.is_empty()
    }
}

/// The workers' time inside MPI and the threading runtimes, by their functions. A run that has
/// lost those, as in a converted file, has it in its summary.
pub(crate) fn waiting_s(run: &Run) -> Option<f64> {
    let profile = &run.profile;
    let of_workers = profile
        .times
        .iter()
        .filter(|time| !run.thread_arrays.is_helper.get(time.thread as usize))
        .map(|time| time.wait_s);
    let of_totals = profile.totals.iter().map(|total| total.wait_s);
    let by_functions = of_workers.chain(of_totals).reduce(|sum, wait| sum + wait);
    by_functions.or_else(|| noted_waiting_s(&run.facts))
}

pub(super) fn noted_waiting_s(facts: &RunFacts) -> Option<f64> {
    let text = sets::member(facts.summary.as_deref()?, sets::FUNCTION_WAIT)?;
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite())
}

/// Notes [`waiting_s`] in the summary of a run whose threads do not state their own waiting. So
/// the table `threads` alone gives every metric.
pub(super) fn note_waiting(run: &mut Run) {
    let has_categories = run
        .workers()
        .all(|(.., thread)| thread.useful_s().is_some());
    let waiting_s = if has_categories { None } else { waiting_s(run) };
    if waiting_s == noted_waiting_s(&run.facts) {
        return;
    }
    let mut summary = cores::summary_of(&run.facts);
    match waiting_s {
        Some(seconds) => summary.insert(sets::FUNCTION_WAIT.to_owned(), seconds.to_string()),
        None => summary.remove(sets::FUNCTION_WAIT),
    };
    run.facts.summary = sets::to_cell(&summary);
}

/// Whether [`note_waiting`] would change a stored run, by its row of `runs`.
pub(super) fn lacks_note_of_waiting(facts: &RunFacts, metrics: &Metrics) -> bool {
    metrics.wait_pct.is_none() && metrics.wait_core_h.is_some() && noted_waiting_s(facts).is_none()
}

/// Finds a loop among those of another source.
pub(crate) struct LoopPlaces {
    by_id: HashMap<i32, Vec<PlacedLoop>>,
}

struct PlacedLoop {
    module: String,
    function: String,
    place: usize,
}

impl PlacedLoop {
    /// Whether `row`, which has the same id, is this loop.
    fn is(&self, row: &LoopRow) -> bool {
        // Up to 2.12, some files call the executable this, and others by its name.
        const UNNAMED: &str = "binary";
        let is_unnamed = self.module == UNNAMED || row.module == UNNAMED;
        self.module == row.module || is_unnamed && self.function == row.function
    }
}

impl LoopPlaces {
    pub fn from_loops<'a>(loops: impl IntoIterator<Item = &'a LoopRow>) -> Self {
        let mut by_id = HashMap::<_, Vec<_>>::default();
        for (place, row) in loops.into_iter().enumerate() {
            by_id.entry(row.loop_id).or_default().push(PlacedLoop {
                module: row.module.clone(),
                function: row.function.clone(),
                place,
            });
        }
        Self { by_id }
    }

    pub fn find(&self, row: &LoopRow) -> Option<usize> {
        let with_same_id = self.by_id.get(&row.loop_id)?;
        let found = with_same_id.iter().find(|placed| placed.is(row))?;
        Some(found.place)
    }
}

/// Fills `vector_gain_s` and `time_pct`.
pub(crate) fn price_loops(run: &mut Run) {
    if run.profile.loops.is_empty() {
        return;
    }
    let workers = f64::from(run.facts.workers);
    let summed_time_s = run.summed_time_s();
    for row in &mut run.profile.loops {
        row.time_pct = ratio(100.0 * row.sum_s, summed_time_s);
        row.vector_gain_s = row
            .vector_speedup
            .map(|speedup| row.sum_s / workers * (1.0 - 1.0 / speedup));
    }
}

/// The place of the worker with the most useful time in functions. The longest time would not do:
/// spinning makes that arbitrary.
pub(crate) fn critical_thread(run: &Run) -> Option<usize> {
    let mut useful = vec![0.0; run.facts.threads as usize];
    for time in &run.profile.times {
        useful[time.thread as usize] += time.useful_s();
    }
    let mut critical = None;
    for (place, (.., thread)) in run.threads().enumerate() {
        if !thread.is_helper() && critical.is_none_or(|best| useful[place] > useful[best]) {
            critical = Some(place);
        }
    }
    critical
}

/// The run's rows of `functions`, in the order of [`Profile::functions`].
pub(crate) fn function_rows(run: &Run) -> Vec<FunctionRow> {
    let profile = &run.profile;
    let blank = |function: &Function| FunctionRow {
        module: function.module.clone(),
        function: function.name.clone(),
        family: family::family_name(&function.module, &function.name),
        location: function.location.clone(),
        origin: profile.origin.map(|origin| origin.name().to_owned()),
        ..Default::default()
    };
    let mut rows: Vec<_> = profile.functions.iter().map(blank).collect();
    if profile.totals.is_empty() {
        add_times(run, &mut rows);
    }
    for (row, total) in rows.iter_mut().zip(&profile.totals) {
        row.function_threads = total.threads;
        row.sum_s = total.sum_s;
        row.max_s = total.max_s;
        row.wait_s = total.wait_s;
        row.work_s = (total.sum_s - total.wait_s) / f64::from(run.facts.workers);
        // Where it waits, nothing says how much of the longest time was useful.
        let longest = total.max_s.filter(|_| total.wait_s == 0.0);
        row.spread_s = longest.map(|longest| (longest - row.work_s).max(0.0));
    }
    let summed_time_s = run.summed_time_s();
    for row in &mut rows {
        row.time_pct = ratio(100.0 * row.sum_s, summed_time_s);
    }
    rows
}

/// Sums up the threads' own times in the `rows` of their functions.
fn add_times(run: &Run, rows: &mut [FunctionRow]) {
    let critical = critical_thread(run);
    let mut most_useful = vec![0.0_f64; rows.len()];
    let mut on_critical = vec![0.0; rows.len()];
    for time in &run.profile.times {
        let function = time.function as usize;
        let thread = time.thread as usize;
        let row = &mut rows[function];
        row.function_threads += 1;
        row.sum_s += time.time_s;
        row.max_s = Some(row.max_s.unwrap_or(0.0).max(time.time_s));
        row.wait_s += time.wait_s;
        if !run.thread_arrays.is_helper.get(thread) {
            row.work_s += time.useful_s();
            most_useful[function] = most_useful[function].max(time.useful_s());
        }
        if Some(thread) == critical {
            on_critical[function] = time.useful_s();
        }
    }
    for (function, row) in rows.iter_mut().enumerate() {
        row.work_s /= f64::from(run.facts.workers);
        row.excess_s = Some(on_critical[function] - row.work_s);
        row.spread_s = Some((most_useful[function] - row.work_s).max(0.0));
    }
}
