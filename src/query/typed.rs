//! A polars expression, with the type and the meaning that it has in ovq.

use crate::schema::{Meaning, Spec, Type};
use polars::prelude::{
    AnyValue, DataType, Expr, NULL, PlSmallStr, Scalar, TimeUnit, TimeZone, col, lit, when,
};

#[derive(Clone)]
pub(crate) struct Typed {
    pub expr: Expr,
    pub ty: Type,
    pub meaning: Meaning,
    /// The name of the tag or parameter that this is, such as `tag.size`. Its text serves as a
    /// number where one is needed.
    pub member: Option<PlSmallStr>,
}

/// An expression, and what a query calls it.
#[derive(Clone)]
pub(crate) struct Named {
    pub name: String,
    pub typed: Typed,
}

impl Named {
    pub fn new(name: impl Into<String>, typed: Typed) -> Self {
        Self {
            name: name.into(),
            typed,
        }
    }
}

/// Two expressions are equal if they compute the same values.
impl PartialEq for Typed {
    fn eq(&self, other: &Self) -> bool {
        self.expr == other.expr
    }
}

pub(super) fn data_type(ty: Type) -> DataType {
    match ty {
        Type::Bool => DataType::Boolean,
        Type::Int => DataType::Int32,
        Type::Long => DataType::Int64,
        Type::Float => DataType::Float64,
        Type::Text => DataType::String,
        Type::Date => DataType::Date,
        Type::Timestamp => DataType::Datetime(TimeUnit::Microseconds, Some(TimeZone::UTC)),
    }
}

/// `value` where `test` is true, and elsewhere null.
pub(super) fn only_if(test: Expr, value: Expr) -> Expr {
    when(test).then(value).otherwise(lit(NULL))
}

impl Typed {
    pub fn new(expr: Expr, ty: Type) -> Self {
        Self {
            expr,
            ty,
            meaning: Meaning::PLAIN,
            member: None,
        }
    }

    pub fn column(spec: &Spec) -> Self {
        Self {
            meaning: spec.meaning,
            ..Self::new(col(spec.name), spec.ty)
        }
    }

    /// The scan makes a column of each member that a query names.
    pub fn member(name: &str) -> Self {
        Self {
            member: Some(name.into()),
            ..Self::new(col(name), Type::Text)
        }
    }

    pub fn test(expr: Expr) -> Self {
        Self::new(expr, Type::Bool)
    }

    pub fn text(text: &str) -> Self {
        Self::new(lit(text), Type::Text)
    }

    pub fn long(number: i64) -> Self {
        Self::new(lit(Scalar::from(number)), Type::Long)
    }

    pub fn float(number: f64) -> Self {
        Self::new(lit(Scalar::from(number)), Type::Float)
    }

    /// Another expression with the same type and meaning.
    pub fn with_expr(&self, expr: Expr) -> Self {
        Self {
            expr,
            ..self.clone()
        }
    }

    pub fn cast(&self, ty: Type) -> Expr {
        if self.ty == ty {
            self.expr.clone()
        } else {
            self.expr.clone().cast(data_type(ty))
        }
    }

    /// The expression as int64 or float64, if it can serve as a number.
    pub fn as_number(&self) -> Option<Self> {
        match self.ty {
            Type::Float | Type::Long => Some(self.clone()),
            Type::Int => Some(Self {
                ty: Type::Long,
                ..self.with_expr(self.cast(Type::Long))
            }),
            Type::Bool => Some(Self::new(self.cast(Type::Long), Type::Long)),
            Type::Text | Type::Date | Type::Timestamp => self.member_as_number(),
        }
    }

    /// If this is a tag or a parameter: its value as a float64, or null where it is no number.
    pub fn member_as_number(&self) -> Option<Self> {
        self.member.as_ref()?;
        let number = self.cast(Type::Float);
        let finite = only_if(number.clone().is_finite(), number);
        Some(Self::new(finite, Type::Float))
    }

    pub fn literal_text(&self) -> Option<&str> {
        match &self.expr {
            Expr::Literal(value) => value.extract_str(),
            _ => None,
        }
    }

    pub fn literal_number(&self) -> Option<f64> {
        let Expr::Literal(value) = &self.expr else {
            return None;
        };
        match value.to_any_value()? {
            AnyValue::Int64(number) => Some(number as f64),
            AnyValue::Float64(number) => Some(number),
            _ => None,
        }
    }
}
