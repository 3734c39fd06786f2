//! Joins. One side is held, and the other streams past it. polars pairs their rows on the keys,
//! a bounded number of pairs at a time, and the other tests are tried on those pairs.

use super::batches::Batches;
use super::expression::Lowering;
use super::frame::{self, OrBug};
use super::sort::key_name;
use super::{Needed, Session, mark};
use crate::base::error::Result;
use crate::lake::part::GROUP_ROWS;
use crate::query::plan::{Comparison, Expr, JoinKind, Kind, Plan, Ty};
use polars::prelude::{
    self as pl, Column, DataFrame, IntoLazy, JoinType, LazyFrame, MaintainOrderJoin,
    UniqueKeepStrategy,
};
use std::ops::Range;

const PAIRS_AT_ONCE: usize = 1 << 18;
/// The numbers of the two rows of a pair.
const STREAMED: &str = "streamed";
const HELD: &str = "held";
const PARTNERS: &str = "partners";

/// One side of a join.
struct Side {
    /// Where its columns are among those of both.
    columns: Range<usize>,
    keys: Vec<Expr>,
    /// The column that numbers its rows.
    number: &'static str,
    /// Whether its rows without a partner are kept.
    is_kept: bool,
}

struct Join<'a> {
    session: &'a Session<'a>,
    kind: JoinKind,
    streamed: Side,
    held: Side,
    /// For each key, whether null equals null.
    null_matches: Vec<bool>,
    /// The tests that are no keys.
    tests: Vec<Expr>,
    types: Vec<Ty>,
    /// Of both sides: the columns that the tests or later steps read.
    needed: Needed,
    held_rows: DataFrame,
    /// The keys of the held rows that can have a partner, and their numbers.
    held_keys: DataFrame,
    /// Each distinct key, and how many held rows have it.
    partners: DataFrame,
}

impl Session<'_> {
    pub(super) fn join<'p>(
        &'p self,
        left: &'p Plan,
        right: &'p Plan,
        kind: JoinKind,
        tests: &[Expr],
        needed: &[bool],
    ) -> Result<Batches<'p>> {
        let (mut join, mut read) =
            (Join::new(self, left, right, kind, tests, needed), needed.to_vec());
        read.resize(join.types.len(), false);
        mark(&mut read, tests);
        let (streamed, held) =
            if streams_right(left, right, kind) { (right, left) } else { (left, right) };
        join.hold(self.collect(held, &read[join.held.columns.clone()])?)?;
        let batches = self.batches(streamed, &read[join.streamed.columns.clone()])?;

        // Each batch is paired with all held keys, which is worth it only while those are few.
        if !batches.is_single() && !join.held.is_kept && join.held_keys.height() <= GROUP_ROWS {
            return Ok(batches.map(move |rows| {
                let joined = join
                    .slices(rows)?
                    .into_iter()
                    .map(|rows| join.rows_of(&rows, &join.pairs(&rows)?));
                frame::concat(joined.collect::<Result<_>>()?)
            }));
        }
        let slices = join.slices(batches.collect()?)?;
        if !join.held.is_kept {
            return Ok(Batches::new(slices.len(), move |at| {
                join.rows_of(&slices[at], &join.pairs(&slices[at])?)
            }));
        }
        let (mut joined, mut all_pairs) = (Vec::new(), Vec::new());
        for rows in &slices {
            joined.push(join.rows_of(rows, all_pairs.push_mut(join.pairs(rows)?))?);
        }
        joined.push(join.held_without_partner(frame::concat(all_pairs)?)?);
        Ok(Batches::of(frame::concat(joined)?))
    }
}

fn streams_right(left: &Plan, right: &Plan, kind: JoinKind) -> bool {
    kind == JoinKind::Right || kind == JoinKind::Inner && right.is_large() && !left.is_large()
}

impl<'a> Join<'a> {
    fn new(
        session: &'a Session<'a>,
        left: &Plan,
        right: &Plan,
        kind: JoinKind,
        tests: &[Expr],
        needed: &[bool],
    ) -> Self {
        let types = [left.types.clone(), right.types.clone()].concat();
        let mut sides = [
            (0..left.width(), matches!(kind, JoinKind::Left | JoinKind::Full)),
            (left.width()..types.len(), matches!(kind, JoinKind::Right | JoinKind::Full)),
        ];
        if streams_right(left, right, kind) {
            sides.reverse();
        }
        let side = |(columns, is_kept), number| Side { columns, keys: Vec::new(), number, is_kept };
        let [streamed, held] = sides;
        let mut join = Self {
            session,
            kind,
            streamed: side(streamed, STREAMED),
            held: side(held, HELD),
            null_matches: Vec::new(),
            tests: Vec::new(),
            needed: (0..types.len()).map(|at| needed.get(at) == Some(&true)).collect(),
            types,
            held_rows: DataFrame::empty(),
            held_keys: DataFrame::empty(),
            partners: DataFrame::empty(),
        };
        tests.iter().for_each(|test| join.add_test(test));
        if join.null_matches.is_empty() {
            join.add_key(&Expr::long(0), &Expr::long(0), true);
        }
        join
    }

