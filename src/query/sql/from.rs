//! FROM: tables, subqueries, files and joins.

use super::names::{self, is_called};
use super::refusal::unsupported;
use super::types::{compared, unified};
use super::{Binder, Field, Reach, Relation, Scope, files, refuse_any};
use crate::base::error::{Error, Result, quoted};
use crate::query::plan::{Comparison, Expr, JoinKind, Kind, Plan, Step, Ty};
use crate::schema::LakeTable;
use sqlparser::ast::{self, Ident, JoinConstraint, JoinOperator, TableFactor};

impl Relation {
    pub fn typed_fields(&self) -> Vec<(Field, Ty)> {
        self.fields.iter().cloned().zip(self.plan.types.iter().copied()).collect()
    }

    fn called(mut self, name: &str) -> Self {
        for field in &mut self.fields {
            field.table = Some(name.to_owned());
        }
        self
    }

    pub fn aliased(mut self, alias: Option<&ast::TableAlias>) -> Result<Self> {
        let Some(alias) = alias else { return Ok(self) };
        refuse_any(&[(
            alias.at.is_some() || alias.columns.iter().any(|column| column.data_type.is_some()),
            "this form of alias",
        )])?;
        if alias.columns.len() > self.fields.len() {
            return Err(Error::usage(format!(
                "{} names more columns than it has",
                quoted(&alias.name.value)
            )));
        }
        for (field, column) in self.fields.iter_mut().zip(&alias.columns) {
            (field.name, field.spelled, field.is_hidden) = (column.name.value.clone(), None, false);
        }
        Ok(self.called(&alias.name.value))
    }

    fn place_of(&self, name: &Ident) -> Result<usize> {
        let mut found = names::find(self.fields.iter(), None, name, Field::true_name)?;
        if found.is_none() {
            found = names::find(self.fields.iter(), None, name, names::heading)?;
        }
        found.ok_or_else(|| {
            Error::usage(format!("USING needs the column {} on both sides", quoted(&name.value)))
        })
    }
}

impl<'a> Binder<'a> {
    pub fn from(&mut self, tables: &'a [ast::TableWithJoins]) -> Result<Relation> {
        let Some((first, others)) = tables.split_first() else {
            return Ok(Relation {
                plan: Plan::source(Step::Values(vec![Vec::new()]), Vec::new()),
                fields: Vec::new(),
            });
        };
        let mut all = self.joined(first)?;
        for table in others {
            let next = self.joined(table)?;
            all = self.join(all, next, JoinKind::Inner, &JoinConstraint::None)?;
        }
        Ok(all)
    }

    fn joined(&mut self, table: &'a ast::TableWithJoins) -> Result<Relation> {
        let mut all = self.table(&table.relation)?;
        for join in &table.joins {
            use JoinOperator::*;
            let (kind, constraint) = match &join.join_operator {
                CrossJoin(constraint @ JoinConstraint::None) => (JoinKind::Inner, constraint),
                Join(JoinConstraint::None) | Inner(JoinConstraint::None) => {
                    return Err(Error::usage("JOIN needs ON or USING")
                        .with_hint("for all pairs, write CROSS JOIN"));
                }
                Join(constraint) | Inner(constraint) => (JoinKind::Inner, constraint),
                Left(constraint) | LeftOuter(constraint) => (JoinKind::Left, constraint),
                Right(constraint) | RightOuter(constraint) => (JoinKind::Right, constraint),
                FullOuter(constraint) => (JoinKind::Full, constraint),
                Semi(constraint) | LeftSemi(constraint) => (JoinKind::Semi, constraint),
                Anti(constraint) | LeftAnti(constraint) => (JoinKind::Anti, constraint),
                _ => return Err(unsupported("this kind of JOIN")),
            };
            let next = self.table(&join.relation)?;
            all = self.join(all, next, kind, constraint)?;
        }
        Ok(all)
    }

