//! Source locations as MAQAO writes them: `a.c:3-9,b.h:7-7`, with the ranges of inlined code too.

use std::fmt;

/// Only the first so many ranges of a location are read.
const MOST_RANGES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lines<'a> {
    pub file: &'a str,
    pub first: u32,
    pub last: u32,
}

impl fmt::Display for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}-{}", self.file, self.first, self.last)
    }
}

fn ranges(location: &str) -> impl Iterator<Item = Lines<'_>> {
    location.split(',').take(MOST_RANGES).filter_map(|range| {
        let (file, lines) = range.trim().rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some(Lines {
            file,
            first: first.parse().ok()?,
            last: last.parse().ok()?,
        })
    })
}

impl Lines<'_> {
    /// Whether they are in a header of the compiler or of its standard libraries.
    fn are_in_system_header(self) -> bool {
        const STARTS: [&str; 5] = ["stl_", "std_", "arm_", "unique_ptr.", "shared_ptr"];
        const ENDS: [&str; 7] = [
            "intrin.h",
            ".tcc",
            "_fortified.h",
            "allocator.h",
            "alloc_traits.h",
            "basic_string.h",
            "atomic_base.h",
        ];
        !self.file.contains('.')
            || STARTS.iter().any(|start| self.file.starts_with(start)) && self.file.ends_with(".h")
            || ENDS.iter().any(|end| self.file.ends_with(end))
    }

    pub fn overlap(self, other: Self) -> bool {
        self.file == other.file && self.first <= other.last && other.first <= self.last
    }
}

/// The code's own range, which is the longest in the user's files. The others are inlined, and
/// joining them would span half a file.
pub(crate) fn longest(location: &str) -> Option<Lines<'_>> {
    let length = |lines: &Lines<'_>| std::cmp::Reverse(lines.last.saturating_sub(lines.first));
    ranges(location).min_by_key(|lines| (lines.are_in_system_header(), length(lines)))
}

/// The [`longest`] range as text. A location without ranges stays as it is.
pub(crate) fn named(location: &str) -> String {
    longest(location).map_or(location.to_owned(), |lines| lines.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlined_lines_are_not_joined_to_a_loops_own() {
        assert_eq!(
            named("mg.cpp:479-479,mg.cpp:1175-1184,rand.h:3-5"),
            "mg.cpp:1175-1184"
        );
        assert_eq!(
            named("xmmintrin.h:198-976,vector:1-99,kernel.c:20-31"),
            "kernel.c:20-31"
        );
        assert_eq!(named("unknown"), "unknown");
    }
}
