//! `contention`: the same work takes longer in all as the workers grow in number. Only a scaling
//! study shows it, since to one run all of that time looks useful.

use super::{Fault, Finding};
use crate::analysis::diagnosis::Figures;
use crate::analysis::diagnosis::functions::Functions;
use crate::analysis::groups;
use crate::analysis::run::Run;
use foldhash::HashMap;

const LEAST_GROWTH: f64 = 1.5;
/// Work that grows by this share of the workers' growth is that of weak scaling.
const WEAK: f64 = 0.8;

/// The runs of one build on one problem and processor, where their workers differ in number.
pub(in crate::analysis::diagnosis) fn studies<'a>(
    runs: &[Run<'a>],
    figures: &[Figures<'a>],
) -> Vec<Vec<Run<'a>>> {
    let mut studies = groups::gather(runs.iter().copied(), |&run| {
        let build = (run.executable, figures[run.index].compiler_flags);
        (
            run.app,
            build,
            run.machine_kind,
            run.command.as_deref(),
            run.dataset,
        )
    });
    studies.retain(|runs| runs.iter().any(|run| run.workers != runs[0].workers));
    studies
}

/// By the place of each run that has any.
pub(in crate::analysis::diagnosis) fn findings(
    studies: &[Vec<Run<'_>>],
    functions: &HashMap<usize, Functions>,
) -> HashMap<usize, Vec<Finding>> {
    let summed_s = |run: Run<'_>, family: &str| match functions.get(&run.index) {
        _ if family.is_empty() => run.wait_pct.map(|_| run.work_s()),
        all => Some(
            all?.families.iter().find(|own| own.name == family)?.work_s * f64::from(run.workers),
        ),
    };
    let mut found = HashMap::default();
    for runs in studies {
        let fewest = runs.iter().map(|run| run.workers).min().unwrap_or(1);
        let (base, others): (Vec<Run<'_>>, Vec<_>) =
            runs.iter().copied().partition(|run| run.workers == fewest);
        let mut of_base = HashMap::default();
        for run in others {
            // Without functions, the run is one family without a name.
            let families = functions.get(&run.index).map_or(vec![("", &None)], |all| {
                all.families
                    .iter()
                    .map(|own| (own.name.as_str(), &own.location))
                    .collect()
            });
            let finding = |(family, location)| {
                let of_fewest = || groups::median(&base, |run| summed_s(run, family));
                let base_s = (*of_base.entry(family).or_insert_with(of_fewest))?;
                let own_s = summed_s(run, family)?;
                Some(grown(family, (fewest, base_s), (run.workers, own_s))?.at(location))
            };
            found.insert(
                run.index,
                families.into_iter().filter_map(finding).collect(),
            );
        }
    }
    found
}

/// From the workers and the family's summed useful time, in the smallest layout and in another.
fn grown(
    family: &str,
    (fewest, base_s): (i32, f64),
    (workers, summed_s): (i32, f64),
) -> Option<Finding> {
    let growth = crate::stats::ratio(summed_s, base_s)?;
    (LEAST_GROWTH..WEAK * f64::from(workers) / f64::from(fewest)).contains(&growth).then(|| {
        let advice = format!(
            "It takes {summed_s:.2} CPU seconds on {workers} workers, and {base_s:.2} on {fewest}. That is probably \
             memory bandwidth, shared cores, or work that each worker repeats: spread the workers over more \
             sockets to tell which."
        );
        Finding::new(Fault::Contention, family, (summed_s - base_s) / f64::from(workers), advice)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn growth_counts_unless_it_is_slight_or_that_of_weak_scaling() {
        let gain_s = |summed_s| super::grown("f", (1, 12.0), (8, summed_s))?.gain_s;
        assert_eq!([14.0, 44.0, 96.0].map(gain_s), [None, Some(4.0), None]);
    }
}
