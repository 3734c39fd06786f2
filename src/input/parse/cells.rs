//! One row of cells, in buffers that are reused from row to row.

use super::words;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use std::cell::RefCell;
use std::ops::Range;

#[derive(Default)]
pub(super) struct RowCells<'a> {
    cells: Vec<Cell>,
    input: &'a str,
    built: String,
}

/// Where a cell's text is.
enum Cell {
    /// In `input`, as it stands.
    Verbatim(Range<usize>),
    /// In `built`, joined or unescaped.
    Built(Range<usize>),
}

impl<'a> RowCells<'a> {
    pub fn clear(&mut self) {
        self.begin("");
    }

    /// Begins a row whose verbatim cells are in `input`.
    pub fn begin(&mut self, input: &'a str) {
        self.cells.clear();
        self.input = input;
        self.built.clear();
    }

    #[inline(always)]
    pub fn push_verbatim(&mut self, range: Range<usize>) {
        self.cells.push(Cell::Verbatim(range));
    }

    /// Adds a cell of the text that `append` appends.
    pub fn build<T>(&mut self, append: impl FnOnce(&mut String) -> T) -> T {
        let start = self.built.len();
        let outcome = append(&mut self.built);
        self.cells.push(Cell::Built(start..self.built.len()));
        outcome
    }

    pub fn push(&mut self, cell: &str) {
        self.build(|text| text.push_str(cell));
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    fn place(&self, index: usize) -> Option<(&str, Range<usize>)> {
        Some(match self.cells.get(index)? {
            Cell::Verbatim(range) => (self.input, range.clone()),
            Cell::Built(range) => (&self.built, range.clone()),
        })
    }

    /// A cell as it is written; empty past the end of the row.
    #[inline(always)]
    pub fn raw(&self, index: usize) -> &str {
        self.place(index)
            .and_then(|(text, range)| text.get(range))
            .unwrap_or("")
    }

    /// The same, without the test that it begins and ends with whole characters.
    #[inline(always)]
    pub fn bytes(&self, index: usize) -> &[u8] {
        self.place(index)
            .and_then(|(text, range)| text.as_bytes().get(range))
            .unwrap_or(&[])
    }

    /// A cell without the space around it; empty past the end of the row.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &str {
        let cell = self.raw(index);
        match cell.as_bytes() {
            [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => cell.trim(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Replaces the cells with the first record of the CSV in `text`, and returns the rest.
    pub fn read_record(&mut self, text: &'a str, delimiter: u8) -> &'a str {
        self.clear();
        let (line, rest) = match memchr::memchr2(b'\n', b'"', text.as_bytes()) {
            Some(offset) if text.as_bytes()[offset] == b'"' => {
                return self.read_quoted(text, delimiter);
            }
            Some(offset) => (&text[..offset], &text[offset + 1..]),
            None => (text, ""),
        };
        self.split(line, delimiter);
        rest
    }

    /// Replaces the cells with those of `line`, in which quotes mean nothing.
    pub fn split(&mut self, line: &'a str, delimiter: u8) {
        self.begin(line);
        let mut start = 0;
        words::find_each(line.as_bytes(), delimiter, |end| {
            self.push_verbatim(start..end);
            start = end + 1;
        });
        self.push_verbatim(start..line.len());
    }

    fn read_quoted(&mut self, text: &'a str, delimiter: u8) -> &'a str {
        thread_local! {
            // Building a reader costs more than reading one of MAQAO's small files.
            static READERS: RefCell<Vec<(u8, Reader)>> = RefCell::new(
                b";,\t".map(|separator| (separator, ReaderBuilder::new().delimiter(separator).build())).into()
            );
        }
        READERS.with_borrow_mut(|readers| {
            let Some((_, reader)) = readers
                .iter_mut()
                .find(|(separator, _)| *separator == delimiter)
            else {
                return "";
            };
            reader.reset();
            let mut chunk = [0; 1024];
            let mut ends = [0; 32];
            let mut bytes = Vec::new();
            let mut read = 0;
            let mut start = 0;
            loop {
                let (state, taken, written, ended) =
                    reader.read_record(&text.as_bytes()[read..], &mut chunk, &mut ends);
                read += taken;
                bytes.extend(&chunk[..written]);
                for &end in &ends[..ended] {
                    self.cells.push(Cell::Built(start..end));
                    start = end;
                }
                if matches!(state, ReadRecordResult::Record | ReadRecordResult::End) {
                    // Only ASCII quotes were taken out, so this is still UTF-8.
                    self.built.push_str(str::from_utf8(&bytes).unwrap_or(""));
                    return text.get(read..).unwrap_or("");
                }
            }
        })
    }
}
