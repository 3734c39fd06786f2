//! The checksums in a file's footer. They show damage without any other file, and a reader can
//! check just what it reads.
//!
//! The data has one for each block of 16 KiB: the low 32 bits of its XXH3. The footer has its own
//! XXH3, taken with that checksum's digits as zeros.

use memchr::memmem::rfind;
use parquet::file::metadata::KeyValue;
use std::io::{self, Write};
use std::ops::Range;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

const BLOCK: u64 = 1 << 14;
pub(super) const KEY: &str = "ovq.checksums";
/// The value is `<data's length>:<8 digits a block>`, then this and 16 digits.
const MARK: &str = ";footer-xxh3=";
const BLANK: &[u8; 16] = b"0000000000000000";

/// Writes the data and computes its checksums. It keeps the footer until [`Sealer::finish`].
pub(super) struct Sealer<W> {
    out: W,
    len: u64,
    block: Vec<u8>,
    sums: String,
    footer: Option<Vec<u8>>,
}

impl<W: Write> Sealer<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            len: 0,
            block: Vec::new(),
            sums: String::new(),
            footer: None,
        }
    }

    fn end_block(&mut self) {
        self.sums += &format!("{:08x}", xxh3_64(&self.block) as u32);
        self.block.clear();
    }

    /// Ends the data, and returns the footer's entry.
    pub fn end_data(&mut self) -> KeyValue {
        if !self.block.is_empty() {
            self.end_block();
        }
        self.footer = Some(Vec::new());
        KeyValue::new(
            KEY.to_owned(),
            format!("{}:{}{MARK}{:016x}", self.len, self.sums, 0),
        )
    }

    /// Lets `amend` change the footer, and then writes it with its checksum.
    pub fn finish(mut self, amend: impl FnOnce(&mut [u8]) -> io::Result<()>) -> io::Result<W> {
        let mut footer = self.footer.unwrap_or_default();
        amend(&mut footer)?;
        let digits = checksum_digits(&footer)
            .ok_or_else(|| io::Error::other("the footer lacks its checksum"))?;
        let sum = format!("{:016x}", xxh3_64(&footer));
        footer[digits].copy_from_slice(sum.as_bytes());
        self.out.write_all(&footer)?;
        Ok(self.out)
    }
}

impl<W: Write> Write for Sealer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(footer) = &mut self.footer {
            return footer.write(bytes);
        }
        self.out.write_all(bytes)?;
        self.len += bytes.len() as u64;
        let mut rest = bytes;
        while !rest.is_empty() {
            let (taken, after) = rest.split_at(rest.len().min(BLOCK as usize - self.block.len()));
            self.block.extend(taken);
            rest = after;
            if self.block.len() == BLOCK as usize {
                self.end_block();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Where the footer has the digits of its own checksum.
fn checksum_digits(footer: &[u8]) -> Option<Range<usize>> {
    let start = rfind(footer, MARK.as_bytes())? + MARK.len();
    Some(start..start + BLANK.len()).filter(|digits| digits.end <= footer.len())
}

/// Whether the footer, from the end of the data on, fits its checksum; `None` if it has none.
pub(super) fn is_footer_intact(footer: &[u8]) -> Option<bool> {
    let digits = checksum_digits(footer)?;
    let mut hash = Xxh3Default::new();
    for piece in [&footer[..digits.start], BLANK, &footer[digits.end..]] {
        hash.update(piece);
    }
    Some(format!("{:016x}", hash.digest()).as_bytes() == &footer[digits])
}

/// The checksums of a file's data.
pub(super) struct Seal {
    pub len: u64,
    sums: Vec<u32>,
}

impl Seal {
    pub fn parse(value: &str) -> Option<Self> {
        let (len, digits) = value.split_once(MARK)?.0.split_once(':')?;
        let sum = |digits: &[u8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        Some(Self {
            len: len.parse().ok()?,
            sums: digits
                .as_bytes()
                .chunks(8)
                .map(sum)
                .collect::<Option<_>>()?,
        })
    }

    /// The whole blocks around `range`.
    pub fn widened(&self, range: &Range<u64>) -> Range<u64> {
        range.start / BLOCK * BLOCK..range.end.next_multiple_of(BLOCK).min(self.len)
    }

    /// Whether the whole blocks that begin at `start` are as they were written.
    pub fn is_intact(&self, start: u64, bytes: &[u8]) -> bool {
        let mut blocks = bytes.chunks(BLOCK as usize).zip((start / BLOCK) as usize..);
        blocks.all(|(block, number)| self.sums.get(number) == Some(&(xxh3_64(block) as u32)))
    }
}
