//! Some rows in the engine. A column that no later step reads is absent.

use super::vector::{COMPUTE, Places, Spread, Vector, gather};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use crate::query::plan::{Scalar, Ty};
use foldhash::HashMap;
use std::sync::Arc;

/// Stands for a row of nulls among the rows to take.
pub(super) const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Frame {
    pub rows: usize,
    pub columns: Vec<Option<Vector>>,
}

impl Frame {
    /// No rows, with every column.
    pub fn empty(types: &[Ty]) -> Self {
        Self {
            rows: 0,
            columns: types.iter().map(|&ty| Some(Vector::constant(ty, &Scalar::Null))).collect(),
        }
    }

    /// One row with no column, in which to compute constants.
    pub fn unit() -> Self {
        Self { rows: 1, columns: Vec::new() }
    }

    pub fn column(&self, at: usize) -> Result<&Vector> {
        self.columns[at]
            .as_ref()
            .ok_or_else(|| Error::new(ErrorKind::Io, "ovq has hit a bug: a column was not read"))
    }

    pub fn keeping(mut self, needed: &[bool]) -> Self {
        self.columns.truncate(needed.len());
        for (column, _) in self.columns.iter_mut().zip(needed).filter(|(_, is_needed)| !**is_needed)
        {
            *column = None;
        }
        self
    }

    /// These rows, in this order. Columns that shared their places go on sharing them.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let mut moved = HashMap::<*const Vec<u32>, Places>::default();
        let mut take = |vector: &Vector| {
            Ok(match &vector.spread {
                Spread::Constant => vector.clone(),
                Spread::Each => Vector::new(gather(&vector.values, rows)?, Spread::Each),
                Spread::By(places) => {
                    let places = moved.entry(Arc::as_ptr(places)).or_insert_with(|| {
                        Arc::new(rows.iter().map(|&row| places[row as usize]).collect())
                    });
                    Vector::new(vector.values.clone(), Spread::By(places.clone()))
                }
            })
        };
        let columns = self.columns.iter().map(|column| column.as_ref().map(&mut take).transpose());
        Ok(Self { rows: rows.len(), columns: columns.collect::<Result<_>>()? })
    }

    /// As [`Frame::take`] for rows that repeat, so no value is copied. The columns must have been
    /// made [`Frame::with_null_row`] if [`NO_ROW`] is among them.
    pub fn spread_over(&self, rows: &[u32]) -> Result<Self> {
        let last = self.rows.saturating_sub(1) as u32;
        let rows: Places = Arc::new(rows.iter().map(|&row| row.min(last)).collect());
        let mut others = self.clone();
        let mut flat = Vec::new();
        for (at, column) in others.columns.iter_mut().enumerate() {
            if let Some(vector) = column.take_if(|vector| matches!(vector.spread, Spread::Each)) {
                flat.push((at, vector.values));
            }
        }
        let mut taken = others.take(&rows)?;
        for (at, values) in flat {
            taken.columns[at] = Some(Vector::new(values, Spread::By(rows.clone())));
        }
        Ok(taken)
    }

    pub fn with_null_row(self, types: &[Ty]) -> Result<Self> {
        let nulls = Self { rows: 1, ..Self::empty(types) };
        Self::concat(vec![self, nulls], types)
    }

    /// The rows of each in turn. The first says which columns there are.
    pub fn concat(mut frames: Vec<Self>, types: &[Ty]) -> Result<Self> {
        let is_present: Option<Vec<_>> =
            frames.first().map(|first| first.columns.iter().map(Option::is_some).collect());
        frames.retain(|frame| frame.rows > 0);
        if frames.len() <= 1 {
            return Ok(frames.pop().unwrap_or_else(|| Self::empty(types)));
        }
        let rows: usize = frames.iter().map(|frame| frame.rows).sum();
        if rows >= NO_ROW as usize {
            return Err(Error::usage("the query holds more than 4 billion rows at once")
                .with_hint("narrow it with a condition"));
        }
        let mut shared = HashMap::default();
        let mut columns = Vec::new();
        for (at, is_present) in is_present.unwrap_or_default().into_iter().enumerate() {
            let pieces: Option<Vec<_>> = frames
                .iter()
                .map(|frame| Some((frame.columns[at].as_ref()?, frame.rows)))
                .collect();
            columns.push(
                pieces
                    .filter(|_| is_present)
                    .map(|pieces| concat_vectors(&pieces, &mut shared))
                    .transpose()?,
            );
        }
        Ok(Self { rows, columns })
    }
}

/// What tells the places of one joined column from another's: each piece's own, and its number of
/// values.
type Shape = Vec<(usize, usize)>;

fn concat_vectors(
    pieces: &[(&Vector, usize)],
    shared: &mut HashMap<Shape, Places>,
) -> Result<Vector> {
    let has_repeats = pieces.iter().map(|(vector, _)| vector.values.len()).sum::<usize>()
        < pieces.iter().map(|(_, rows)| rows).sum::<usize>() / 2;
    // polars' `clear` first fills 8 MiB with zeros, which takes longer than most questions.
    let mut values = pieces[0].0.values.slice(0, 0);
    for (vector, rows) in pieces {
        values
            .append_owned(if has_repeats { vector.values.clone() } else { vector.flat(*rows)? })
            .doing(COMPUTE)?;
    }
    if !has_repeats {
        return Ok(Vector::new(values, Spread::Each));
    }
    let shape = pieces.iter().map(|(vector, _)| match &vector.spread {
        Spread::Each => (0, vector.values.len()),
        Spread::Constant => (1, 1),
        Spread::By(places) => (Arc::as_ptr(places) as usize, vector.values.len()),
    });
    let places = shared.entry(shape.collect()).or_insert_with(|| {
        let (mut places, mut offset) =
            (Vec::with_capacity(pieces.iter().map(|(_, rows)| rows).sum()), 0);
        for (vector, rows) in pieces {
            places.extend((0..*rows).map(|row| (offset + vector.place(row)) as u32));
            offset += vector.values.len();
        }
        Arc::new(places)
    });
    Ok(Vector::new(values, Spread::By(places.clone())))
}
