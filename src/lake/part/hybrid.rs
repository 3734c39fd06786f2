//! Parquet's hybrid encoding of small numbers, each so many `bits` wide.

/// Appends `number` as a variable-length integer, seven bits to a byte.
fn write_header(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Appends values that each stand for a number of rows.
pub(super) fn run_lengths(spans: impl Iterator<Item = (u32, usize)>, bits: u32, out: &mut Vec<u8>) {
    let mut spans = spans.peekable();
    while let Some((value, mut rows)) = spans.next() {
        while let Some((_, more)) = spans.next_if(|(next, _)| *next == value) {
            rows += more;
        }
        write_header(rows << 1, out);
        out.extend(&value.to_le_bytes()[..bits.div_ceil(8) as usize]);
    }
}

/// Appends values side by side, in whole groups of eight.
pub(super) fn bit_packed(values: &[u32], bits: u32, out: &mut Vec<u8>) {
    let groups = values.len().div_ceil(8);
    write_header(groups << 1 | 1, out);
    let end = out.len() + groups * bits as usize;
    out.reserve(end + 4 - out.len());
    let mut pending = 0_u64;
    let mut pending_bits = 0;
    for &value in values {
        pending |= u64::from(value) << pending_bits;
        pending_bits += bits;
        if pending_bits >= 32 {
            out.extend((pending as u32).to_le_bytes());
            pending >>= 32;
            pending_bits -= 32;
        }
    }
    out.extend((pending as u32).to_le_bytes());
    out.resize(end, 0);
}
