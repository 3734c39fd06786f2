//! fcts_and_loops.html: each function's time over all threads of a run.

use super::OTHER_RUN;
use super::shares::{Share, ShareColumns, check};
use crate::base::ratio;
use crate::input::parse::functions::Shares;
use crate::input::parse::neighbours::{Unusable, seconds};
use crate::input::parse::tables::TitledTable;
use crate::model::profile::{Function, FunctionTotal, Origin};
use crate::model::{Profile, Run};
use foldhash::HashMap;

pub(crate) struct Listed {
    function: Function,
    share: Share,
    /// `None` before 2.14.
    categories: Option<Shares>,
}

/// The functions of each run. The rows below a function are its loops.
pub(crate) fn read(page: &str) -> Result<Vec<Vec<Listed>>, Unusable> {
    let table = TitledTable::find(page, &["Name", "Module"])?;
    let columns = ShareColumns::of(&table, "Inclusive")?;
    let of_categories = table.columns_of_runs(&["Categories"]);
    let mut runs = Vec::from_iter((0..columns.runs()).map(|_| Vec::new()));
    let mut cells = Vec::new();
    for row in table.rows().filter(|row| row.depth() == 1) {
        table.read(row, &mut cells)?;
        let function = Function {
            module: cells[1].text().into(),
            name: cells[0].text().into(),
            location: None,
        };
        for (run, listed) in runs.iter_mut().enumerate() {
            if let Some(share) = columns.read(&cells, run)? {
                let categories = of_categories
                    .get(run)
                    .and_then(|&at| categories(&cells[at].text()));
                listed.push(Listed {
                    function: function.clone(),
                    share,
                    categories,
                });
            }
        }
    }
    Ok(runs)
}

/// `Pthread (%): 83.46 Exe (%): 16.54`; `None` for `NA`.
fn categories(text: &str) -> Option<Shares> {
    let mut pieces = text.split(" (%):");
    let (mut name, mut shares) = (pieces.next()?, None::<Shares>);
    for piece in pieces.map(str::trim) {
        let (percent, next) = piece.split_once(' ').unwrap_or((piece, ""));
        shares
            .get_or_insert_default()
            .add(name.trim(), seconds(percent)?.min(100.0) / 100.0);
        name = next;
    }
    shares
}

/// The functions of `run`, and the share of its Pthread time that was work.
pub(crate) fn profile(runs: &[Vec<Listed>], run: &Run) -> Result<(Profile, f64), Unusable> {
    let listed = runs.get(run.facts.run_index as usize).ok_or(OTHER_RUN)?;
    check(listed.iter().map(|row| row.share), run)?;
    let mut profile = Profile {
        origin: listed.first().map(|_| Origin::Run),
        ..Profile::default()
    };
    let (whole_s, mut places) = (run.summed_time_s(), HashMap::default());
    let (mut pthread_s, mut miscounted_s) = (0.0, 0.0);
    for Listed {
        function,
        share,
        categories,
    } in listed
    {
        // Two functions can share a name, above all one that is cut short.
        let place = *places
            .entry((&function.module, &function.name))
            .or_insert_with(|| {
                profile.functions.push(function.clone());
                profile.totals.push(FunctionTotal::default());
                profile.totals.len() - 1
            });
        let (total, sum_s) = (
            &mut profile.totals[place],
            share.coverage_pct / 100.0 * whole_s,
        );
        let shares = categories.unwrap_or(Shares::by_module(&function.module));
        let (waiting, miscounted) = shares.waiting_in(&function.module);
        let max_s = share.max_s.or((share.threads == Some(1)).then_some(sum_s));
        total.threads = total.threads.max(share.threads.unwrap_or(1));
        total.max_s = max_s.map(|max_s| max_s.max(total.max_s.unwrap_or(0.0)));
        total.sum_s += sum_s;
        total.wait_s += sum_s * waiting;
        pthread_s += sum_s * shares.pthread;
        miscounted_s += sum_s * miscounted;
    }
    Ok((profile, ratio(miscounted_s, pthread_s).unwrap_or(0.0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn categories_are_read_by_name() {
        let shares =
            categories("Pthread (%): 75.00   libx.so (%): 0.00 OMP (%): 25.00").expect("shares");
        assert_eq!(shares.waiting_in("libc.so.6"), (1.0, 0.0));
        assert_eq!(shares.waiting_in("app"), (0.25, 0.75));
        assert!(categories("NA").is_none());
    }
}
