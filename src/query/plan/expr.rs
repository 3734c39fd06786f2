//! Typed expressions. Their operands already have the types that they need: the binders cast.

use super::{Arithmetic, Function, Plan, Scalar, Ty};
use crate::base::error::Result;
use foldhash::HashSet;
use regex::Regex;
use std::ops::Range;
use std::sync::Arc;

/// Binding and running recurse, so the depth of an expression and of a plan is limited.
pub(crate) const MOST_HEIGHT: usize = 250;

/// A row of operators is nested up to this length, and flat beyond it.
const NESTED_TERMS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Equal, or both null; never null.
    Same,
}

impl Comparison {
    /// The same test with its operands swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            symmetric => symmetric,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub operands: Arc<[Expr]>,
    pub ty: Ty,
    pub height: usize,
    /// Its nodes, counting one that is shared each time.
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Column(usize),
    Literal(Scalar),
    /// A value from the row that a subquery is run for.
    Parameter(usize),
    /// The last operand, each being computed with the one before it as [`Kind::Carry`]. This is how
    /// a row of 10,000 `+` stays shallow.
    Chain,
    Carry,
    All,
    Any,
    Not,
    IsNull,
    Compare(Comparison),
    /// Tests and their results in turn, and last the result if none holds.
    Case,
    /// The first operand that is not null.
    Coalesce,
    /// A list that holds null makes the others unknown.
    Among(Arc<HashSet<Scalar>>),
    Matches(Pattern),
    Arithmetic(Arithmetic),
    Call(Function),
    /// Its operands are the parameters.
    Subquery(Subquery),
    /// Only while SQL is bound: the result of an aggregate or a window, by its number.
    Aggregate(usize),
    Window(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern(pub Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    /// SQL's `like`: `%` is any text and `_` any character.
    pub fn like(pattern: &str, escape: Option<char>) -> Option<Self> {
        let mut regex = "(?s)^".to_owned();
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            match character {
                _ if Some(character) == escape => {
                    regex += &regex::escape(&characters.next()?.to_string())
                }
                '%' => regex += ".*",
                '_' => regex += ".",
                _ => regex += &regex::escape(&character.to_string()),
            }
        }
        Regex::new(&(regex + "$")).ok().map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SubqueryUse {
    /// Its one cell, or null.
    Value,
    Exists,
}

#[derive(Clone, Debug)]
pub(crate) struct Subquery {
    pub plan: Plan,
    pub usage: SubqueryUse,
}

impl PartialEq for Subquery {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.plan.step, &other.plan.step) && self.usage == other.usage
    }
}

impl Expr {
    pub fn new(kind: Kind, operands: impl Into<Vec<Self>>, ty: Ty) -> Self {
        let operands: Vec<_> = operands.into();
        let below = match &kind {
            Kind::Subquery(subquery) => 4 * subquery.plan.height,
            _ => 0,
        };
        let height = 1 + operands.iter().map(|operand| operand.height).fold(below, usize::max);
        let size =
            operands.iter().fold(1, |size: usize, operand| size.saturating_add(operand.size));
        Self { kind, operands: operands.into(), ty, height, size }
    }

    pub fn column(at: usize, ty: Ty) -> Self {
        Self::new(Kind::Column(at), [], ty)
    }

    pub fn literal(value: Scalar, ty: Ty) -> Self {
        Self::new(Kind::Literal(value), [], ty)
    }

    pub fn null(ty: Ty) -> Self {
        Self::literal(Scalar::Null, ty)
    }

    pub fn long(number: i64) -> Self {
        Self::literal(Scalar::Int(number), Ty::Long)
    }

    pub fn float(number: f64) -> Self {
        Self::literal(Scalar::Float(number), Ty::Float)
    }

    pub fn text(text: &str) -> Self {
        Self::literal(Scalar::text(text), Ty::Text)
    }

    pub fn truth(truth: bool) -> Self {
        Self::literal(Scalar::Bool(truth), Ty::Bool)
    }

    pub fn call(function: Function, operands: impl Into<Vec<Self>>, ty: Ty) -> Self {
        Self::new(Kind::Call(function), operands, ty)
    }

    pub fn test(kind: Kind, operands: impl Into<Vec<Self>>) -> Self {
        Self::new(kind, operands, Ty::Bool)
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::test(Kind::Compare(comparison), [self, other])
    }

    pub fn not(self) -> Self {
        Self::test(Kind::Not, [self])
    }

    pub fn null_test(self) -> Self {
        Self::test(Kind::IsNull, [self])
    }

    pub fn arithmetic(self, operator: Arithmetic, other: Self, ty: Ty) -> Self {
        Self::new(Kind::Arithmetic(operator), [self, other], ty)
    }

