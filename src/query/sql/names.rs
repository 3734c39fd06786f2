//! What the names in a statement mean, and what its columns are called.

use super::refusal::unsupported;
use super::{Binder, Field, Reach, Scope};
use crate::base::error::{Error, Result, quoted};
use crate::base::suggest::did_you_mean;
use crate::query::bind::place_in;
use crate::query::plan::{Expr, Kind};
use crate::schema::LakeTable;
use foldhash::HashSet;
use sqlparser::ast::{self, Ident};

const ANY_COLUMN: &str =
    "`ovq columns` lists them; text goes in 'single quotes', and a tag is json_get(tags, 'NAME')";

pub(super) fn is_called(known: &str, name: &Ident) -> bool {
    known.eq_ignore_ascii_case(&name.value)
}

/// The one word of a name.
pub(super) fn word(name: &ast::ObjectName) -> Result<&Ident> {
    match &name.0[..] {
        [ast::ObjectNamePart::Identifier(word)] => Ok(word),
        _ => Err(unsupported(&format!("the qualified name {}", quoted(&name.to_string())))),
    }
}

/// What a field is called: by [`Field::true_name`], or as a last resort by its [`heading`].
type Naming = fn(&Field) -> &str;

pub(super) fn heading(field: &Field) -> &str {
    &field.name
}

/// The place of the column that a name means among `fields`.
pub(super) fn find<'f>(
    fields: impl Iterator<Item = &'f Field> + Clone,
    table: Option<&Ident>,
    name: &Ident,
    naming: Naming,
) -> Result<Option<usize>> {
    let fits = |field: &Field| match table {
        Some(table) => field.table.as_ref().is_some_and(|own| is_called(own, table)),
        None => field.reach != Reach::Qualified,
    };
    // The columns of VALUES are `column_0` in ovq's results, and `col0` to DuckDB.
    let has_name = |field: &Field| {
        is_called(naming(field), name)
            || field
                .name
                .strip_prefix("column_")
                .is_some_and(|number| is_called(&format!("col{number}"), name))
    };
    let mut found: Vec<_> = fields
        .enumerate()
        .filter(|(_, field)| has_name(field) && fits(field) && !field.is_hidden)
        .collect();
    if found.iter().any(|(_, field)| field.reach != Reach::Implied) {
        found.retain(|(_, field)| field.reach != Reach::Implied);
    }
    match found[..] {
        [] => Ok(None),
        [(_, field)] if field.reach == Reach::Unusable => Err(unusable(field)),
        [(at, _)] => Ok(Some(at)),
        _ => Err(Error::usage(format!("the name {} is ambiguous", quoted(&name.value)))
            .with_hint("put its table's name before it, or rename one with AS")),
    }
}

pub(super) fn unusable(field: &Field) -> Error {
    unsupported(&format!("the type of the column {}", quoted(&field.name))).with_hint(
        "ovq takes integers, doubles, text, booleans and times; in CSV a date must be YYYY-MM-DD, \
         or be read as text with all_varchar = true",
    )
}

impl Scope<'_> {
    fn resolve(&self, table: Option<&Ident>, name: &Ident, naming: Naming) -> Result<Option<Expr>> {
        let alias = self
            .aliases
            .iter()
            .rev()
            .find(|(alias, _)| table.is_none() && is_called(alias, name))
            .map(|(_, expr)| expr.clone());
        let Some(at) = find(self.fields.iter().map(|(field, _)| field), table, name, naming)?
        else {
            return Ok(alias);
        };
        let column = Expr::column(at, self.fields[at].1);
        let is_ungrouped = self.keys.as_ref().is_some_and(|keys| !keys.contains(&column));
        Ok(alias.filter(|_| is_ungrouped).or(Some(column)))
    }
}

