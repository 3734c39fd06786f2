//! Which functions a difference in time is in.
//!
//! A run's wall time is its critical thread's useful time in each function, that thread's waiting,
//! and the time that it was off a CPU. So the changes of these add up to the change of the wall
//! time. Functions are matched by family, since compilers rename them.

use super::Pair;
use crate::analysis;
use crate::base::error::Result;
use crate::model::{Run, RunId, family, modules, profile};
use crate::query::Chosen;
use foldhash::HashMap;
use std::collections::BTreeMap;

pub(crate) const WAITING: &str = "(waiting)";
pub(crate) const OFF_CPU: &str = "(off CPU)";
/// The pages under `topo/` leave small functions and the kernel out.
const NOT_LISTED: &str = "(not listed)";

/// By name: the seconds, and the module of a family.
type Times = BTreeMap<String, (f64, Option<String>)>;

/// Where one run's time went.
#[derive(Default)]
struct Account {
    families: Times,
    modules: Times,
}
/// Libraries go by their name without a version, and the executable by none, since it is renamed.
fn module_name(module: &str) -> &str {
    if modules::is_program(module) {
        "the program"
    } else {
        family::library_name(module)
    }
}

impl Account {
    fn of(run: &Run) -> Option<Self> {
        let critical = profile::critical_thread(run).filter(|_| !run.profile.times.is_empty())?;
        let (.., thread) = run.threads().nth(critical)?;
        let mut account = Self::default();
        let (mut listed, mut waiting) = (0.0, 0.0);
        for time in run
            .profile
            .times
            .iter()
            .filter(|time| time.thread as usize == critical)
        {
            let function = &run.profile.functions[time.function as usize];
            let module = module_name(&function.module);
            (listed, waiting) = (listed + time.time_s, waiting + time.wait_s);
            if time.useful_s() > 1e-6 * time.time_s {
                let known = account
                    .families
                    .entry(family::of(&function.module, &function.name));
                known.or_insert((0.0, Some(module.to_owned()))).0 += time.useful_s();
                account.modules.entry(module.to_owned()).or_default().0 += time.useful_s();
            }
        }
        let mut note =
            |name: &str, seconds| account.families.insert(name.to_owned(), (seconds, None));
        note(WAITING, waiting);
        if thread.time_s() - listed > 0.05 + 0.005 * thread.time_s() {
            note(NOT_LISTED, thread.time_s() - listed);
        }
        let longest = run
            .workers()
            .map(|(.., thread)| thread.time_s())
            .fold(0.0, f64::max);
        let rest = run.facts.wall_time_s.unwrap_or(longest)
            - account
                .families
                .values()
                .map(|(seconds, _)| seconds)
                .sum::<f64>();
        account.families.insert(OFF_CPU.to_owned(), (rest, None));
        Some(account)
    }
}

/// The mean time of a family or a module on each side; `None` where no run has it.
pub(crate) struct Change {
    pub name: String,
    pub module: Option<String>,
    pub times: [Option<f64>; 2],
}

impl Change {
    pub fn seconds(&self) -> f64 {
        self.times[1].unwrap_or(0.0) - self.times[0].unwrap_or(0.0)
    }
}

/// The changes in one pair, the largest first.
pub(crate) struct Changes {
    /// The pair's place.
    pub pair: usize,
    pub families: Vec<Change>,
    pub modules: Vec<Change>,
    /// Runs of the pair that have no functions, and are left out of the means.
    pub runs_without: usize,
}

/// The changes of those `pairs` that have functions on both sides.
pub(super) fn changes<'p>(
    sides: [Chosen<'_>; 2],
    pairs: &[(usize, &Pair<'p>)],
) -> Result<Vec<Changes>> {
    let id = |run: &analysis::run::Run<'_>| RunId::parse(run.run_id);
    let mut accounts = [HashMap::default(), HashMap::default()];
    for (side, (chosen, accounts)) in sides.iter().zip(&mut accounts).enumerate() {
        let wanted: foldhash::HashSet<_> = pairs
            .iter()
            .flat_map(|(_, pair)| &pair.sides()[side].runs)
            .filter_map(id)
            .collect();
        let (source, profiled) = (chosen.session.source, chosen.session.source.profiled_runs());
        source.whole_runs(
            &|id| wanted.contains(id) && profiled.contains(id),
            &mut |id, run| {
                accounts.extend(Account::of(&run).map(|account| (id, account)));
                Ok(())
            },
        )?;
    }
    let mut all = Vec::new();
    for &(place, pair) in pairs {
        let known = [0, 1].map(|side| {
            let runs = pair.sides()[side].runs.iter();
            Vec::from_iter(runs.filter_map(|run| accounts[side].get(&id(run)?)))
        });
        if known.iter().all(|side| !side.is_empty()) {
            let runs_without = pair.a.runs.len() + pair.b.runs.len() - known.concat().len();
            let (families, modules) = (
                means(&known, |own| &own.families),
                means(&known, |own| &own.modules),
            );
            all.push(Changes {
                pair: place,
                families,
                modules,
                runs_without,
            });
        }
    }
    Ok(all)
}

fn means(sides: &[Vec<&Account>; 2], times: fn(&Account) -> &Times) -> Vec<Change> {
    let mut changes = BTreeMap::new();
    for (side, accounts) in sides.iter().enumerate() {
        for (name, (seconds, module)) in accounts.iter().flat_map(|account| times(account)) {
            let new = || Change {
                name: name.clone(),
                module: module.clone(),
                times: [None; 2],
            };
            let change = changes.entry(name).or_insert_with(new);
            *change.times[side].get_or_insert(0.0) += seconds / accounts.len() as f64;
        }
    }
    let mut changes: Vec<_> = changes.into_values().collect();
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes
}
