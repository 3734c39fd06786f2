//! Turns a subquery that takes values from the outer row into joins.
//!
//! The distinct values of its parameters are a table, the domain. Each step is rewritten to do its
//! work for all of the domain at once, with the parameters as its first columns.

use super::{
    Aggregate, Comparison, Expr, JoinKind, Kind, Plan, Reduction, SortKey, Step, Subquery,
    SubqueryUse, Window, WindowFunction,
};
use crate::base::error::Result;

impl Subquery {
    /// A row for each row of `domain` for which the subquery has any: the parameters, a number of
    /// rows (for EXISTS, any number), and for a value the first of them.
    pub fn answers(&self, domain: Plan) -> Result<Plan> {
        let count = domain.width();
        let (domain, mut aggregates) = (Domain(domain), vec![Aggregate::new(Reduction::Count, [])]);
        let rows = match self.usage {
            SubqueryUse::Exists => as_semi_join(domain.for_all(without_items(&self.plan))?, count),
            SubqueryUse::Value => domain.for_all(&self.plan)?,
        };
        if self.usage == SubqueryUse::Value {
            aggregates.push(Aggregate::new(Reduction::First, [rows.column(count)]));
        }
        let rows = rows.group(domain.0.columns(), aggregates);
        let has_rows = rows.column(count).compare(Comparison::Greater, Expr::long(0));
        Ok(rows.filter([has_rows]))
    }
}

/// The steps that decide whether there is a row.
fn without_items(plan: &Plan) -> &Plan {
    match &*plan.step {
        Step::Project(input, _) | Step::Extend(input, _) => without_items(input),
        Step::Order { input, offset: 0, limit: None | Some(1..), .. } => without_items(input),
        _ => plan,
    }
}

/// Where only the parameters of a join matter, one partner is as good as all.
fn as_semi_join(rows: Plan, parameters: usize) -> Plan {
    match &*rows.step {
        Step::Join { left, right, kind: JoinKind::Inner, tests } if left.width() == parameters => {
            left.clone().join(right.clone(), JoinKind::Semi, tests.clone())
        }
        _ => rows,
    }
}

struct Domain(Plan);

impl Domain {
    fn width(&self) -> usize {
        self.0.width()
    }

    /// `expr` for rows that begin with the parameters.
    fn moved(&self, expr: &Expr) -> Result<Expr> {
        expr.rewritten(&mut |part| {
            Ok(match part.kind {
                Kind::Column(at) => Some(Expr::column(self.width() + at, part.ty)),
                Kind::Parameter(at) => Some(Expr::column(at, part.ty)),
                _ => None,
            })
        })
    }