    fn add_test(&mut self, test: &Expr) {
        match (&test.kind, self.sides_of(test)) {
            (Kind::Compare(Comparison::Equal), Some((own, other))) => {
                self.add_key(own, other, false)
            }
            (Kind::Compare(Comparison::Same), Some((own, other))) => self.add_key(own, other, true),
            _ => {
                mark(&mut self.needed, [test]);
                self.tests.push(test.clone());
            }
        }
    }

    fn add_key(&mut self, of_streamed: &Expr, of_held: &Expr, null_matches: bool) {
        self.streamed.keys.push(of_streamed.clone());
        self.held.keys.push(of_held.clone());
        self.null_matches.push(null_matches);
    }

    /// The streamed and the held operand of a comparison between the two sides.
    fn sides_of<'e>(&self, test: &'e Expr) -> Option<(&'e Expr, &'e Expr)> {
        let (Kind::Compare(_), [a, b]) = (&test.kind, &test.operands[..]) else { return None };
        let fits = |(a, b): &(&Expr, &Expr)| {
            a.reads_only(self.streamed.columns.clone()) && b.reads_only(self.held.columns.clone())
        };
        [(a, b), (b, a)].into_iter().find(fits)
    }

    fn keys(&self) -> Vec<pl::Expr> {
        (0..self.null_matches.len()).map(|at| pl::col(key_name(at))).collect()
    }

    /// A side's rows with their keys, and with the names that its columns have in the join.
    fn keyed(&self, side: &Side, rows: DataFrame) -> Result<DataFrame> {
        let mut columns = Vec::new();
        for (own, at) in side.columns.clone().enumerate() {
            columns.extend(
                rows.column(&frame::name(own))
                    .ok()
                    .map(|column| column.clone().with_name(frame::name(at))),
            );
        }
        let keys = side.keys.iter().enumerate().map(|(at, key)| (key_name(at), key));
        Lowering::new(self.session, frame::of(rows.height(), columns)?).with_named(keys)
    }

    fn numbered_keys(&self, side: &Side, rows: &DataFrame) -> LazyFrame {
        rows.clone().lazy().select(self.keys()).with_row_index(side.number, None)
    }

    fn on_keys(&self, left: LazyFrame, right: &DataFrame, how: JoinType) -> LazyFrame {
        let join = left.join_builder().with(right.clone().lazy()).on(self.keys()).how(how);
        join.join_nulls(true).maintain_order(MaintainOrderJoin::LeftRight).finish()
    }

    fn hold(&mut self, rows: DataFrame) -> Result<()> {
        self.held_rows = self.keyed(&self.held, rows)?;
        self.held_rows.rechunk_mut();
        let mut keys = self.numbered_keys(&self.held, &self.held_rows);
        for (key, _) in
            self.keys().into_iter().zip(&self.null_matches).filter(|(_, matches)| !**matches)
        {
            keys = keys.filter(key.is_not_null());
        }
        self.held_keys = frame::run(keys)?;
        if matches!(self.kind, JoinKind::Semi | JoinKind::Anti) && self.held_keys.height() > 0 {
            self.keep_witnesses()?;
        }
        self.partners = frame::run(
            self.held_keys.clone().lazy().group_by(self.keys()).agg([pl::len().alias(PARTNERS)]),
        )?;
        Ok(())
    }

    /// Where one partner is enough, keeps for each key only the rows that can be it: any one, or
    /// for a single comparison those with the least and the greatest value.
    fn keep_witnesses(&mut self) -> Result<()> {
        const VALUE: &str = "value";
        let keys = self.held_keys.clone();
        self.held_keys = match &self.tests[..] {
            [] => frame::run(keys.lazy().group_by(self.keys()).agg([pl::col(HELD).first()]))?,
            [test]
                if let Some((_, value)) =
                    self.sides_of(test).filter(|(_, value)| !value.can_fail()) =>
            {
                let rows =
                    self.held_rows.take(frame::get(&keys, HELD)?.idx().or_bug()?).or_bug()?;
                let values =
                    Lowering::new(self.session, rows).with_named([(VALUE.into(), value)])?;
                let keys = keys.hstack(&[frame::get(&values, VALUE)?.clone()]).or_bug()?.lazy();
                let ranked =
                    keys.filter(pl::col(VALUE).is_not_null()).sort([VALUE], Default::default());
                let subset = Some(pl::cols((0..self.null_matches.len()).map(key_name)));
                let end = |keep| frame::run(ranked.clone().unique_stable(subset.clone(), keep));
                let ends = vec![end(UniqueKeepStrategy::First)?, end(UniqueKeepStrategy::Last)?];
                frame::concat(ends)?.drop_many([VALUE])
            }
            _ => keys,
        };
        Ok(())
    }

    /// Streamed rows with their keys, cut so that each slice makes a bounded number of pairs.
    fn slices(&self, rows: DataFrame) -> Result<Vec<DataFrame>> {
        let rows = self.keyed(&self.streamed, rows)?;
        if rows.height() == 0 {
            return Ok(Vec::new());
        }
        if self.partners.height() == self.held_keys.height() {
            return Ok(vec![rows]);
        }
        let counted = frame::run(self.on_keys(
            rows.clone().lazy().select(self.keys()),
            &self.partners,
            JoinType::Left,
        ))?;
        let most_pairs = PAIRS_AT_ONCE.max(self.held_keys.height());
        let (mut slices, mut start, mut pairs) = (Vec::new(), 0, 0);
        for (row, partners) in frame::get(&counted, PARTNERS)?.idx().or_bug()?.iter().enumerate() {
            pairs += partners.unwrap_or(0) as usize;
            if pairs >= most_pairs || row + 1 == rows.height() {
                slices.push(rows.slice(start as i64, row + 1 - start));
                (start, pairs) = (row + 1, 0);
            }
        }
        Ok(slices)
    }

    /// The `needed` columns of both sides for each of `pairs`, and the numbers of the two rows.
    fn gathered(
        &self,
        streamed: &DataFrame,
        pairs: &DataFrame,
        needed: &[bool],
    ) -> Result<DataFrame> {
        let mut columns = Vec::new();
        for (side, rows) in [(&self.streamed, streamed), (&self.held, &self.held_rows)] {
            let numbers = frame::get(pairs, side.number)?;
            for at in side.columns.clone().filter(|&at| needed[at]) {
                columns.push(match rows.height() {
                    0 => Column::full_null(
                        frame::name(at),
                        pairs.height(),
                        &frame::data_type(self.types[at]),
                    ),
                    _ => {
                        let values = frame::get(rows, &frame::name(at))?.as_materialized_series();
                        values.take(numbers.idx().or_bug()?).or_bug()?.into()
                    }
                });
            }
            columns.push(numbers.clone());
        }
        frame::of(pairs.height(), columns)
    }

    /// The numbers of the rows that agree in their keys and pass the tests.
    fn pairs(&self, streamed: &DataFrame) -> Result<DataFrame> {
        self.session.watcher.check()?;
        let mut pairs = frame::run(self.on_keys(
            self.numbered_keys(&self.streamed, streamed),
            &self.held_keys,
            JoinType::Inner,
        ))?;
        if !self.tests.is_empty() {
            let mut tested = vec![false; self.types.len()];
            mark(&mut tested, &self.tests);
            pairs = Lowering::new(self.session, self.gathered(streamed, &pairs, &tested)?)
                .filter(&self.tests)?;
        }
        pairs.select([STREAMED, HELD]).or_bug()
    }

    /// The joined rows of a slice.
    fn rows_of(&self, streamed: &DataFrame, pairs: &DataFrame) -> Result<DataFrame> {
        let rows = match self.kind {
            JoinKind::Semi => with_pairs(&self.streamed, streamed, pairs, JoinType::Semi)?,
            JoinKind::Anti => with_pairs(&self.streamed, streamed, pairs, JoinType::Anti)?,
            _ if self.streamed.is_kept => {
                with_pairs(&self.streamed, streamed, pairs, JoinType::Left)?
            }
            _ => pairs.clone(),
        };
        self.gathered(streamed, &rows, &self.needed)
    }

    fn held_without_partner(&self, pairs: DataFrame) -> Result<DataFrame> {
        let rows = with_pairs(&self.held, &self.held_rows, &pairs, JoinType::Anti)?;
        self.gathered(&DataFrame::empty(), &rows, &self.needed)
    }
}

/// Joins the numbers of a side's `rows` with their `pairs`. The other side's number may be null.
fn with_pairs(
    side: &Side,
    rows: &DataFrame,
    pairs: &DataFrame,
    how: JoinType,
) -> Result<DataFrame> {
    let other = if side.number == HELD { STREAMED } else { HELD };
    let mut joined =
        frame::blank(rows.height())?.with_row_index(side.number.into(), None).or_bug()?;
    if pairs.height() > 0 {
        let join =
            joined.lazy().join_builder().with(pairs.clone().lazy()).on([pl::col(side.number)]);
        joined = frame::run(join.how(how).maintain_order(MaintainOrderJoin::LeftRight).finish())?;
    } else if how == JoinType::Semi {
        joined = joined.head(Some(0));
    }
    if joined.column(other).is_err() {
        joined
            .with_column(Column::full_null(other.into(), joined.height(), &pl::IDX_DTYPE))
            .or_bug()?;
    }
    Ok(joined)
}
