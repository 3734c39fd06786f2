//! The distinct values of a column chunk, and their indices.

use crate::schema::{Type, Value};
use foldhash::HashMap;
use parquet::data_type::ByteArray;
use parquet::file::statistics::{Statistics, ValueStatistics};

/// The bounds of longer strings are cut, since they would swell the footer.
const LONGEST_BOUND: usize = 64;
/// A table of hundredths that is emptier than this is slower than hashing.
const MOST_PLACES_A_VALUE: usize = 16;

pub(super) struct Dictionary<'a> {
    ty: Type,
    texts: HashMap<&'a str, u32>,
    numbers: HashMap<u64, u32>,
    pub len: u32,
    /// The values in Parquet's plain encoding.
    pub page: Vec<u8>,
}

impl<'a> Dictionary<'a> {
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            texts: HashMap::default(),
            numbers: HashMap::default(),
            len: 0,
            page: Vec::new(),
        }
    }

    /// The dictionary of some numbers of any type, and the index of each.
    pub fn of_numbers(ty: Type, numbers: &[u64]) -> (Self, Vec<u32>) {
        let mut dictionary = Self::new(ty);
        let indices = numbers
            .iter()
            .map(|&bits| dictionary.index_of_bits(bits))
            .collect();
        (dictionary, indices)
    }

    /// The dictionary of some floats, and the index of each. As long as they are hundredths that lie
    /// close together, which a page's figures do, a table of all hundredths spares hashing them.
    pub fn of_hundredths(floats: &[u64]) -> Option<(Self, Vec<u32>)> {
        let values: Vec<_> = floats.iter().map(|&bits| in_hundredths(bits)).collect();
        // These two loops never stop early, so that the compiler can vectorise them.
        let mut are_exact = true;
        for (&hundredths, &bits) in values.iter().zip(floats) {
            are_exact &= float_bits(hundredths) == bits;
        }
        if !are_exact {
            return None;
        }
        let mut low = *values.first()?;
        let mut high = low;
        for &hundredths in &values {
            low = low.min(hundredths);
            high = high.max(hundredths);
        }
        let place = |hundredths: i32| hundredths.abs_diff(low) as usize;
        if place(high) > MOST_PLACES_A_VALUE * values.len() {
            return None;
        }
        // The table first marks the values that occur, and then holds their indices.
        const OCCURS: u32 = 1;
        let mut table = vec![0; place(high) + 1];
        for &hundredths in &values {
            table[place(hundredths)] = OCCURS;
        }
        let mut dictionary = Self::new(Type::Float);
        for (hundredths, entry) in (low..=high).zip(&mut table) {
            if *entry == OCCURS {
                *entry = dictionary.add(float_bits(hundredths));
            }
        }
        let indices = values
            .into_iter()
            .map(|hundredths| table[place(hundredths)]);
        Some((dictionary, indices.collect()))
    }

    /// `None` for null.
    pub fn index(&mut self, value: Value<'a>) -> Option<u32> {
        match value {
            Value::Text(text) => Some(self.index_of_text(text)),
            _ => value.to_bits().map(|bits| self.index_of_bits(bits)),
        }
    }

    fn index_of_text(&mut self, text: &'a str) -> u32 {
        *self.texts.entry(text).or_insert_with(|| {
            self.page.extend((text.len() as u32).to_le_bytes());
            self.page.extend(text.as_bytes());
            self.len += 1;
            self.len - 1
        })
    }

    #[inline]
    fn index_of_bits(&mut self, bits: u64) -> u32 {
        if let Some(&index) = self.numbers.get(&bits) {
            return index;
        }
        let index = self.add(bits);
        self.numbers.insert(bits, index);
        index
    }

    fn add(&mut self, bits: u64) -> u32 {
        self.page.extend(&bits.to_le_bytes()[..self.ty.width()]);
        self.len += 1;
        self.len - 1
    }

    pub fn statistics(&self, nulls: usize) -> Statistics {
        let nulls = Some(nulls as u64);
        match self.ty {
            Type::Text => self.text_statistics(nulls),
            Type::Float => {
                let (low, high) = range(self.plain(f64::from_le_bytes)).unzip();
                Statistics::double(low, high, None, nulls, false)
            }
            Type::Long | Type::Timestamp => {
                let (low, high) = range(self.plain(i64::from_le_bytes)).unzip();
                Statistics::int64(low, high, None, nulls, false)
            }
            Type::Int | Type::Date | Type::Bool => {
                let (low, high) = range(self.plain(i32::from_le_bytes)).unzip();
                Statistics::int32(low, high, None, nulls, false)
            }
        }
    }

    fn text_statistics(&self, nulls: Option<u64>) -> Statistics {
        let Some((least, most)) = range(self.texts.keys().copied()) else {
            return Statistics::byte_array(None, None, None, nulls, false);
        };
        let low = &least[..least.floor_char_boundary(LONGEST_BOUND)];
        let high = upper_bound(most);
        let [min, max] = [low, &high].map(|bound| Some(ByteArray::from(bound)));
        let bounds = ValueStatistics::new(min, max, None, nulls, false)
            .with_min_is_exact(low == least)
            .with_max_is_exact(high == most);
        Statistics::ByteArray(bounds)
    }

    /// The numbers on its page, each of which is `read` from `N` bytes.
    fn plain<T, const N: usize>(&self, read: impl Fn([u8; N]) -> T) -> impl Iterator<Item = T> {
        self.page.as_chunks().0.iter().copied().map(read)
    }
}

/// A short text that is no less than `text`: its start, with the last character raised.
fn upper_bound(text: &str) -> String {
    if text.len() <= LONGEST_BOUND {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(LONGEST_BOUND)];
    for (place, character) in start.char_indices().rev() {
        if let Some(raised) = char::from_u32(character as u32 + 1) {
            return format!("{}{raised}", &start[..place]);
        }
    }
    text.to_owned()
}

fn in_hundredths(float: u64) -> i32 {
    /// Adding this rounds to a whole number and leaves it in the lowest bits, without the call
    /// that `round` is on most processors.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    (f64::from_bits(float) * 100.0 + ROUNDER).to_bits() as i32
}

fn float_bits(hundredths: i32) -> u64 {
    (f64::from(hundredths) / 100.0).to_bits()
}

/// `None` without values, and for values that have no order, as NaN.
fn range<T: PartialOrd + Copy>(values: impl Iterator<Item = T>) -> Option<(T, T)> {
    let mut range = None;
    for value in values {
        let (low, high) = range.get_or_insert((value, value));
        if value.partial_cmp(low)?.is_lt() {
            *low = value;
        } else if value > *high {
            *high = value;
        }
    }
    range
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_of_a_long_text_is_short_and_no_less() {
        for text in [
            "a".repeat(65),
            "é".repeat(40),
            format!("b{}", "\u{10ffff}".repeat(20)),
        ] {
            let bound = upper_bound(&text);
            assert!(bound.len() <= LONGEST_BOUND && bound > text, "{bound}");
        }
        assert_eq!(upper_bound("short"), "short");
    }
}
