//! `flags`: the build is not optimised, or MAQAO's check of its recorded flags failed.

use super::{Case, Fault, Finding};
use crate::analysis::diagnosis::Figures;

/// gcc records all its flags or none, and optimises only if told to.
pub(super) fn is_unoptimised(figures: &Figures<'_>) -> bool {
    let is_gcc = figures
        .compiler_flags
        .is_some_and(|producer| producer.starts_with("GNU "));
    figures.opt_level == Some("O0")
        || is_gcc && figures.has_flag(&["-"]) && !figures.has_flag(&["-O"])
}

/// Whether the build names a processor, and not only the instruction set that all have.
pub(super) fn is_for_processor(figures: &Figures<'_>) -> bool {
    let mut flags = figures.compiler_flags.unwrap_or("").split_whitespace();
    let is_generic = flags.any(|flag| ["-march=x86-64", "-march=armv8-a"].contains(&flag));
    figures.has_flag(&[
        "-march=native",
        "-mcpu=",
        "-xHost",
        "-xCORE",
        "-axCORE",
        "-mavx",
    ]) || figures.has_flag(&["-march="]) && !is_generic
}

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    let figures = case.figures;
    // Without recorded flags MAQAO fails its checks by default, which proves nothing.
    let has_failed = |check: &str| {
        figures.has_flag(&["-"])
            && figures
                .failed_checks
                .unwrap_or("")
                .split(',')
                .any(|own| own == check)
    };
    let for_profiler = ["-g", "-fno-omit-frame-pointer"]
        .into_iter()
        .filter(|flag| !figures.has_flag(&[flag]));
    let for_profiler = Vec::from_iter(for_profiler).join(" and ");
    let level = figures
        .opt_level
        .map(|level| format!(" (-{level})"))
        .unwrap_or_default();
    let checks = [
        (
            "optimization_level",
            !is_unoptimised(figures) && !matches!(figures.opt_level, Some("O3" | "O4" | "Ofast")),
            format!("The build is not fully optimised{level}: compile with -O3."),
        ),
        (
            "architecture_options",
            !is_for_processor(figures),
            "The build is not made for this processor: compile with -march=native or its like."
                .to_owned(),
        ),
        (
            "utilitary_options",
            !for_profiler.is_empty(),
            format!("The build lacks what a profiler needs: compile with {for_profiler}."),
        ),
    ];
    let open = checks
        .into_iter()
        .filter(|(check, is_open, _)| *is_open && has_failed(check));
    let failed = open.map(|(check, _, advice)| Finding::new(Fault::Flags, check, None, advice));
    is_unoptimised(figures)
        .then(|| unoptimised(case))
        .into_iter()
        .chain(failed)
        .collect()
}

/// Optimising can save at most the time in the program's own code.
fn unoptimised(case: &Case<'_, '_>) -> Finding {
    let (figures, mean_s) = (case.figures, case.run.mean_time_s);
    let in_libraries = [
        figures.io_pct,
        figures.memory_pct,
        figures.math_pct,
        figures.system_pct,
    ]
    .into_iter()
    .flatten();
    let by_categories = case.breakdown.work_s - mean_s * in_libraries.sum::<f64>() / 100.0;
    let by_functions = case.functions.as_ref().map(|all| all.own_code_s);
    let own_code_s = by_functions
        .or(figures.user_time.map(|percent| mean_s * percent / 100.0))
        .unwrap_or(by_categories);
    let level = if figures.opt_level.is_some() {
        "-O0"
    } else {
        "no -O flag"
    };
    let advice = format!(
        "The build is not optimised ({level}), and the mean worker spent {} in its code: compile with -O2 or -O3.",
        case.part(own_code_s)
    );
    Finding::new(Fault::Flags, "optimization_level", own_code_s, advice)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn gcc_without_a_level_is_priced_and_without_any_flag_is_unknown() {
        let gain_s = |flags| {
            find(&sound(|_, figures| {
                (figures.compiler_flags, figures.user_time) = (Some(flags), Some(80.0))
            }))
            .pop()?
            .gain_s
        };
        assert_eq!(
            ["GNU C17 13.2.0 -g", "GNU C17 13.2.0", "icx 2024.0 -g"].map(gain_s),
            [Some(80.0), None, None]
        );
    }

    #[test]
    fn a_failed_check_asks_for_no_flag_that_is_there() {
        let case = sound(|_, figures| {
            figures.failed_checks =
                Some("architecture_options,optimization_level,utilitary_options");
            (figures.compiler_flags, figures.opt_level) = (
                Some("GNU C17 13.2.0 -Ofast -march=znver4 -g"),
                Some("Ofast"),
            );
        });
        let advice = Vec::from_iter(find(&case).into_iter().map(|finding| finding.advice));
        assert_eq!(
            advice,
            ["The build lacks what a profiler needs: compile with -fno-omit-frame-pointer."]
        );
    }
}
