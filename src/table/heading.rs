//! A column of a result, and the Arrow schema of several.

use super::cells::arrow_type;
use crate::schema::{LakeTable, Meaning, Spec, Type};
use arrow_schema::{Field, Schema, SchemaRef};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heading {
    pub name: String,
    pub ty: Type,
    pub meaning: Meaning,
}

impl From<&Spec> for Heading {
    fn from(spec: &Spec) -> Self {
        Self { name: spec.name.to_owned(), ty: spec.ty, meaning: spec.meaning }
    }
}

impl Heading {
    pub fn all_of(table: LakeTable) -> Vec<Self> {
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
        Field::new(&self.name, arrow_type(self.ty), true).with_metadata(metadata)
    }
}

/// Each field's metadata has its `unit`, `decimals` and which way is `better`, where declared.
pub(crate) fn arrow_schema(headings: &[Heading]) -> SchemaRef {
    Arc::new(Schema::new(headings.iter().map(Heading::field).collect::<Vec<_>>()))
}