    fn table(&mut self, factor: &'a TableFactor) -> Result<Relation> {
        let (relation, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version: None,
                with_ordinality: false,
                partitions,
                json_path: None,
                sample: None,
                index_directives,
                inheritance: None,
            } if with_hints.is_empty() && partitions.is_empty() && index_directives.is_empty() => {
                let name = names::word(name)?;
                let relation = match args {
                    Some(arguments) => files::call(&name.value, &arguments.args)
                        .map(|relation| relation.called(&name.value)),
                    None => self.named_table(name),
                };
                (relation.map_err(|error| self.at(name, error))?, alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                (self.inner_query(subquery)?, alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias: alias @ None } => {
                (self.nested(|binder| binder.joined(table_with_joins))?, alias)
            }
            other => {
                return Err(unsupported(&format!(
                    "{} in FROM",
                    self.spelled(other, "one of the tables")
                )));
            }
        };
        // sqlparser takes DuckDB's words for these joins as the name of a table.
        if let Some(alias) = alias
            && !alias.explicit
            && ["asof", "positional"].iter().any(|word| is_called(word, &alias.name))
        {
            return Err(unsupported(&format!("{} JOIN", alias.name.value.to_uppercase())));
        }
        relation.aliased(alias.as_ref())
    }

    /// A query whose rows serve as a table.
    pub fn inner_query(&mut self, query: &'a ast::Query) -> Result<Relation> {
        let mut relation = self.query(query)?;
        // A heading gives way to a name.
        let is_heading = |field: &Field| field.spelled.is_some() || field.is_hidden;
        let distinct = names::distinct_names(&relation.fields, is_heading);
        for (field, name) in relation.fields.iter_mut().zip(distinct) {
            (field.table, field.name) = (None, name);
        }
        Ok(relation)
    }

    fn named_table(&mut self, name: &Ident) -> Result<Relation> {
        if let Some((_, relation)) =
            self.named.iter().rev().find(|(known, _)| is_called(known, name))
        {
            return Ok(relation.clone());
        }
        if name.quote_style.is_some()
            && let Some(relation) = files::by_extension(&name.value)
        {
            return relation;
        }
        let table = LakeTable::named(&name.value)?;
        self.tables.push(table);
        let stored = table.columns().len();
        let field = |(at, spec): (usize, &crate::schema::Spec)| Field {
            meaning: spec.meaning,
            is_hidden: self.hides_newer && spec.is_newer(),
            reach: if at < stored { Reach::Open } else { Reach::Implied },
            ..Field::named(spec.name)
        };
        let fields = table.query_columns().into_iter().enumerate().map(field).collect();
        Ok(Relation { plan: Plan::scan(table), fields }.called(table.name()))
    }

    fn join(
        &mut self,
        left: Relation,
        right: Relation,
        kind: JoinKind,
        constraint: &'a JoinConstraint,
    ) -> Result<Relation> {
        let mut tests = Vec::new();
        match constraint {
            JoinConstraint::None => {}
            JoinConstraint::On(test) => {
                let fields = [left.typed_fields(), right.typed_fields()].concat();
                let outer =
                    std::mem::replace(&mut self.scope, Scope { fields, ..Default::default() });
                let test = self.row_condition(test, "ON");
                self.scope = outer;
                tests.push(test?);
            }
            JoinConstraint::Using(columns) => {
                return using(
                    left,
                    right,
                    kind,
                    &columns
                        .iter()
                        .map(|column| names::word(column).cloned())
                        .collect::<Result<Vec<_>>>()?,
                );
            }
            JoinConstraint::Natural => {
                let open = |relation: &Relation| {
                    relation
                        .fields
                        .iter()
                        .filter(|field| field.reach == Reach::Open && !field.is_hidden)
                        .map(|field| Ident::new(field.true_name()))
                        .collect::<Vec<_>>()
                };
                let (mut common, theirs) = (open(&left), open(&right));
                common.retain(|name| theirs.iter().any(|other| is_called(&other.value, name)));
                return using(left, right, kind, &common);
            }
            JoinConstraint::UsingAlias(..) => return Err(unsupported("USING with an alias")),
        }
        checked_join(left, right, kind, tests)
    }
}

fn checked_join(
    left: Relation,
    right: Relation,
    kind: JoinKind,
    tests: Vec<Expr>,
) -> Result<Relation> {
    let plan = left.plan.join(right.plan, kind, tests);
    let mut fields = [left.fields, right.fields].concat();
    fields.truncate(plan.width());
    super::queries::within_limit(Relation { plan, fields })
}

/// The columns of `USING` appear once, where the left side has them.
fn using(left: Relation, right: Relation, kind: JoinKind, columns: &[Ident]) -> Result<Relation> {
    if columns.is_empty() {
        return Err(Error::usage("the sides of NATURAL JOIN have no column in common"));
    }
    let (mut pairs, mut tests) = (Vec::new(), Vec::new());
    for name in columns {
        let (own, other) = (left.place_of(name)?, right.place_of(name)?);
        let theirs = Expr::column(left.plan.width() + other, right.plan.types[other]);
        tests.push(compared(left.plan.column(own), Comparison::Equal, theirs)?);
        pairs.push((own, left.plan.width() + other));
    }
    let Relation { plan, mut fields } = checked_join(left, right, kind, tests)?;
    if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
        return Ok(Relation { plan, fields });
    }
    let mut exprs = plan.columns();
    for &(own, other) in &pairs {
        fields[other].reach = Reach::Qualified;
        if matches!(kind, JoinKind::Right | JoinKind::Full) {
            exprs.push(plan.column(own));
            fields.push(Field { reach: Reach::Qualified, ..fields[own].clone() });
            fields[own].table = None;
            exprs[own] = match kind {
                JoinKind::Right => plan.column(other),
                _ => unified(vec![plan.column(own), plan.column(other)])
                    .map(|(both, ty)| Expr::new(Kind::Coalesce, both, ty))?,
            };
        }
    }
    Ok(Relation {
        plan: if exprs.len() > plan.width() { plan.project(exprs) } else { plan },
        fields,
    })
}
