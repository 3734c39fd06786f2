//! What a function of a library or of the kernel does, as far as its name and its module tell.

use crate::model::modules;
use Activity::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    FileSystem,
    PageFaults,
    Sleeping,
    OtherSystem,
}

/// Words in a function's name. The first activity that has such a word counts.
type Words = [(Activity, &'static [&'static str])];

const VECTOR_WORDS: &[&str] = &["_zgv", "svml", "_vrd", "_vrs"];
const LIBRARY_WORDS: &Words = &[
    (VectorMath, VECTOR_WORDS),
    (
        TunedMath,
        &["gemm", "gemv", "axpy", "trsm", "getrf", "fftw", "mkl_"],
    ),
    (Setting, &["memset", "bzero"]),
    (Copying, &["memcpy", "memmove"]),
    (Allocating, &["alloc", "free", "memalign"]),
    (Allocating, &["operator new", "operator delete"]),
    (Polling, &["poll", "select"]),
    (Writing, &["write", "printf", "puts", "putc"]),
    (Writing, &["flush", "xsputn", "fsync"]),
    (Reading, &["read", "scanf", "getc", "gets", "getline"]),
];
const KERNEL_WORDS: &Words = &[
    (
        FileSystem,
        &["vfs_", "generic_file_", "generic_perform_write"],
    ),
    (FileSystem, &["ksys_read", "ksys_write", "fsync", "iomap_"]),
    (
        FileSystem,
        &["ext4", "xfs_", "btrfs", "nfs", "fuse_", "ovl_"],
    ),
    (
        FileSystem,
        &["lustre", "ptlrpc", "ll_file_", "gpfs", "v9fs"],
    ),
    (PageFaults, &["fault", "page", "folio"]),
    (PageFaults, &["mmap", "munmap", "mem_cgroup"]),
    (Sleeping, &["futex", "sched", "yield"]),
];
const SCALAR_FUNCTIONS: [&str; 12] = [
    "exp", "log", "pow", "sin", "cos", "tan", "sincos", "sqrt", "cbrt", "erf", "atan2", "tanh",
];

const VECTOR_LIBRARIES: &[&str] = &["libmvec", "libsvml"];
const MATH_LIBRARIES: &[&str] = &["libm.", "libm-", "libimf", "libalm", "libamath"];
const TUNED_LIBRARIES: &[&str] = &[
    "libmkl",
    "libblas",
    "libopenblas",
    "libblis",
    "liblapack",
    "libfftw",
    "libarmpl",
];

fn by_words(name: &str, words: &Words) -> Option<Activity> {
    let fitting = words
        .iter()
        .find(|(_, words)| words.iter().any(|word| name.contains(word)));
    fitting.map(|(activity, _)| *activity)
}

impl Activity {
    pub fn recognise(module: &str, function: &str) -> Option<Self> {
        // Compilers link some libraries into the executable, under names that begin with `_`.
        let is_users = modules::is_program(module) && !function.starts_with('_');
        if is_users || modules::is_runtime(module) {
            return None;
        }
        // The word "thread" contains "read".
        let name = function.to_ascii_lowercase().replace("thread", "");
        let is_from = |starts: &[&str]| starts.iter().any(|start| module.starts_with(start));
        if modules::is_kernel(module) {
            by_words(&name, KERNEL_WORDS).or(Some(OtherSystem))
        } else if is_from(VECTOR_LIBRARIES) {
            Some(VectorMath)
        } else if is_from(TUNED_LIBRARIES) {
            Some(TunedMath)
        } else if is_from(MATH_LIBRARIES) {
            by_words(&name, &[(VectorMath, VECTOR_WORDS)]).or(Some(ScalarMath))
        } else if SCALAR_FUNCTIONS.contains(&name.trim_end_matches('f')) {
            Some(ScalarMath)
        } else {
            by_words(&name, LIBRARY_WORDS)
        }
    }

    pub fn uses_files(self) -> bool {
        matches!(self, Reading | Writing | FileSystem)
    }

    /// The category in which MAQAO counts its time.
    pub fn category(self) -> &'static str {
        match self {
            Polling | Reading | Writing => "io",
            Allocating | Setting | Copying => "memory",
            ScalarMath | VectorMath | TunedMath => "math",
            FileSystem | PageFaults | Sleeping | OtherSystem => "system",
        }
    }

    /// What to do about much time in it.
    pub fn step(self, has_fast_math: bool) -> Option<&'static str> {
        Some(match self {
            Polling => "That is waiting for an event, so find out what it waits for.",
            Reading => "Read less, or in larger pieces.",
            Writing => "Write less, in larger pieces, or in binary.",
            Allocating => "Reuse buffers, or try another allocator.",
            Setting => "Clear memory less often, or clear only what is used.",
            Copying => "Copy less, for example by swapping pointers or passing references.",
            ScalarMath if has_fast_math => {
                "Call it less often, for example by keeping results or multiplying out small powers."
            }
            ScalarMath => {
                "Call it less often, or let the compiler use its vector form, for example with -ffast-math."
            }
            VectorMath => "It is a vector routine already, so only fewer calls would help.",
            TunedMath => "It is a tuned library already, so only fewer or larger calls would help.",
            FileSystem => "That is the file system, so read and write less, or in larger pieces.",
            PageFaults => {
                "Those are probably page faults, so keep memory and reuse it, or use huge pages."
            }
            Sleeping => "Threads probably sleep and wake often, so have them meet less often.",
            OtherSystem => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_known_by_its_name_and_its_module() {
        for (module, function, activity) in [
            ("libc.so.6", "__memset_avx512_unaligned_erms", Some(Setting)),
            ("libc.so.6", "__poll", Some(Polling)),
            ("libc.so.6", "start_thread", None),
            ("libm.so.6", "f64xsubf128", Some(ScalarMath)),
            ("libamath.so", "_ZGVsMxv_expf", Some(VectorMath)),
            ("libopenblas.so.0", "inner_thread", Some(TunedMath)),
            ("kernel", "ext4_da_write_begin", Some(FileSystem)),
            ("a.out", "read_mesh", None),
        ] {
            assert_eq!(
                Activity::recognise(module, function),
                activity,
                "{function}"
            );
        }
    }
}
