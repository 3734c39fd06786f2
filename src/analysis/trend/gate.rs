//! What keeps the gate of `trend` from judging the newest runs.

use super::history::{FEWEST_RUNS, History};
use super::nights::Nights;
use super::since::Since;
use super::{Findings, Placed, replaced};
use crate::analysis::groups;
use crate::analysis::matching::suspects::{self, Expected, RECENT_RUNS};
use crate::analysis::obstacle::Obstacle;
use crate::analysis::run::RunRow;
use crate::base::text::for_shell;

pub(super) fn find_obstacles<'a>(
    found: &Findings<'a>,
    placed: &'a Placed<'a>,
    since: &Since<'_>,
) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for runs in placed.unjudged_ends() {
        if since.includes(runs[runs.len() - 1]) {
            obstacles.push(lacking_figure_or_place(found, &runs));
        }
    }
    for (index, history) in found.histories.iter().enumerate() {
        if let suspects @ [first, ..] = history.newest_suspects()
            && history.is_gated
        {
            let series = groups::described(first, &found.keys);
            obstacles.push(Obstacle::suspects(suspects, &series).about(index));
        }
    }
    if placed.matcher.is_default() {
        obstacles.extend(crashed_on_fewer_workers(found));
    }
    if obstacles.is_empty() && found.gated().next().is_none() {
        obstacles.push(no_run_since(since));
    }

    let Some(newest) = found.firsts().into_iter().max_by_key(|run| run.position) else {
        return obstacles;
    };
    let app = |&index: &usize| found.histories[index].oldest().app;
    for indices in groups::gather(0..found.histories.len(), app) {
        obstacles.extend(new_series_every_night(found, &indices, newest));
        // With `--by`, the user has said which runs are a new series.
        if placed.matcher.is_default() {
            obstacles.extend(replaced::find(found, placed, &indices));
        }
    }
    obstacles
}

fn no_run_since(since: &Since<'_>) -> Obstacle {
    let column = since.along().unwrap_or("run_date");
    // The largest of texts such as v9 and v10 is not the last, so all values of a column are shown.
    let query = match since.along() {
        Some(along) => for_shell(&format!("count by {along}")),
        None => "\"show max(run_date)\"".to_owned(),
    };
    Obstacle::new(
        format!("no run has a {column} as late as --since, so perhaps no new run has arrived"),
        "ingest the newest runs, or give an earlier --since; to see what the lake has:".to_owned(),
    )
    .with_command(format!("ovq {query}"))
}

/// `runs` end a series, and were left out of it.
fn lacking_figure_or_place(found: &Findings<'_>, runs: &[&RunRow<'_>]) -> Obstacle {
    let newest = runs[runs.len() - 1];
    let column = match &found.order.along {
        Some(along) if !found.order.has_place(newest) => along.as_str(),
        _ => found.metric.wanted_name(),
    };
    let reason = format!(
        "the newest runs of {} have no {column}: {}",
        newest.app,
        groups::ids(runs)
    );
    let id = newest.short_id();
    match column.strip_prefix("tag.") {
        Some(key) => {
            let tag = for_shell(&format!("{key}=VALUE"));
            Obstacle::new(reason, "give each its value, as in")
                .with_command(format!("ovq label {id} --tag {tag}"))
        }
        None => Obstacle::new(reason, "choose another --metric, or remove them, as in")
            .with_command(format!("ovq remove {id}")),
    }
}

/// A program that crashes before it starts its threads has another layout, and so is in another
/// series. This sets the newest series of each problem against the one that ran before it.
fn crashed_on_fewer_workers(found: &Findings<'_>) -> Vec<Obstacle> {
    let newest = |&index: &usize| found.histories[index].newest();
    let problems = groups::gather(0..found.histories.len(), |index| {
        (newest(index).problem(), newest(index).machine_kind)
    });
    let mut obstacles = Vec::new();
    for mut indices in problems {
        indices.sort_by_key(|index| newest(index).position);
        let [.., earlier_index, index] = indices[..] else {
            continue;
        };
        let earlier = &found.histories[earlier_index];
        let history = &found.histories[index];
        let has_fewer_workers = history.newest().workers < earlier.newest().workers;
        if !history.is_gated || !has_fewer_workers || !history.newest_suspects().is_empty() {
            continue;
        }
        let recent = &earlier.runs[earlier.runs.len().saturating_sub(RECENT_RUNS)..];
        let mut screened = suspects::screen(history.runs.clone(), Expected::from_runs(recent));
        if !screened.valid.is_empty() {
            continue;
        }
        screened
            .suspect
            .retain(|run| found.order.has_earlier_place(earlier.newest(), run));
        if let Some(first) = screened.suspect.first() {
            let series = groups::described(first, &found.keys);
            obstacles.push(Obstacle::suspects(&screened.suspect, &series).about(index));
        }
    }
    obstacles
}

/// An app that ran on many nights up to the `newest`, each time as another series, is never judged.
/// `indices` are those of its histories.
fn new_series_every_night(
    found: &Findings<'_>,
    indices: &[usize],
    newest: &RunRow<'_>,
) -> Option<Obstacle> {
    if indices.len() < FEWEST_RUNS {
        return None;
    }
    let histories = || indices.iter().map(|&index| &found.histories[index]);
    let mut ends: Vec<_> = histories()
        .flat_map(|history| [history.oldest(), history.newest()])
        .collect();
    ends.push(newest);
    let nights = Nights::new(ends, found.order);
    if histories().any(|series| nights.number(series.oldest()) != nights.number(series.newest())) {
        return None;
    }
    let firsts: Vec<_> = histories().map(History::oldest).collect();
    let numbers = nights.numbers(firsts.iter().copied());
    if numbers.len() < FEWEST_RUNS || !numbers.contains(&nights.number(newest)) {
        return None;
    }

    let key = groups::splitting_key(&firsts, &found.keys).unwrap_or("machine_kind");
    let other_keys = match groups::without(&found.keys, key).join(",") {
        keys if keys.is_empty() => "app".to_owned(),
        keys => for_shell(&keys),
    };
    Some(Obstacle::new(
        format!(
            "{} has run on {} nights, each time with another {key}",
            firsts[0].app,
            numbers.len()
        ),
        format!("to judge them as one series, give --by {other_keys}"),
    ))
}
