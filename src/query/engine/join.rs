//! Joins. One side is held, and hashed on what the tests require to be equal; the other streams
//! past it, and the other tests are tried on the pairs that are left.

use super::frame::{Frame, NO_ROW};
use super::numbering::Numbering;
use super::vector::Vector;
use super::{Execution, Stream, mark};
use crate::base::error::Result;
use crate::query::plan::{Comparison, Expr, JoinKind, Kind, Plan, Scalar};
use foldhash::HashMap;
use std::ops::Range;

/// The pairs of rows that are tested at once.
const PAIRS_AT_ONCE: usize = 1 << 17;

/// `None` if it can match nothing.
type Key = Option<Vec<Scalar>>;

/// One side of a join, and where its columns are among those of both.
struct Side<'a> {
    plan: &'a Plan,
    columns: Range<usize>,
    keys: Vec<Expr>,
    /// Whether its rows without a partner are kept.
    is_kept: bool,
}

struct Joiner<'a> {
    execution: &'a Execution<'a>,
    kind: JoinKind,
    streamed: Side<'a>,
    held: Side<'a>,
    /// For each key, whether null equals null.
    null_matches: Vec<bool>,
    tests: Vec<Expr>,
    needed: Vec<bool>,
    /// The held rows, and a row of nulls after them.
    rows: Frame,
    by_key: HashMap<Vec<Scalar>, Vec<u32>>,
}

impl<'a> Execution<'a> {
    pub(super) fn join(
        &'a self,
        joined: &Plan,
        (left, right): (&'a Plan, &'a Plan),
        kind: JoinKind,
        tests: &[Expr],
        needed: &[bool],
    ) -> Result<Stream<'a>> {
        let width = left.width() + right.width();
        let side = |plan, columns, is_kept| Side { plan, columns, keys: Vec::new(), is_kept };
        let mut streamed =
            side(left, 0..left.width(), matches!(kind, JoinKind::Left | JoinKind::Full));
        let mut held =
            side(right, left.width()..width, matches!(kind, JoinKind::Right | JoinKind::Full));
        if kind == JoinKind::Right
            || kind == JoinKind::Inner && right.is_large() && !left.is_large()
        {
            std::mem::swap(&mut streamed, &mut held);
        }
        let (mut null_matches, mut others) = (Vec::new(), Vec::new());
        for test in tests {
            match key_pair(test, &streamed, &held) {
                Some((of_streamed, of_held)) => {
                    streamed.keys.push(of_streamed.clone());
                    held.keys.push(of_held.clone());
                    null_matches.push(test.kind == Kind::Compare(Comparison::Same));
                }
                None => others.push(test.clone()),
            }
        }
        let mut read = needed.to_vec();
        read.resize(width, false);
        mark(&mut read, tests);

        let input = self.stream(streamed.plan, &read[streamed.columns.clone()])?;
        let rows = self
            .stream(held.plan, &read[held.columns.clone()])?
            .collect()?
            .keeping(&read[held.columns.clone()]);
        let mut joiner = Joiner {
            execution: self,
            kind,
            streamed,
            held,
            null_matches,
            tests: others,
            needed: needed.to_vec(),
            rows,
            by_key: HashMap::default(),
        };
        joiner.hold()?;
        if !joiner.held.is_kept {
            return Ok(input.map(&joined.types, move |frame| Ok(joiner.join(&frame)?.0)));
        }
        let (matched, has_partner) = joiner.join(&input.collect()?)?;
        let lonely: Vec<u32> =
            (0..joiner.rows.rows as u32 - 1).filter(|&row| !has_partner[row as usize]).collect();
        let nulls = Frame { rows: lonely.len(), ..Frame::empty(&joiner.streamed.plan.types) };
        let lonely = joiner.beside(nulls, joiner.rows.take(&lonely)?).keeping(needed);
        Ok(Stream::of(Frame::concat(vec![matched, lonely], &joined.types)?, &joined.types))
    }
}

/// The operands of an equality between the two sides.
fn key_pair<'e>(
    test: &'e Expr,
    streamed: &Side<'_>,
    held: &Side<'_>,
) -> Option<(&'e Expr, &'e Expr)> {
    let (Kind::Compare(Comparison::Equal | Comparison::Same), [a, b]) =
        (&test.kind, &test.operands[..])
    else {
        return None;
    };
    let fits = |(a, b): &(&Expr, &Expr)| {
        a.reads_only(streamed.columns.clone()) && b.reads_only(held.columns.clone())
    };
    [(a, b), (b, a)].into_iter().find(fits)
}

