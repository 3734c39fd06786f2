//! A function's family: the name that it has in the source, whichever compiler built it.

/// What compilers append to clones and to OpenMP regions. Each begins with a dot or a space, and more
/// may follow it.
const CLONE_MARKS: [&str; 12] = [
    " [clone ",
    "._omp_fn",
    "._omp_cpyfn",
    ".omp_outlined",
    "..omp_par",
    ".extracted",
    ".isra",
    ".part",
    ".constprop",
    ".cold",
    ".lto_priv",
    ".llvm.",
];

/// Whether MAQAO had no name for the code, so that only its module tells it from other such code.
pub(crate) fn is_unnamed(function: &str) -> bool {
    let lower = function.get(..8).map(str::to_ascii_lowercase);
    let is_unknown = matches!(lower.as_deref(), Some("unknown " | "unknown_"));
    let rest = function.get(8..).unwrap_or("");
    is_unknown && (rest.starts_with("function") || rest.starts_with("kernel"))
        || function.ends_with("@start")
        || function == "@plt"
}

/// `libm` for `libm-2.28.so` and `libm.so.6`.
pub(crate) fn library_name(module: &str) -> &str {
    let Some((name, _)) = module.split_once(".so") else {
        return module;
    };
    match name.rsplit_once('-') {
        Some((stem, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => stem,
        _ => name,
    }
}

/// The family of `function`, which lies in `module`.
pub(crate) fn family_name(module: &str, function: &str) -> String {
    if is_unnamed(function) {
        return format!("{function} ({})", library_name(module));
    }
    let name = without_arguments(without_clone_marks(outside_flang_region(function)));
    // Fortran compilers append one `_`.
    let name = match name.strip_suffix('_') {
        Some(stem) if !stem.ends_with('_') => stem,
        _ => name,
    };
    if name.is_empty() { function } else { name }.to_owned()
}

/// `f_` for `__nv_f__PARALLEL_F1L594_2`, and for `__nv_f__F1L594_2`.
fn outside_flang_region(function: &str) -> &str {
    let Some(inner) = function.strip_prefix("__nv_") else {
        return function;
    };
    let Some((name, _)) = inner.rsplit_once("_F1L") else {
        return function;
    };
    name.strip_suffix("_PARALLEL").unwrap_or(name)
}

fn without_clone_marks(name: &str) -> &str {
    for (start, _) in name.match_indices(['.', ' ']) {
        let (before, rest) = name.split_at(start);
        if CLONE_MARKS.iter().any(|mark| rest.starts_with(mark)) {
            return before;
        }
    }
    name
}

/// Drops the last bracket with what follows it, such as `const`.
fn without_arguments(name: &str) -> &str {
    let Some(close) = name.rfind(')') else {
        return name;
    };
    if !name[close + 1..]
        .chars()
        .all(|c| c.is_ascii_lowercase() || c == ' ' || c == '&')
    {
        return name;
    }
    let mut depth = 0;
    for (place, byte) in name.bytes().enumerate().take(close + 1).rev() {
        match byte {
            b')' => depth += 1,
            b'(' if depth == 1 => return &name[..place],
            b'(' => depth -= 1,
            _ => {}
        }
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_compilers_clones_join_their_function() {
        for name in [
            "f",
            "f._omp_fn.0",
            "f_._omp_fn.12",
            "f.omp_outlined.33",
            "f.extracted",
            "f.isra.0.part.1.cold",
            "__nv_f__PARALLEL_F1L594_2",
            "f(void (*)(int), int) const [clone ._omp_fn.1]",
        ] {
            assert_eq!(super::family_name("a.out", name), "f", "{name}");
        }
    }

    #[test]
    fn names_that_only_look_like_clones_stay() {
        assert_eq!(
            super::family_name("a", "(anonymous namespace)::f"),
            "(anonymous namespace)::f"
        );
        assert_eq!(
            super::family_name("a", "C::operator()(int)"),
            "C::operator()"
        );
        assert_eq!(super::family_name("a", ".omp_outlined."), ".omp_outlined.");
        assert_eq!(
            super::family_name("libm-2.28.so", "Unknown function"),
            "Unknown function (libm)"
        );
    }
}
