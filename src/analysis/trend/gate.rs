//! What keeps the gate of `trend` from looking at the newest runs.

use super::history::FEWEST_RUNS;
use super::{Findings, Placed};
use crate::analysis::blindness::Blindness;
use crate::analysis::groups;
use crate::analysis::run::Run;
use crate::base::text::for_shell;
use foldhash::HashSet;

/// `is_recent` tells the runs that `--since` leaves.
pub(super) fn blind_spots(
    found: &Findings<'_>,
    placed: &Placed<'_>,
    is_recent: impl Fn(Run<'_>) -> bool,
) -> Vec<Blindness> {
    let mut spots = Vec::new();
    for runs in placed.unjudged_ends() {
        let newest = runs[runs.len() - 1];
        if is_recent(newest) {
            spots.push(lacking(found, &runs, newest));
        }
    }
    for history in found.gated() {
        if let newest @ [first, ..] = history.newest_suspects() {
            spots.push(Blindness::of_suspects(
                newest,
                &groups::described(first, &found.keys),
            ));
        }
    }
    if spots.is_empty() && found.gated().next().is_none() {
        spots.push(Blindness::new(
            "no run is as late as --since",
            "ingest the newest runs, or give an earlier --since; ovq \"show max(run_date)\"{lake} tells the last",
        ));
    }
    spots.extend(scattered_apps(found));
    spots
}

fn lacking(found: &Findings<'_>, runs: &[Run<'_>], newest: Run<'_>) -> Blindness {
    let lacked = match &found.order.along {
        Some(along) if found.order.place_of(newest).is_null() => along,
        _ => &found.metric.name,
    };
    let id = newest.short_id();
    let remedy = match lacked
        .strip_prefix("tag.")
        .map(|key| for_shell(&format!("{key}=VALUE")))
    {
        Some(tag) => format!("give each its value, as in ovq label {id} --tag {tag}{{lake}}"),
        None => format!(
            "ingest their whole experiments, or take them out, as in ovq remove {id}{{lake}}"
        ),
    };
    let (app, ids) = (newest.app, groups::ids(runs));
    Blindness::new(
        format!("the newest runs of {app} have no {lacked}: {ids}"),
        remedy,
    )
}

/// The apps of the newest night that have run on many nights, each time as another series.
fn scattered_apps(found: &Findings<'_>) -> Vec<Blindness> {
    let night = |run: Run<'_>| found.order.night_of(run);
    let lasts = found.histories.iter().map(|history| history.newest());
    let Some(newest) = lasts
        .max_by(|a, b| found.order.compare_runs(a, b))
        .map(night)
    else {
        return Vec::new();
    };
    let mut spots = Vec::new();
    for histories in groups::gather(&found.histories, |history| history.runs[0].app) {
        let nights: HashSet<_> = histories
            .iter()
            .map(|history| night(history.runs[0]))
            .collect();
        let spans_two = histories
            .iter()
            .any(|history| night(history.runs[0]) != night(history.newest()));
        if spans_two || nights.len() < FEWEST_RUNS || !nights.contains(&newest) {
            continue;
        }
        let firsts: Vec<_> = histories.iter().map(|history| history.runs[0]).collect();
        let key = groups::splitting_key(&firsts, &found.keys).unwrap_or("machine_kind");
        let others = groups::without(&found.keys, key);
        let others = if others.is_empty() {
            "app".to_owned()
        } else {
            others.join(",")
        };
        let (app, nights) = (firsts[0].app, nights.len());
        spots.push(Blindness::new(
            format!("{app} has run on {nights} nights, each time with another {key}"),
            format!(
                "to judge them as one series, give --by {}",
                for_shell(&others)
            ),
        ));
    }
    spots
}
