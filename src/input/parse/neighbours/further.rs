//! The rows of index.html that go into the column `summary`, under one name for all versions.

use super::{Summary, text};

use crate::schema::sets::SYSTEM_FACTS;

/// The title of each of the figures has one of these, so other rows need not be read.
pub(super) const MARKS: [&str; 3] = ["Vectorised", "Perfect", "(%)"];

const FIGURES: [(&str, &[&str]); 10] = [
    ("speedup_if_fully_vectorised", &["Fully Vectorised"]),
    ("speedup_if_fp_vectorised", &["FP Vectorised"]),
    (
        "speedup_if_perfect_runtime",
        &["Perfect OpenMP + MPI + Pthread", "Perfect OpenMP/MPI/Pthread/TBB"],
    ),
    (
        "speedup_if_perfect_runtime_and_balance",
        &[
            "Perfect OpenMP + MPI + Pthread + Perfect Load Distribution",
            "Perfect OpenMP/MPI/Pthread/TBB + Perfect Load Distribution",
        ],
    ),
    ("array_access_efficiency", &["Array Access Efficiency (%)"]),
    ("user_time", &["Time in user code (%)"]),
    ("loops_time", &["Time in analyzed loops (%)", "Time in loops (%)"]),
    ("compilation_options", &["Compilation Options Score (%)"]),
    ("affinity_stability", &["Affinity Stability (%)"]),
    ("activity_ratio", &["Activity Ratio (%)"]),
];

/// Takes the value of the row `title`, if that is one of the list.
pub(super) fn note(summary: &mut Summary, title: &str, value: &str) {
    if let Some((name, _)) =
        SYSTEM_FACTS.iter().chain(&FIGURES).find(|(_, titles)| titles.contains(&title))
        && let Some(value) = text(value)
        && value != "Not Available"
    {
        summary.further.insert((*name).to_owned(), value);
    }
}
