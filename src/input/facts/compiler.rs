//! A compiler's family, from its producer string or from the name of a QaaS build.

/// In this order, because AOCC and icx call themselves clang too.
const FAMILIES: [(&str, &[&str]); 6] = [
    ("aocc", &["aocc", "aoccaocc", "amd clang", "amd flang"]),
    ("icx", &["oneapi", "icx", "icpx", "ifx"]),
    ("icc", &["intel(r)", "icc", "icpc", "ifort"]),
    ("nvhpc", &["nvhpc", "nvidia", "nvc", "nvfortran", "pgi", "pgf90", "pgcc"]),
    ("clang", &["clang", "flang", "armclang", "armflang", "llvm"]),
    ("gcc", &["gnu", "gcc", "g++", "gfortran"]),
];

fn family(text: &str) -> Option<&'static str> {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let has_word = |word: &&str| {
        text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
        })
    };
    FAMILIES.iter().find(|(_, words)| words.iter().any(has_word)).map(|(family, _)| *family)
}

pub(super) fn of_producer(producer: &str) -> Option<&'static str> {
    // Flags name other compilers' folders, as in `-I/opt/intel/oneapi/mpi`, so the name before them
    // decides.
    let is_flag = |word: &&str| word.len() > 1 && word.starts_with(['-', '/', '\'']);
    let name: Vec<_> = producer.split_whitespace().take_while(|word| !is_flag(word)).collect();
    let name = name.join(" ").to_lowercase();
    match family(&name) {
        // Classic Flang has the same name in every vendor's suite; only its paths tell.
        Some("clang")
            if name.starts_with("f90 flang") && producer.to_lowercase().contains("aocc") =>
        {
            Some("aocc")
        }
        // ifx writes only `Intel(R) Fortran 24.0-1238`.
        Some("icc") if name.starts_with("intel(r) fortran") && !name.contains("compiler") => {
            Some("icx")
        }
        // The classic compilers can write only `Intel 2021.4.0`.
        None if name
            .strip_prefix("intel ")
            .is_some_and(|rest| rest.starts_with(char::is_numeric)) =>
        {
            Some("icc")
        }
        family => family,
    }
}

/// `icx_13` is icx with flag set 13; `orig` is the user's own build, by an unknown compiler.
pub(super) fn of_build(build: &str) -> Option<&'static str> {
    family(&build.to_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_name_decides_and_not_the_flags() {
        for (producer, family) in [
            ("GNU C17 13.1.1 -O2 -I/opt/intel/oneapi/mpi/include", "gcc"),
            ("AMD clang version 16.0.3 (CLANG: AOCC_4.2.0-Build#89)", "aocc"),
            ("clang based Intel(R) oneAPI DPC++/C++ Compiler 2024.0.2", "icx"),
            ("Intel(R) Fortran 24.0-1238.2", "icx"),
            ("Intel(R) C Intel(R) 64 Compiler Classic Version 2021.8 -O3", "icc"),
            ("nvc++ 23.11-0", "nvhpc"),
            ("Intel 2021.4.0 -g -O2 -I/opt/gcc", "icc"),
            ("F90 AOCCAOCC_5.1.0-Build#1994 2025_12_23 '+flang -O3'", "aocc"),
            ("Ubuntu clang version 14.0.0 --gcc-toolchain=/usr", "clang"),
            ("F90 Flang - 1.5 2017-05-01 '+flang -I/apps/aocc-5.0.0/include'", "aocc"),
        ] {
            assert_eq!(super::of_producer(producer), Some(family), "{producer}");
        }
        assert_eq!(super::of_producer("rustc version 1.80"), None);
    }
}