impl Binder<'_> {
    pub fn column(&mut self, table: Option<&Ident>, name: &Ident) -> Result<Expr> {
        for naming in [Field::true_name as Naming, heading] {
            if let Some(expr) =
                self.look_up(table, name, naming).map_err(|error| self.at(name, error))?
            {
                return Ok(expr);
            }
        }
        Err(self.at(name, self.unknown(table, name)))
    }

    fn look_up(
        &mut self,
        table: Option<&Ident>,
        name: &Ident,
        naming: Naming,
    ) -> Result<Option<Expr>> {
        if let Some(expr) = self.scope.resolve(table, name, naming)? {
            return Ok(Some(expr));
        }
        for depth in (0..self.outer.len()).rev() {
            if let Some(mut expr) = self.outer[depth].scope.resolve(table, name, naming)? {
                // Each query in between hands it on.
                for between in &mut self.outer[depth..] {
                    let ty = expr.ty;
                    expr = Expr::new(Kind::Parameter(place_in(&mut between.taken, expr)), [], ty);
                }
                return Ok(Some(expr));
            }
        }
        Ok(None)
    }

    fn unknown(&self, table: Option<&Ident>, name: &Ident) -> Error {
        let fields = || self.scope.fields.iter().map(|(field, _)| field);
        let lower = name.value.to_lowercase();
        let home = LakeTable::ALL.into_iter().find(|table| table.column(&lower).is_some());
        let hint = match (table, home) {
            (Some(table), _)
                if !fields()
                    .any(|field| field.table.as_ref().is_some_and(|own| is_called(own, table))) =>
            {
                format!(
                    "no table here is called {}; a tag is json_get(tags, 'NAME')",
                    quoted(&table.value)
                )
            }
            (_, Some(home)) => format!("`{lower}` is in the table {}", home.name()),
            _ => did_you_mean(&lower, fields().map(|field| field.name.as_str()))
                .unwrap_or(ANY_COLUMN.to_owned()),
        };
        Error::usage(format!("there is no column {} here", quoted(&name.value))).with_hint(hint)
    }
}

/// What a column is called without AS: as its first column, `len` for `count(*)`, and `literal`
/// if it has none. Programs rely on these names.
pub(super) fn of_unnamed(mut expr: &ast::Expr) -> String {
    use ast::Expr::*;
    loop {
        expr = match expr {
            Identifier(name) => return name.value.clone(),
            CompoundIdentifier(names) => {
                return names.last().map(|name| name.value.clone()).unwrap_or_default();
            }
            BinaryOp { left, .. } | IsDistinctFrom(left, _) | IsNotDistinctFrom(left, _) => left,
            UnaryOp { expr, .. }
            | Cast { expr, .. }
            | Extract { expr, .. }
            | In { expr, .. }
            | Between { expr, .. }
            | Like { expr, .. }
            | ILike { expr, .. }
            | Ceil { expr, .. }
            | Floor { expr, .. }
            | Substring { expr, .. }
            | Trim { expr, .. }
            | Nested(expr)
            | IsNull(expr)
            | IsNotNull(expr) => expr,
            Case { conditions, .. } if !conditions.is_empty() => &conditions[0].result,
            Function(call) => {
                let name = call.name.to_string().to_lowercase();
                let arguments = super::calls::arguments(call).unwrap_or_default();
                match arguments.get(usize::from(name.starts_with("date_"))) {
                    None | Some(Value(_)) if name == "count" => return "len".to_owned(),
                    Some(first) => first,
                    None => return name,
                }
            }
            _ => return "literal".to_owned(),
        };
    }
}

/// The names of `fields`, with the table's name or a number after one that is taken.
pub(super) fn made_distinct(fields: &[Field]) -> Vec<String> {
    distinct_names(fields, |field| field.is_hidden)
}

/// The same, where the fields that `give_way` choose last.
pub(super) fn distinct_names(fields: &[Field], give_way: impl Fn(&Field) -> bool) -> Vec<String> {
    let mut order: Vec<_> = (0..fields.len()).collect();
    order.sort_by_key(|&at| give_way(&fields[at]));
    let (mut taken, mut names) = (HashSet::default(), vec![String::new(); fields.len()]);
    for at in order {
        let field = &fields[at];
        let with_table = field.table.iter().map(|table| format!("{}:{table}", field.name));
        let numbered = (at + 1..).map(|place| format!("{}_{place}", field.name));
        let mut candidates = [field.name.clone()].into_iter().chain(with_table).chain(numbered);
        names[at] = candidates.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
    names
}