    fn all_moved(&self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.moved(expr)).collect()
    }

    fn after_parameters(&self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        Ok([self.0.columns(), self.all_moved(exprs)?].concat())
    }

    /// That the parameters at the start of a row are those at `other`.
    fn same_parameters(&self, other: usize) -> Vec<Expr> {
        let same = |(at, own): (usize, Expr)| {
            let theirs = Expr::column(other + at, own.ty);
            own.compare(Comparison::Same, theirs)
        };
        self.0.columns().into_iter().enumerate().map(same).collect()
    }

    /// The parameters and the columns of `plan`, for each row of the domain.
    fn for_all(&self, plan: &Plan) -> Result<Plan> {
        if !plan.has_parameter() {
            return Ok(self.0.clone().join(plan.clone().shared(), JoinKind::Inner, Vec::new()));
        }
        let types = [self.0.types.clone(), plan.types.clone()].concat();
        Ok(match &*plan.step {
            Step::Filter(input, tests) => self.for_all(input)?.filter(self.all_moved(tests)?),
            Step::Extend(input, exprs) => self.for_all(input)?.extend(self.all_moved(exprs)?),
            Step::Project(input, exprs) => {
                self.for_all(input)?.project(self.after_parameters(exprs)?)
            }
            Step::Group { input, keys, aggregates } => self.group(input, keys, aggregates)?,
            Step::Windows(input, windows) => {
                let windows = windows.iter().map(|window| self.window(window.clone()));
                self.for_all(input)?.windows(windows.collect::<Result<_>>()?)
            }
            Step::Join { left, right, kind, tests } => self.join(left, right, *kind, tests)?,
            Step::Order { input, keys, offset, limit } => {
                self.order(input, keys, *offset, *limit)?
            }
            Step::Append(inputs) => Plan::append(
                inputs.iter().map(|input| self.for_all(input)).collect::<Result<_>>()?,
                types,
            ),
            Step::Values(rows) => {
                let row =
                    |exprs: &Vec<Expr>| Ok(self.0.clone().project(self.after_parameters(exprs)?));
                Plan::append(rows.iter().map(row).collect::<Result<_>>()?, types)
            }
            Step::Scan(_) | Step::Parquet(_) | Step::Cells(_) | Step::Shared(_) => plan.clone(),
        })
    }

    fn group(&self, input: &Plan, keys: &[Expr], aggregates: &[Aggregate]) -> Result<Plan> {
        let mut moved = aggregates.to_vec();
        for expr in moved.iter_mut().flat_map(Aggregate::exprs_mut) {
            *expr = self.moved(expr)?;
        }
        let groups = self.for_all(input)?.group(self.after_parameters(keys)?, moved);
        if !keys.is_empty() {
            return Ok(groups);
        }
        // Without keys there is a row even where there was none to aggregate.
        let all = self.0.clone().join(groups, JoinKind::Left, self.same_parameters(self.width()));
        let mut columns = self.0.columns();
        for (at, aggregate) in aggregates.iter().enumerate() {
            let result = all.column(2 * self.width() + at);
            columns.push(match aggregate.reduction {
                Reduction::Count => {
                    Expr::new(Kind::Coalesce, [result, Expr::long(0)], aggregate.ty())
                }
                _ => result,
            });
        }
        Ok(all.project(columns))
    }

    fn window(&self, mut window: Window) -> Result<Window> {
        for expr in window.exprs_mut() {
            *expr = self.moved(expr)?;
        }
        window.partition.extend(self.0.columns());
        Ok(window)
    }

    fn order(
        &self,
        input: &Plan,
        keys: &[SortKey],
        offset: usize,
        limit: Option<usize>,
    ) -> Result<Plan> {
        let numbering =
            self.window(Window::whole(WindowFunction::RowNumber, Vec::new(), keys.to_vec()))?;
        let rows = self.for_all(input)?;
        let columns = rows.columns();
        let numbered = rows.windows(vec![numbering]);
        let number = numbered.column(columns.len());
        let last = limit.map_or(usize::MAX, |limit| offset.saturating_add(limit));
        let within =
            [(Comparison::Greater, offset), (Comparison::AtMost, last)].map(|(comparison, end)| {
                number.clone().compare(comparison, Expr::long(end.min(i64::MAX as usize) as i64))
            });
        Ok(numbered
            .filter(within)
            .order(vec![SortKey::new(number, false)], 0, None)
            .project(columns))
    }

    fn join(&self, left: &Plan, right: &Plan, kind: JoinKind, tests: &[Expr]) -> Result<Plan> {
        let keeps_right = matches!(kind, JoinKind::Right | JoinKind::Full);
        let (left, tests) = (self.for_all(left)?, self.all_moved(tests)?);
        if !right.has_parameter() && !keeps_right {
            return Ok(left.join(right.clone().shared(), kind, tests));
        }
        // The right side brings the parameters once more.
        let second = left.width();
        let past_them = |test: &Expr| {
            test.with_columns_moved(|at| if at < second { at } else { at + self.width() })
        };
        let tests = self.same_parameters(second).into_iter().chain(tests.iter().map(past_them));
        let joined = left.join(self.for_all(right)?, kind, tests.collect());
        if joined.width() == second {
            return Ok(joined);
        }
        let mut columns = joined.columns();
        let of_right: Vec<_> = columns.drain(second..second + self.width()).collect();
        for (own, other) in columns.iter_mut().zip(of_right) {
            *own = Expr::new(Kind::Coalesce, [own.clone(), other], own.ty);
        }
        Ok(joined.project(columns))
    }
}
