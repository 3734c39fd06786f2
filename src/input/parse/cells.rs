//! One row of cells, in a buffer that is reused from row to row.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use std::cell::RefCell;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Cells {
    text: String,
    ends: Vec<usize>,
    /// The bytes between two cells: 1 if `text` is a line with its delimiters.
    gap: usize,
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.gap = 0;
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
        Some(index.checked_sub(1).map_or(0, |before| self.ends[before] + self.gap)..end)
    }

    /// A cell as it is written; empty past the end of the row.
    #[inline]
    pub fn raw(&self, index: usize) -> &str {
        self.range(index).and_then(|range| self.text.get(range)).unwrap_or("")
    }

    /// A cell without the space around it; empty past the end of the row.
    #[inline]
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
    pub fn read_record<'a>(&mut self, text: &'a str, delimiter: u8) -> &'a str {
        self.clear();
        let (line, rest) = match memchr::memchr2(b'\n', b'"', text.as_bytes()) {
            Some(at) if text.as_bytes()[at] == b'"' => return self.read_quoted(text, delimiter),
            Some(at) => (&text[..at], &text[at + 1..]),
            None => (text, ""),
        };
        self.split(line, delimiter);
        rest
    }

    /// Replaces the cells with those of `line`, in which quotes mean nothing.
    ///
    /// Cells are too short for a search each. With a fixed size and no branches, the compiler turns
    /// the test of a block into a few vector instructions.
    pub fn split(&mut self, line: &str, delimiter: u8) {
        const LANES: usize = 32;
        self.clear();
        self.gap = 1;
        self.text.push_str(line);
        let (blocks, tail) = line.as_bytes().as_chunks::<LANES>();
        let mut last = [0; LANES];
        last[..tail.len()].copy_from_slice(tail);
        for (number, block) in blocks.iter().chain([&last]).enumerate() {
            let mut found = 0_u32;
            for (lane, &byte) in block.iter().enumerate() {
                found |= u32::from(byte == delimiter) << lane;
            }
            while found != 0 {
                self.ends.push(number * LANES + found.trailing_zeros() as usize);
                found &= found - 1;
            }
        }
        self.close_cell();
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
