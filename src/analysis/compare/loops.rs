//! Which loops a difference in time is in.
//!
//! A loop's id holds for one build. So loops are one where their family is the same and their
//! lines overlap, as with a vector body and its tail.

use super::Pair;
use crate::analysis::groups;
use crate::base::error::Result;
use crate::model::family;
use crate::model::location::{self, Lines};
use crate::query::Chosen;
use crate::stats::ratio;
use crate::table::typed::typed_row;
use foldhash::HashMap;

const THE_REST: &str = "(the rest)";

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
    /// The index of the pair.
    pub pair: usize,
    pub family: String,
    pub location: Option<String>,
    /// Whether it stands for all loops of its function that could not be matched.
    pub has_moved: bool,
    pub times: [f64; 2],
    /// The loops are weighted by their time.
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

/// The pieces that count as one loop of the source.
#[derive(Default)]
struct SourceLoop<'a> {
    lines: Option<Lines<'a>>,
    pieces: Vec<Piece<'a>>,
    has_moved: bool,
}

/// The loops of each run, by its id.
type LoopsByRun<'a> = HashMap<&'a str, Vec<Loop<'a>>>;

/// For each pair with loops on both sides: its loops by the size of their change, and then the rest.
pub(super) fn changes(chosen: [Chosen<'_>; 2], pairs: &[Pair<'_>]) -> Result<Vec<LoopChange>> {
    let mut tables = Vec::new();
    for (side, chosen) in chosen.into_iter().enumerate() {
        let runs = pairs.iter().flat_map(|pair| &pair.sides()[side].runs);
        let ids = Vec::from_iter(runs.map(|run| run.run_id));
        tables.push(chosen.rows_of::<Loop<'_>>("from loops", &ids)?);
    }
    let mut loops: [LoopsByRun<'_>; 2] = Default::default();
    for (table, loops) in tables.iter().zip(&mut loops) {
        for row in table.read::<Loop<'_>>()? {
            loops.entry(row.run_id).or_default().push(row);
        }
    }
    let changes = pairs
        .iter()
        .enumerate()
        .filter_map(|(index, pair)| changes_in_pair(index, pair, &loops));
    Ok(changes.flatten().collect())
}

fn changes_in_pair(
    index: usize,
    pair: &Pair<'_>,
    loops: &[LoopsByRun<'_>; 2],
) -> Option<Vec<LoopChange>> {
    let mut pieces = Vec::new();
    let mut rest_s = [0.0; 2];
    for side in 0..2 {
        let runs: Vec<_> = pair.sides()[side]
            .runs
            .iter()
            .filter_map(|run| Some((run, loops[side].get(run.run_id)?)))
            .collect();
        let share_of_run = ratio(1.0, runs.len() as f64)?;
        for (run, rows) in runs {
            let share = share_of_run / f64::from(run.workers);
            rest_s[side] += share * run.work_s();
            pieces.extend(rows.iter().map(|row| Piece {
                family: family::family_name(row.module, row.function),
                lines: row.location.and_then(location::longest),
                side,
                time_s: share * row.sum_s,
                vectorised_pct: row.vectorised_pct,
            }));
        }
    }
    for piece in &pieces {
        rest_s[piece.side] -= piece.time_s;
    }
    let mut changes = match_loops(index, pieces);
    changes.sort_by(|a, b| b.seconds().abs().total_cmp(&a.seconds().abs()));
    changes.push(LoopChange {
        pair: index,
        family: THE_REST.to_owned(),
        location: None,
        has_moved: false,
        times: rest_s,
        vectorised_pct: [None; 2],
    });
    Some(changes)
}

fn match_loops(pair: usize, mut pieces: Vec<Piece<'_>>) -> Vec<LoopChange> {
    pieces.sort_by(|a, b| (&a.family, a.lines).cmp(&(&b.family, b.lines)));
    groups::gather(pieces, |piece| piece.family.clone())
        .into_iter()
        .flat_map(|pieces| join_moved(join_overlapping(pieces)))
        .map(|source_loop| source_loop.change(pair))
        .collect()
}

/// `pieces` are of one function, and in the order of their lines.
fn join_overlapping(pieces: Vec<Piece<'_>>) -> Vec<SourceLoop<'_>> {
    let mut loops: Vec<SourceLoop<'_>> = Vec::new();
    for piece in pieces {
        match loops.last_mut() {
            Some(last) if last.overlaps(&piece) => last.add(piece),
            _ => loops.push(SourceLoop {
                lines: piece.lines,
                pieces: vec![piece],
                has_moved: false,
            }),
        }
    }
    loops
}

/// If each side has loops in a function that the other lacks, then its lines have moved, and those
/// loops become one. So does a loop that may only have moved onto the old lines of another.
fn join_moved(loops: Vec<SourceLoop<'_>>) -> Vec<SourceLoop<'_>> {
    let has_lone_loop = |side| loops.iter().any(|each| each.only_side() == Some(side));
    if !has_lone_loop(0) || !has_lone_loop(1) {
        return loops;
    }
    let mut matched = Vec::new();
    let mut moved = SourceLoop {
        has_moved: true,
        ..SourceLoop::default()
    };
    let mut lone_so_far = [0; 2];
    for source_loop in loops {
        if let Some(side) = source_loop.only_side() {
            lone_so_far[side] += 1;
            moved.pieces.extend(source_loop.pieces);
        } else if lone_so_far[0] == lone_so_far[1] || source_loop.has_same_lines_on_both_sides() {
            matched.push(source_loop);
        } else {
            moved.pieces.extend(source_loop.pieces);
        }
    }
    matched.push(moved);
    matched
}

impl<'a> SourceLoop<'a> {
    /// Loops without lines count as one.
    fn overlaps(&self, piece: &Piece<'_>) -> bool {
        match (self.lines, piece.lines) {
            (Some(lines), Some(other)) => lines.file == other.file && other.first <= lines.last,
            (None, None) => true,
            _ => false,
        }
    }

    fn add(&mut self, piece: Piece<'a>) {
        if let (Some(lines), Some(added)) = (&mut self.lines, piece.lines) {
            lines.last = lines.last.max(added.last);
        }
        self.pieces.push(piece);
    }

    fn pieces_in(&self, side: usize) -> impl Iterator<Item = &Piece<'a>> {
        self.pieces.iter().filter(move |piece| piece.side == side)
    }

    /// The side that has it, if the other does not.
    fn only_side(&self) -> Option<usize> {
        let side = self.pieces[0].side;
        self.pieces_in(1 - side).next().is_none().then_some(side)
    }

    fn has_same_lines_on_both_sides(&self) -> bool {
        self.pieces_in(0)
            .any(|a| self.pieces_in(1).any(|b| a.lines == b.lines))
    }

    fn vectorised_pct(&self, side: usize) -> Option<f64> {
        let mut time_s = 0.0;
        let mut weighted = 0.0;
        for piece in self.pieces_in(side) {
            if let Some(percent) = piece.vectorised_pct {
                time_s += piece.time_s;
                weighted += piece.time_s * percent;
            }
        }
        ratio(weighted, time_s)
    }

    fn change(&self, pair: usize) -> LoopChange {
        // An empty `sum` would give -0.
        let time_s = |side| {
            self.pieces_in(side)
                .fold(0.0, |sum, piece| sum + piece.time_s)
        };
        LoopChange {
            pair,
            family: self.pieces[0].family.clone(),
            location: self.lines.map(|lines| lines.to_string()),
            has_moved: self.has_moved,
            times: [0, 1].map(time_s),
            vectorised_pct: [0, 1].map(|side| self.vectorised_pct(side)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn piece(location: &str, side: usize, time_s: f64, percent: f64) -> Piece<'_> {
        Piece {
            family: "f".into(),
            lines: location::longest(location),
            side,
            time_s,
            vectorised_pct: Some(percent),
        }
    }

    #[test]
    fn loops_that_share_lines_are_one() {
        let pieces = vec![
            piece("a.c:10-20", 0, 8.0, 0.0),
            piece("a.c:12-21", 1, 3.0, 100.0),
            piece("a.c:12-21", 1, 1.0, 0.0),
            piece("a.c:30-31", 1, 1.0, 0.0),
        ];
        let [first, second] = &match_loops(0, pieces)[..] else {
            panic!("not two loops")
        };
        assert_eq!(first.location.as_deref(), Some("a.c:10-21"));
        assert_eq!(first.times, [8.0, 4.0]);
        assert_eq!(first.vectorised_pct, [Some(0.0), Some(75.0)]);
        assert_eq!(second.times, [0.0, 1.0]);
    }

    #[test]
    fn loops_that_moved_are_one_even_where_they_land_on_each_other() {
        let pieces = vec![
            piece("a.c:1-4", 0, 1.0, 0.0),
            piece("a.c:10-20", 0, 8.0, 0.0),
            piece("a.c:30-40", 0, 2.0, 0.0),
            piece("a.c:1-4", 1, 1.0, 0.0),
            piece("a.c:25-35", 1, 4.0, 0.0),
            piece("a.c:45-55", 1, 2.0, 0.0),
        ];
        let [stayed, moved] = &match_loops(0, pieces)[..] else {
            panic!("not two loops")
        };
        assert_eq!(stayed.times, [1.0, 1.0]);
        assert_eq!((moved.times, &moved.location), ([10.0, 6.0], &None));
    }
}