    /// `self` where `test` holds, else null.
    pub fn only_if(self, test: Self) -> Self {
        let ty = self.ty;
        Self::new(Kind::Case, [test, self, Self::null(ty)], ty)
    }

    /// The same value as another type, or a failure when it runs.
    pub fn cast(self, to: Ty) -> Self {
        match (&self.kind, self.ty) {
            (_, from) if from == to || from.is_integer() && to.is_integer() => self,
            (Kind::Literal(Scalar::Null), _) | (_, Ty::Null) => Self::null(to),
            (_, from) => Self::call(Function::Cast { from, to, or_null: false }, [self], to),
        }
    }

    /// Joins `terms` to `self` from the left, without growing deep.
    pub fn chain<T>(
        self,
        terms: impl IntoIterator<Item = T>,
        mut join: impl FnMut(Self, T) -> Result<Self>,
    ) -> Result<Self> {
        let mut terms = terms.into_iter();
        let mut first = self;
        for term in terms.by_ref().take(NESTED_TERMS) {
            first = join(first, term)?;
        }
        let mut ty = first.ty;
        let mut links = vec![first];
        for term in terms {
            ty = links.push_mut(join(Self::new(Kind::Carry, [], ty), term)?).ty;
        }
        Ok(if links.len() == 1 { links.remove(0) } else { Self::new(Kind::Chain, links, ty) })
    }

    /// The parts of `a and b and c`.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self.kind {
            Kind::All => self.operands.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The tests that every alternative of `(k and a) or (k and b)` has, and then the whole. A join
    /// finds its keys among the former.
    pub fn with_common_tests(self) -> Vec<Self> {
        let mut common = Vec::new();
        if let (Kind::Any, [first, others @ ..]) = (&self.kind, &self.operands[..])
            && !others.is_empty()
        {
            common = first.conjuncts();
            for alternative in others {
                let own = alternative.conjuncts();
                common.retain(|test| own.iter().any(|other| other.is_same_test(test)));
            }
            common.retain(|test| !test.can_fail());
        }
        common.push(self);
        common
    }

    /// `a = b` is also `b = a`.
    fn is_same_test(&self, other: &Self) -> bool {
        let is_equality = self.kind == Kind::Compare(Comparison::Equal) && other.kind == self.kind;
        self == other || is_equality && self.operands.iter().eq(other.operands.iter().rev())
    }

    /// Whether some values make it an error.
    pub fn can_fail(&self) -> bool {
        self.can_fail_itself() || self.operands.iter().any(Self::can_fail)
    }

    /// The same, without its operands.
    pub fn can_fail_itself(&self) -> bool {
        match &self.kind {
            Kind::Arithmetic(_) => self.ty != Ty::Float,
            Kind::Call(function) => function.can_fail(self.ty),
            Kind::Subquery(_) => true,
            _ => false,
        }
    }

    pub fn has_subquery(&self) -> bool {
        self.has(|kind| matches!(kind, Kind::Subquery(_)))
    }

    /// The same, for rows whose columns have moved.
    pub fn with_columns_moved(&self, place: impl Fn(usize) -> usize + Copy) -> Self {
        match self.kind {
            Kind::Column(at) => Self::column(place(at), self.ty),
            _ => {
                let operands =
                    self.operands.iter().map(|operand| operand.with_columns_moved(place));
                Self { operands: operands.collect(), ..self.clone() }
            }
        }
    }

    pub fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        for operand in self.operands.iter() {
            operand.visit(visitor);
        }
    }

    pub fn has(&self, wanted: impl Fn(&Kind) -> bool) -> bool {
        let mut is_found = false;
        self.visit(&mut |expr| is_found |= wanted(&expr.kind));
        is_found
    }

    pub fn reads_only(&self, columns: Range<usize>) -> bool {
        !self.has(|kind| matches!(kind, Kind::Column(at) if !columns.contains(at)))
    }

    /// Replaces the outermost parts for which `swap` has something else.
    pub fn rewritten(&self, swap: &mut impl FnMut(&Self) -> Result<Option<Self>>) -> Result<Self> {
        if let Some(other) = swap(self)? {
            return Ok(other);
        }
        let operands = self.operands.iter().map(|operand| operand.rewritten(swap));
        Ok(Self::new(self.kind.clone(), operands.collect::<Result<Vec<_>>>()?, self.ty))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_inside_an_or_whichever_way_it_is_written() {
        let [a, b] = [0, 1].map(|at| Expr::column(at, Ty::Long));
        let equal = |a: &Expr, b: &Expr| a.clone().compare(Comparison::Equal, b.clone());
        let both = |key, number| Expr::test(Kind::All, [key, equal(&a, &Expr::long(number))]);
        let either = Expr::test(Kind::Any, [both(equal(&a, &b), 1), both(equal(&b, &a), 2)]);
        assert_eq!(either.clone().with_common_tests(), [equal(&a, &b), either]);
    }
}
