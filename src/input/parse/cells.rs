//! One row of cells, in a buffer that is reused from row to row.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use std::cell::RefCell;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Cells {
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    /// The text of the cell being built goes at the end of this.
    pub fn open_cell(&mut self) -> &mut String {
        &mut self.text
    }

    pub fn close_cell(&mut self) {
        self.ends.push(self.text.len());
    }

    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.close_cell();
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn range(&self, index: usize) -> Option<Range<usize>> {
        let end = *self.ends.get(index)?;
        Some(index.checked_sub(1).map_or(0, |before| self.ends[before])..end)
    }

    /// A cell without the space around it; empty past the end of the row.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let cell = self.range(index).and_then(|range| self.text.get(range)).unwrap_or("");
        match cell.as_bytes() {
            [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => cell.trim(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Replaces the cells with the first record of the CSV in `text`, and returns the rest.
    pub fn read_record<'a>(&mut self, text: &'a str, delimiter: u8) -> &'a str {
        self.clear();
        let (line, rest) = match memchr::memchr2(b'\n', b'"', text.as_bytes()) {
            Some(at) if text.as_bytes()[at] == b'"' => return self.read_quoted(text, delimiter),
            Some(at) => (&text[..at], &text[at + 1..]),
            None => (text, ""),
        };
        let mut start = 0;
        for (at, _) in line.bytes().enumerate().filter(|&(_, byte)| byte == delimiter) {
            self.push(&line[start..at]);
            start = at + 1;
        }
        self.push(&line[start..]);
        rest
    }

    fn read_quoted<'a>(&mut self, text: &'a str, delimiter: u8) -> &'a str {
        thread_local! {
            // Building a reader costs more than reading one of MAQAO's small files.
            static READERS: RefCell<Vec<(u8, Reader)>> = RefCell::new(
                b";,\t".map(|d| (d, ReaderBuilder::new().delimiter(d).build())).into()
            );
        }
        READERS.with_borrow_mut(|readers| {
            let Some((_, reader)) = readers.iter_mut().find(|(d, _)| *d == delimiter) else {
                return "";
            };
            reader.reset();
            let (mut chunk, mut ends, mut bytes) = ([0; 1024], [0; 32], Vec::new());
            let mut read = 0;
            loop {
                let (state, taken, written, ended) =
                    reader.read_record(&text.as_bytes()[read..], &mut chunk, &mut ends);
                read += taken;
                bytes.extend(&chunk[..written]);
                self.ends.extend(&ends[..ended]);
                if matches!(state, ReadRecordResult::Record | ReadRecordResult::End) {
                    // Only ASCII quotes were taken out, so this is still UTF-8.
                    self.text.push_str(str::from_utf8(&bytes).unwrap_or(""));
                    return text.get(read..).unwrap_or("");
                }
            }
        })
    }
}
