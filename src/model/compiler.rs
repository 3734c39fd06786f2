//! A compiler's family, from its producer string or from the name of a QaaS build.

/// Each family, and the words that name it. The first match counts, because a vendor's compiler also
/// names the one that it is based on.
const FAMILIES: [(&str, &[&str]); 11] = [
    ("cray", &["cray", "craycc", "crayftn", "cce"]),
    (
        "arm",
        &[
            "arm c",
            "arm compiler",
            "arm toolchain",
            "arm f90",
            "armclang",
            "armflang",
            "acfl",
        ],
    ),
    ("fujitsu", &["fujitsu"]),
    ("ibm", &["ibm", "xlc", "xlf"]),
    (
        "rocm",
        &[
            "rocm",
            "roc",
            "radeonopencompute",
            "hipcc",
            "amdclang",
            "amdflang",
        ],
    ),
    ("aocc", &["aocc", "aoccaocc", "amd clang", "amd flang"]),
    ("icx", &["oneapi", "icx", "icpx", "ifx"]),
    ("icc", &["intel(r)", "icc", "icpc", "ifort"]),
    (
        "nvhpc",
        &[
            "nvhpc",
            "nvidia",
            "nvc",
            "nvfortran",
            "pgi",
            "pgf90",
            "pgcc",
        ],
    ),
    ("clang", &["clang", "flang", "llvm"]),
    ("gcc", &["gnu", "gcc", "g++", "gfortran"]),
];

/// Whether `text` has `word` with no letter before or after it.
fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(is_letter) && !text[start + word.len()..].starts_with(is_letter)
    })
}

fn family(text: &str) -> Option<&'static str> {
    FAMILIES
        .iter()
        .find(|(_, words)| words.iter().any(|word| has_word(text, word)))
        .map(|(family, _)| *family)
}

pub(crate) fn of_producer(producer: &str) -> Option<&'static str> {
    // Flags name other compilers' folders, as in `-I/opt/intel/oneapi/mpi`, so the name before them
    // decides.
    let is_flag = |word: &&str| word.len() > 1 && word.starts_with(['-', '/', '\'']);
    let name: Vec<_> = producer
        .split_whitespace()
        .take_while(|word| !is_flag(word))
        .collect();
    let name = name.join(" ").to_lowercase();
    match family(&name) {
        // A vendor may package gcc, which then names it in brackets.
        _ if name.starts_with("gnu ") => Some("gcc"),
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
        // The oneAPI compilers pass this to their base, and some builds record only the flags.
        None if producer.split_whitespace().any(|flag| flag == "--intel") => Some("icx"),
        family => family,
    }
}

/// `icx_13` is icx with flag set 13; `orig` is the user's own build, by an unknown compiler.
pub(crate) fn of_build(build: &str) -> Option<&'static str> {
    family(&build.to_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_name_decides_and_not_the_flags() {
        for (producer, family) in [
            ("GNU C17 13.1.1 -O2 -I/opt/intel/oneapi/mpi/include", "gcc"),
            (
                "AMD clang version 16.0.3 (CLANG: AOCC_4.2.0-Build#89)",
                "aocc",
            ),
            (
                "clang based Intel(R) oneAPI DPC++/C++ Compiler 2024.0.2",
                "icx",
            ),
            ("Intel(R) Fortran 24.0-1238.2", "icx"),
            (
                "Intel(R) C Intel(R) 64 Compiler Classic Version 2021.8 -O3",
                "icc",
            ),
            ("--intel -O3 -g -I/opt/gcc", "icx"),
            ("--driver-mode=g++ --intel -O2", "icx"),
            ("nvc++ 23.11-0", "nvhpc"),
            ("Cray clang version 17.0.1", "cray"),
            (
                "Arm C/C++/Fortran Compiler version 24.04 (based on LLVM 18.1.1)",
                "arm",
            ),
            (
                "Fujitsu C/C++ Compiler 4.10.0 simulating gcc version 6.1",
                "fujitsu",
            ),
            ("IBM Open XL C/C++ 17.1.1, clang version 15.0.0", "ibm"),
            (
                "AMD clang version 17.0.0 (llvm-project roc-6.0.0 23483)",
                "rocm",
            ),
            ("GNU C17 12.3.0 (Cray Inc.) -O2", "gcc"),
            ("Intel 2021.4.0 -g -O2 -I/opt/gcc", "icc"),
            (
                "F90 AOCCAOCC_5.1.0-Build#1994 2025_12_23 '+flang -O3'",
                "aocc",
            ),
            ("Ubuntu clang version 14.0.0 --gcc-toolchain=/usr", "clang"),
            (
                "F90 Flang - 1.5 2017-05-01 '+flang -I/apps/aocc-5.0.0/include'",
                "aocc",
            ),
        ] {
            assert_eq!(super::of_producer(producer), Some(family), "{producer}");
        }
        assert_eq!(super::of_producer("rustc version 1.80"), None);
    }
}
