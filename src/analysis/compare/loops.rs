//! Which loops a difference in time is in.
//!
//! A loop's id holds for one build. So loops are one where their family is the same and their
//! lines overlap, as with a vector body and its tail.

use super::Pair;
use crate::base::error::Result;
use crate::model::family;
use crate::model::location::{self, Lines};
use crate::query::Chosen;
use crate::table::typed::typed_row;
use foldhash::HashMap;

pub(crate) const THE_REST: &str = "(the rest)";

typed_row! {
    struct Loop<'a> {
        from RunFacts { run_id: &'a str, }
        from LoopRow {
            module: &'a str,
            function: &'a str,
            location: Option<&'a str>,
            sum_s: f64,
            vectorised_pct: Option<f64>,
        }
    }
}

/// A loop's time for the mean worker, on each side.
pub(crate) struct LoopChange {
    /// The pair's place.
    pub pair: usize,
    pub family: String,
    pub location: Option<String>,
    pub times: [f64; 2],
    /// Weighted by time.
    pub vectorised_pct: [Option<f64>; 2],
}

impl LoopChange {
    pub fn seconds(&self) -> f64 {
        self.times[1] - self.times[0]
    }
}

/// One loop of one run, with its share of its side's mean.
struct Piece<'a> {
    family: String,
    lines: Option<Lines<'a>>,
    side: usize,
    time_s: f64,
    vectorised_pct: Option<f64>,
}

/// For each pair with loops on both sides: its loops by the size of their change, and then the rest.
pub(super) fn changes(sides: [Chosen<'_>; 2], pairs: &[Pair<'_>]) -> Result<Vec<LoopChange>> {
    let ask = |side: usize| {
        let runs = pairs.iter().flat_map(|pair| &pair.sides()[side].runs);
        sides[side].rows_of::<Loop<'_>>("from loops", &Vec::from_iter(runs.map(|run| run.run_id)))
    };
    let tables = [ask(0)?, ask(1)?];
    let mut loops: [HashMap<&str, Vec<Loop<'_>>>; 2] = Default::default();
    for (table, loops) in tables.iter().zip(&mut loops) {
        for own in table.read::<Loop<'_>>()? {
            loops.entry(own.run_id).or_default().push(own);
        }
    }
    let of_pairs = pairs
        .iter()
        .enumerate()
        .filter_map(|(at, pair)| of_pair(at, pair, &loops));
    Ok(of_pairs.flatten().collect())
}

fn of_pair(
    place: usize,
    pair: &Pair<'_>,
    loops: &[HashMap<&str, Vec<Loop<'_>>>; 2],
) -> Option<Vec<LoopChange>> {
    let (mut pieces, mut rest) = (Vec::new(), [0.0; 2]);
    for side in 0..2 {
        let runs = pair.sides()[side].runs.iter();
        let runs: Vec<_> = runs
            .filter_map(|run| Some((run, loops[side].get(run.run_id)?)))
            .collect();
        let share = crate::stats::ratio(1.0, runs.len() as f64)?;
        for (run, rows) in runs {
            let share = share / f64::from(run.workers);
            rest[side] += share * run.work_s();
            pieces.extend(rows.iter().map(|own| Piece {
                family: family::of(own.module, own.function),
                lines: own.location.and_then(location::longest),
                side,
                time_s: share * own.sum_s,
                vectorised_pct: own.vectorised_pct,
            }));
        }
    }
    pieces
        .iter()
        .for_each(|piece| rest[piece.side] -= piece.time_s);
    let mut changes = merged(place, pieces);
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    let (family, vectorised_pct) = (THE_REST.to_owned(), [None; 2]);
    changes.push(LoopChange {
        pair: place,
        family,
        location: None,
        times: rest,
        vectorised_pct,
    });
    Some(changes)
}

fn merged(pair: usize, mut pieces: Vec<Piece<'_>>) -> Vec<LoopChange> {
    pieces.sort_by(|a, b| (&a.family, a.lines).cmp(&(&b.family, b.lines)));
    let mut groups: Vec<(Option<Lines<'_>>, Vec<Piece<'_>>)> = Vec::new();
    for piece in pieces {
        match (
            groups
                .last_mut()
                .filter(|(_, group)| group[0].family == piece.family),
            piece.lines,
        ) {
            (Some((None, group)), None) => group.push(piece),
            (Some((Some(lines), group)), Some(own))
                if lines.file == own.file && own.first <= lines.last =>
            {
                lines.last = lines.last.max(own.last);
                group.push(piece);
            }
            _ => groups.push((piece.lines, vec![piece])),
        }
    }
    let change = |(lines, group): (Option<Lines<'_>>, Vec<Piece<'_>>)| {
        let of_side = |side| group.iter().filter(move |piece| piece.side == side);
        let vectorised = |side| {
            let known =
                of_side(side).filter_map(|piece| Some((piece.time_s, piece.vectorised_pct?)));
            let (time, weighted) = known.fold((0.0, 0.0), |(time, weighted), (own, percent)| {
                (time + own, weighted + own * percent)
            });
            crate::stats::ratio(weighted, time)
        };
        LoopChange {
            pair,
            family: group[0].family.clone(),
            location: lines.map(|lines| lines.to_string()),
            times: [0, 1].map(|side| of_side(side).fold(0.0, |sum, piece| sum + piece.time_s)),
            vectorised_pct: [0, 1].map(vectorised),
        }
    };
    groups.into_iter().map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_that_share_lines_are_one() {
        let piece = |location, side, time_s, percent| Piece {
            family: "f".into(),
            lines: location::longest(location),
            side,
            time_s,
            vectorised_pct: Some(percent),
        };
        let pieces = vec![
            piece("a.c:10-20", 0, 8.0, 0.0),
            piece("a.c:12-21", 1, 3.0, 100.0),
            piece("a.c:12-21", 1, 1.0, 0.0),
            piece("a.c:30-31", 1, 1.0, 0.0),
        ];
        let [first, second] = &merged(0, pieces)[..] else {
            panic!("not two loops")
        };
        assert_eq!(
            (first.location.as_deref(), first.times, first.vectorised_pct),
            (Some("a.c:10-21"), [8.0, 4.0], [Some(0.0), Some(75.0)])
        );
        assert_eq!(second.times, [0.0, 1.0]);
    }
}