impl Joiner<'_> {
    /// The columns of both sides, for as many rows of each.
    fn beside(&self, streamed: Frame, held: Frame) -> Frame {
        let (mut left, right) = if self.streamed.columns.start == 0 && self.held.columns.start > 0 {
            (streamed, held)
        } else {
            (held, streamed)
        };
        left.columns.extend(right.columns);
        left
    }

    /// Each row's group, and each group's key.
    fn keys(&self, side: &Side<'_>, frame: &Frame) -> Result<(Vec<u32>, Vec<Key>)> {
        let placed = Frame {
            rows: frame.rows,
            columns: [vec![None; side.columns.start], frame.columns.clone()].concat(),
        };
        let vectors = self.execution.evaluate_all(&side.keys, &placed)?;
        let numbering = Numbering::by(&vectors, frame.rows);
        let readers: Vec<_> = vectors.iter().map(Vector::reader).collect();
        let key_of = |&row: &u32| {
            let values =
                readers.iter().map(|reader| reader.get(row as usize)).zip(&self.null_matches);
            values
                .map(|(value, null_matches)| {
                    (*null_matches || !value.is_null()).then(|| value.into())
                })
                .collect()
        };
        let keys = numbering.first_rows.iter().map(key_of).collect();
        Ok((numbering.of_rows, keys))
    }

    fn hold(&mut self) -> Result<()> {
        let (groups, keys) = self.keys(&self.held, &self.rows)?;
        let mut rows = vec![Vec::new(); keys.len()];
        for (row, group) in groups.into_iter().enumerate() {
            rows[group as usize].push(row as u32);
        }
        self.by_key =
            keys.into_iter().zip(rows).filter_map(|(key, rows)| Some((key?, rows))).collect();
        self.rows = std::mem::take(&mut self.rows).with_null_row(&self.held.plan.types)?;
        Ok(())
    }

    /// The joined rows of `frame`, and which held rows have found a partner.
    fn join(&self, frame: &Frame) -> Result<(Frame, Vec<bool>)> {
        let (groups, keys) = self.keys(&self.streamed, frame)?;
        let partners: Vec<&[u32]> = keys
            .iter()
            .map(|key| {
                key.as_ref().and_then(|key| self.by_key.get(key)).map_or(&[][..], Vec::as_slice)
            })
            .collect();
        let (mut pairs, mut untested) = (Vec::new(), Vec::new());
        let is_filter = matches!(self.kind, JoinKind::Semi | JoinKind::Anti);
        for (row, &group) in groups.iter().enumerate() {
            let most = if is_filter && self.tests.is_empty() { 1 } else { usize::MAX };
            untested.extend(
                partners[group as usize].iter().take(most).map(|&partner| (row as u32, partner)),
            );
            if untested.len() >= PAIRS_AT_ONCE || row + 1 == groups.len() {
                pairs.extend(self.passing(frame, std::mem::take(&mut untested))?);
            }
        }

        let mut is_matched = vec![false; frame.rows];
        let mut has_partner = vec![false; if self.held.is_kept { self.rows.rows } else { 0 }];
        for &(row, partner) in &pairs {
            is_matched[row as usize] = true;
            if let Some(flag) = has_partner.get_mut(partner as usize) {
                *flag = true;
            }
        }
        let rows_that = |matched: bool| {
            (0..frame.rows as u32)
                .filter(|&row| is_matched[row as usize] == matched)
                .collect::<Vec<_>>()
        };
        if is_filter {
            return Ok((frame.take(&rows_that(self.kind == JoinKind::Semi))?, has_partner));
        }
        if self.streamed.is_kept {
            pairs.extend(rows_that(false).into_iter().map(|row| (row, NO_ROW)));
            pairs.sort_by_key(|(row, _)| *row);
        }
        Ok((self.paired(frame, &pairs)?.keeping(&self.needed), has_partner))
    }

    fn paired(&self, frame: &Frame, pairs: &[(u32, u32)]) -> Result<Frame> {
        let (rows, partners): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        Ok(self.beside(frame.take(&rows)?, self.rows.spread_over(&partners)?))
    }

    fn passing(&self, frame: &Frame, pairs: Vec<(u32, u32)>) -> Result<Vec<(u32, u32)>> {
        self.execution.session.watcher.check()?;
        if self.tests.is_empty() {
            return Ok(pairs);
        }
        let passing = self.execution.passing(&self.tests, &self.paired(frame, &pairs)?)?;
        Ok(passing.into_iter().map(|at| pairs[at as usize]).collect())
    }
}
