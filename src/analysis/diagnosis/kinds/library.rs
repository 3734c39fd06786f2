//! `library`: I/O, memory, math or the system takes a tenth of the time.

use super::{Case, Fault, Finding};
use crate::model::modules;

const LEAST_PCT: f64 = 10.0;
/// A function must have this share of its category's time to stand for it.
const TELLING: f64 = 0.15;

/// What a library's function does, as far as its name and its module tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::analysis::diagnosis) enum Activity {
    Polling,
    Reading,
    Writing,
    Allocating,
    Setting,
    Copying,
    ScalarMath,
    VectorMath,
    TunedMath,
    PageFaults,
    Sleeping,
    OtherSystem,
}
use Activity::*;

/// Words in a function's name; the first that fits counts.
const OF_LIBRARIES: [(Activity, &[&str]); 8] = [
    (VectorMath, &["_zgv", "svml", "_vrd", "_vrs"]),
    (
        TunedMath,
        &["gemm", "gemv", "axpy", "trsm", "getrf", "fftw", "mkl_"],
    ),
    (Setting, &["memset", "bzero"]),
    (Copying, &["memcpy", "memmove"]),
    (
        Allocating,
        &[
            "alloc",
            "free",
            "operator new",
            "operator delete",
            "memalign",
        ],
    ),
    (Polling, &["poll", "select"]),
    (
        Writing,
        &["write", "printf", "puts", "putc", "flush", "xsputn"],
    ),
    (Reading, &["read", "scanf", "getc", "gets", "getline"]),
];
const OF_KERNEL: [(Activity, &[&str]); 2] = [
    (
        PageFaults,
        &["fault", "page", "folio", "mmap", "munmap", "mem_cgroup"],
    ),
    (Sleeping, &["futex", "sched", "yield"]),
];
const TUNED: [&str; 7] = [
    "libmkl",
    "libblas",
    "libopenblas",
    "libblis",
    "liblapack",
    "libfftw",
    "libarmpl",
];
const SCALAR: [&str; 12] = [
    "exp", "log", "pow", "sin", "cos", "tan", "sincos", "sqrt", "cbrt", "erf", "atan2", "tanh",
];

impl Activity {
    pub fn of(module: &str, function: &str) -> Option<Self> {
        // Compilers link some libraries into the executable, under reserved names.
        if modules::is_runtime(module) || modules::is_program(module) && !function.starts_with('_')
        {
            return None;
        }
        let name = function.to_ascii_lowercase().replace("thread", "");
        let by_words = |table: &[(Self, &[&str])]| {
            let fits = |words: &[&str]| words.iter().any(|word| name.contains(word));
            table
                .iter()
                .find_map(|&(activity, words)| fits(words).then_some(activity))
        };
        let is_from = |starts: &[&str]| starts.iter().any(|start| module.starts_with(start));
        match () {
            _ if modules::is_kernel(module) => by_words(&OF_KERNEL).or(Some(OtherSystem)),
            _ if is_from(&["libmvec", "libsvml"]) => Some(VectorMath),
            _ if is_from(&TUNED) => Some(TunedMath),
            _ if is_from(&["libm.", "libm-", "libimf", "libalm", "libamath"]) => {
                by_words(&OF_LIBRARIES[..1]).or(Some(ScalarMath))
            }
            _ => by_words(&OF_LIBRARIES).or(SCALAR
                .contains(&name.trim_end_matches('f'))
                .then_some(ScalarMath)),
        }
    }

    /// Its category, and the step that fits it.
    fn advice(self, has_fast_math: bool) -> (&'static str, &'static str) {
        match self {
            Polling => (
                "io",
                "that is waiting for an event, and no output, so find what it waits for",
            ),
            Reading => ("io", "read less, or in larger pieces"),
            Writing => ("io", "write less, in larger pieces, or in binary"),
            Allocating => ("memory", "reuse buffers, or try another allocator"),
            Setting => ("memory", "clear memory less often, or only what is used"),
            Copying => (
                "memory",
                "copy less, as by swapping pointers or passing references",
            ),
            ScalarMath if has_fast_math => (
                "math",
                "call it less often, as by keeping results or multiplying out small powers",
            ),
            ScalarMath => (
                "math",
                "call it less often, or let the compiler use its vector form, as by -ffast-math",
            ),
            VectorMath => (
                "math",
                "it is a vector routine already, so only fewer calls would help",
            ),
            TunedMath => (
                "math",
                "it is a tuned library already, so only fewer or larger calls would help",
            ),
            PageFaults => (
                "system",
                "those are probably page faults, so keep memory and reuse it, or use huge pages",
            ),
            Sleeping => (
                "system",
                "threads probably sleep and wake often, so have them meet less often",
            ),
            OtherSystem => ("system", ""),
        }
    }
}

pub(super) fn find(case: &Case<'_, '_>) -> Vec<Finding> {
    let figures = case.figures;
    let categories = [
        ("io", figures.io_pct, "input and output"),
        (
            "memory",
            figures.memory_pct,
            "allocating, setting or copying memory",
        ),
        ("math", figures.math_pct, "math libraries"),
        ("system", figures.system_pct, "the operating system"),
    ];
    let finding = |(subject, percent, place): (&str, Option<f64>, &str)| {
        let percent = percent.filter(|percent| *percent >= LEAST_PCT / 2.0)?;
        let gain_s = case.run.mean_time_s * percent / 100.0;
        let hottest = hottest(case, subject, gain_s);
        let advice =
            format!("{percent:.0}% of the time, {gain_s:.2} s a worker, went to {place}{hottest}.");
        let finding = Finding::new(Fault::Library, subject, gain_s, advice);
        Some(Finding {
            is_slight: percent < LEAST_PCT,
            ..finding
        })
    };
    categories.into_iter().filter_map(finding).collect()
}

/// The end of the sentence: the category's hottest function and its step, if one stands out.
fn hottest(case: &Case<'_, '_>, category: &str, mean_s: f64) -> String {
    let has_fast_math = case
        .figures
        .has_flag(&["-ffast-math", "-Ofast", "-fveclib"]);
    let activities = case.functions.iter().flat_map(|all| &all.activities);
    let own = activities
        .map(|(activity, hottest)| (activity.advice(has_fast_math), hottest))
        .filter(|((own, _), _)| *own == category);
    let least_s = TELLING * mean_s * f64::from(case.run.workers);
    let hottest = own.max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds));
    match hottest.filter(|(_, hottest)| hottest.seconds >= least_s) {
        Some(((_, ""), own)) => format!(", where the hottest function is {}", own.named()),
        Some(((_, step), own)) => {
            format!(", where the hottest function is {}: {step}", own.named())
        }
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::case::sound;

    #[test]
    fn a_function_is_known_by_its_name_and_its_module() {
        for (module, function, activity) in [
            ("libc.so.6", "__memset_avx512_unaligned_erms", Some(Setting)),
            ("libc.so.6", "__poll", Some(Polling)),
            ("libc.so.6", "start_thread", None),
            ("libm.so.6", "f64xsubf128", Some(ScalarMath)),
            ("libamath.so", "_ZGVsMxv_expf", Some(VectorMath)),
            ("libopenblas.so.0", "inner_thread", Some(TunedMath)),
            ("a.out", "read_mesh", None),
        ] {
            assert_eq!(Activity::of(module, function), activity, "{function}");
        }
    }

    #[test]
    fn without_functions_no_step_is_guessed() {
        let found = find(&sound(|_, figures| figures.memory_pct = Some(14.0)));
        assert_eq!(found[0].gain_s, Some(14.0));
        assert!(!found[0].advice.contains(':'));
    }
}
