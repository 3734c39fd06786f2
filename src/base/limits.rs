//! Limits on input, far above real use. docs/inputs.md lists them.

pub const MIB: u64 = 1 << 20;

/// The largest report. A page of a million threads is about 1.5 GiB.
pub const FILE_BYTES: u64 = 4096 * MIB;

/// A page that is not in MAQAO's own markup needs a DOM, about ten times its size.
pub const DOM_BYTES: u64 = 256 * MIB;

/// The most elements and texts in a DOM. They take about 150 bytes each. MAQAO's pages have one for
/// every 80 bytes.
pub const DOM_NODES: usize = 4_000_000;

/// The most attributes of one HTML tag. The HTML algorithm takes time quadratic in this.
pub const HTML_ATTRIBUTES: usize = 1000;

/// The most elements that are open at once in HTML. The HTML algorithm takes time quadratic in this.
pub const HTML_DEPTH: usize = 512;

/// A file in a folder or archive must show within this many bytes that it is a report.
pub const SNIFF_BYTES: u64 = MIB;

/// How deep archives may lie inside each other.
pub const ARCHIVE_DEPTH: usize = 4;

/// How far compressed data may grow: freely to `free_bytes`, then by at most `ratio`.
#[derive(Clone, Copy)]
pub struct Growth {
    pub free_bytes: u64,
    pub ratio: u64,
}

/// The growth of one member of an archive. Real pages shrink 20 to 100 times.
pub const MEMBER_GROWTH: Growth = Growth {
    free_bytes: 256 * MIB,
    ratio: 400,
};

/// The growth of a whole archive, where the pages' common boilerplate shrinks further.
pub const ARCHIVE_GROWTH: Growth = Growth {
    free_bytes: 4096 * MIB,
    ratio: 2000,
};

/// The largest config.json or file of checks. Real ones have a few kB.
pub const JSON_BYTES: u64 = 16 * MIB;

/// The program's output, in lprof.log or outputs.html. Most logs have a few kB.
pub const LOG_BYTES: u64 = 64 * MIB;

/// The longest time in a report. It is over 30,000 years, and far from where sums overflow.
pub const MOST_SECONDS: f64 = 1e12;
