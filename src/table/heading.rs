//! A column of a result, and the Arrow schema of several.

use super::cells::arrow_type;
use crate::schema::{LakeTable, Meaning, Spec, Type};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heading {
    pub name: String,
    pub ty: Type,
    pub meaning: Meaning,
    /// A type of SQL's that ovq has no [`Type`] for, such as a list. Its cells read as text.
    pub foreign_type: Option<DataType>,
}

impl From<&Spec> for Heading {
    fn from(spec: &Spec) -> Self {
        Self::new(spec.name, spec.ty, spec.meaning)
    }
}

impl Heading {
    pub fn new(name: impl Into<String>, ty: Type, meaning: Meaning) -> Self {
        Self {
            name: name.into(),
            ty,
            meaning,
            foreign_type: None,
        }
    }

    pub fn for_table(table: LakeTable) -> Vec<Self> {
        table.columns().into_iter().map(Self::from).collect()
    }

    fn field(&self) -> Field {
        let mut metadata = HashMap::new();
        if let Some(unit) = self.meaning.unit {
            metadata.insert("unit".to_owned(), unit.to_owned());
        }
        if let Some(decimals) = self.meaning.decimals {
            metadata.insert("decimals".to_owned(), decimals.to_string());
        }
        if let Some(better) = self.meaning.better {
            metadata.insert("better".to_owned(), better.name().to_owned());
        }
        let data_type = self
            .foreign_type
            .clone()
            .unwrap_or_else(|| arrow_type(self.ty));
        Field::new(&self.name, data_type, true).with_metadata(metadata)
    }
}

/// Each field's metadata has its `unit`, `decimals` and which way is `better`, where declared.
pub(crate) fn arrow_schema(headings: &[Heading]) -> SchemaRef {
    Arc::new(Schema::new(
        headings.iter().map(Heading::field).collect::<Vec<_>>(),
    ))
}
