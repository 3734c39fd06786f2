//! Searches short texts, eight bytes at a time. A cell is so short that these searches finish in
//! less time than memchr needs to start.

const ONES: u64 = u64::MAX / 0xff;
const LOW_BITS: u64 = ONES * 0x7f;

/// Sets the highest bit of each byte of `word` that equals `wanted`, and no other bit.
#[inline(always)]
fn matches(word: u64, wanted: u8) -> u64 {
    let differences = word ^ (ONES * u64::from(wanted));
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// The place of the first byte that is one of `wanted`.
#[inline(always)]
pub(super) fn find_any<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> Option<usize> {
    let (words, tail) = bytes.as_chunks();
    for (number, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let found = wanted
            .iter()
            .fold(0, |found, &byte| found | matches(word, byte));
        if found != 0 {
            return Some(8 * number + found.trailing_zeros() as usize / 8);
        }
    }
    tail.iter()
        .position(|byte| wanted.contains(byte))
        .map(|offset| 8 * words.len() + offset)
}

/// Calls `take` with each place of `wanted`.
#[inline(always)]
pub(super) fn find_each(bytes: &[u8], wanted: u8, mut take: impl FnMut(usize)) {
    for (number, block) in bytes.chunks(64).enumerate() {
        let mut found = places(block, wanted);
        while found != 0 {
            take(64 * number + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    }
}

/// A bit for each of up to 64 bytes that equals `wanted`.
#[inline(always)]
fn places(block: &[u8], wanted: u8) -> u64 {
    /// Multiplying by this brings the highest bits of the bytes together in the highest byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let match_bits = |word| matches(u64::from_le_bytes(word), wanted).wrapping_mul(GATHER) >> 56;
    let Some(&last) = block.last_chunk() else {
        return block
            .iter()
            .rfold(0, |found, &byte| found << 1 | u64::from(byte == wanted));
    };
    let mut found = match_bits(last) << (block.len() - 8);
    for (number, &word) in block.as_chunks().0.iter().enumerate() {
        found |= match_bits(word) << (8 * number);
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_searches_find_what_memchr_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = [0, 1, b';', b':', b'<', b';' | 0x80, 0x7f, 0x80, 0xff];
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..rng.usize(..150))
                .filter_map(|_| rng.choice(alphabet))
                .collect();
            assert_eq!(
                super::find_any(&bytes, [0, b'<']),
                memchr::memchr2(0, b'<', &bytes)
            );
            let mut places = Vec::new();
            super::find_each(&bytes, b';', |offset| places.push(offset));
            assert_eq!(
                places,
                memchr::memchr_iter(b';', &bytes).collect::<Vec<_>>()
            );
        }
    }
}
