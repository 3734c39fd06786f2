//! `flags`: the build is not optimised, or MAQAO's check of its recorded flags failed.

use super::{Case, Finding, Kind};
use crate::analysis::diagnosis::Figures;

/// The names of MAQAO's checks, which are the subjects too.
const OPTIMISATION: &str = "optimization_level";
const ARCHITECTURE: &str = "architecture_options";
const PROFILING: &str = "utilitary_options";

/// These name only the instruction set that every processor of the family has.
const GENERIC_TARGETS: [&str; 2] = ["-march=x86-64", "-march=armv8-a"];
const PROCESSOR_FLAGS: [&str; 6] = [
    "-march=native",
    "-mcpu=",
    "-xHost",
    "-xCORE",
    "-axCORE",
    "-mavx",
];
const PROFILING_FLAGS: [&str; 2] = ["-g", "-fno-omit-frame-pointer"];

/// gcc records all its flags or none, and optimises only if it is told to.
pub(in crate::analysis::diagnosis) fn is_unoptimised(figures: &Figures<'_>) -> bool {
    let is_gcc = figures.compiler_flags.unwrap_or("").starts_with("GNU ");
    let lacks_level = figures.has_recorded_flags() && !figures.has_flag(&["-O"]);
    figures.opt_level == Some("O0") || is_gcc && lacks_level
}

/// Whether the build names a processor.
pub(super) fn is_for_processor(figures: &Figures<'_>) -> bool {
    let mut flags = figures.compiler_flags.unwrap_or("").split_whitespace();
    let is_generic = flags.any(|flag| GENERIC_TARGETS.contains(&flag));
    figures.has_flag(&PROCESSOR_FLAGS) || figures.has_flag(&["-march="]) && !is_generic
}

/// Without recorded flags MAQAO fails its checks by default, which proves nothing.
fn has_failed(figures: &Figures<'_>, check: &str) -> bool {
    let mut failed = figures.failed_checks.unwrap_or("").split(',');
    failed.any(|name| name == check) && figures.has_recorded_flags()
}

pub(super) fn find(case: &Case<'_>) -> Vec<Finding> {
    let figures = case.figures;
    let findings = [
        optimisation(case),
        architecture(figures),
        profiling(figures),
    ];
    findings.into_iter().flatten().collect()
}

fn optimisation(case: &Case<'_>) -> Option<Finding> {
    let figures = case.figures;
    if is_unoptimised(figures) {
        return Some(unoptimised(case));
    }
    let is_highest = matches!(figures.opt_level, Some("O3" | "O4" | "Ofast"));
    if is_highest || !has_failed(figures, OPTIMISATION) {
        return None;
    }
    let level = figures.opt_level.map(|level| format!(" (-{level})"));
    let advice = format!(
        "The build is not fully optimised{}. Compile with -O3.",
        level.unwrap_or_default()
    );
    Some(Finding::new(Kind::Flags, OPTIMISATION, None, advice))
}

fn unoptimised(case: &Case<'_>) -> Finding {
    let level = match case.figures.opt_level {
        Some(_) => "-O0",
        None => "no -O flag",
    };
    let gain_s = own_code_s(case);
    let advice = format!(
        "The build is not optimised ({level}), and the mean worker spent {} in its code. Compile \
         with -O2 or -O3.",
        case.part(gain_s)
    );
    Finding::new(Kind::Flags, OPTIMISATION, gain_s, advice)
}

/// The mean worker's time in the program's own code, which is the most that optimising can save.
fn own_code_s(case: &Case<'_>) -> f64 {
    let figures = case.figures;
    if let Some(functions) = &case.functions {
        return functions.own_code_s;
    }
    if let Some(percent) = figures.user_time {
        return case.run.mean_time_s * percent / 100.0;
    }
    let in_libraries = [
        figures.io_pct,
        figures.memory_pct,
        figures.math_pct,
        figures.system_pct,
    ];
    let libraries_pct: f64 = in_libraries.into_iter().flatten().sum();
    case.breakdown.work_s - case.run.mean_time_s * libraries_pct / 100.0
}

fn architecture(figures: &Figures<'_>) -> Option<Finding> {
    if !has_failed(figures, ARCHITECTURE) || is_for_processor(figures) {
        return None;
    }
    let advice = "The build is not made for this processor. Compile with -march=native, or with \
                  your compiler's flag for that.";
    Some(Finding::new(Kind::Flags, ARCHITECTURE, None, advice.into()))
}

fn profiling(figures: &Figures<'_>) -> Option<Finding> {
    if !has_failed(figures, PROFILING) {
        return None;
    }
    let missing: Vec<_> = PROFILING_FLAGS
        .into_iter()
        .filter(|flag| !figures.has_flag(&[flag]))
        .collect();
    if missing.is_empty() {
        return None;
    }
    let flags = missing.join(" and ");
    let advice = format!("The build lacks what a profiler needs. Compile with {flags}.");
    Some(Finding::new(Kind::Flags, PROFILING, None, advice))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::healthy;

    fn gain_s(flags: &'static str) -> Option<f64> {
        let case = healthy(|_, figures| {
            figures.compiler_flags = Some(flags);
            figures.user_time = Some(80.0);
        });
        find(&case).pop()?.gain_s
    }

    #[test]
    fn gcc_without_a_level_is_priced_and_without_any_flag_is_unknown() {
        assert_eq!(
            ["GNU C17 13.2.0 -g", "GNU C17 13.2.0", "icx 2024.0 -g"].map(gain_s),
            [Some(80.0), None, None]
        );
    }

    #[test]
    fn a_failed_check_asks_for_no_flag_that_is_there() {
        let case = healthy(|_, figures| {
            figures.failed_checks =
                Some("architecture_options,optimization_level,utilitary_options");
            figures.compiler_flags = Some("GNU C17 13.2.0 -Ofast -march=znver4 -g");
            figures.opt_level = Some("Ofast");
        });
        let advice = Vec::from_iter(find(&case).into_iter().map(|finding| finding.advice));
        assert_eq!(
            advice,
            ["The build lacks what a profiler needs. Compile with -fno-omit-frame-pointer."]
        );
    }
}
