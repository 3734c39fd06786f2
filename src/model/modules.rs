//! What a module's name says of the code in it.

/// Whether `module` is one of these libraries, of any version.
fn is_library(module: &str, names: &[&str]) -> bool {
    let Some(library) = module.strip_prefix("lib") else {
        return false;
    };
    names.iter().any(|name| {
        library
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(['.', '-']))
    })
}

pub(crate) fn is_threading_runtime(module: &str) -> bool {
    is_library(module, &["gomp", "omp", "iomp5", "nvomp", "tbb", "pthread"])
}

pub(crate) fn is_mpi(module: &str) -> bool {
    let mpi_libraries = [
        "mpi",
        "mpich",
        "mpifort",
        "mpichfort",
        "open-pal",
        "open-rte",
        "pmix",
    ];
    is_library(module, &mpi_libraries)
        || is_library(module, &["fabric", "ucm", "ucp", "ucs", "uct"])
        || module.starts_with("mca_")
        || module.starts_with("libmpi_")
}

/// Whether all time in `module` is waiting, as far as its name tells.
pub(crate) fn is_runtime(module: &str) -> bool {
    is_threading_runtime(module) || is_mpi(module)
}

pub(crate) fn is_kernel(module: &str) -> bool {
    matches!(module, "kernel" | "SYSTEM CALL" | "[vdso]")
}

/// MAQAO counts as Pthread all that a thread's start routine runs. That time is waiting only in
/// these modules.
pub(crate) fn waits_for_threads(module: &str) -> bool {
    is_runtime(module) || is_kernel(module) || is_library(module, &["c"])
}

pub(crate) fn is_gpu_driver(module: &str) -> bool {
    let drivers = [
        "cuda",
        "cudart",
        "amdhip64",
        "hsa-runtime64",
        "ze_intel_gpu",
        "ze_loader",
    ];
    is_library(module, &drivers) || module.starts_with("libnvidia-")
}

/// Whether it is the system's, whose code no user can change.
pub(crate) fn is_of_system(module: &str) -> bool {
    waits_for_threads(module) || module.starts_with("ld-") || is_library(module, &["m", "mvec"])
}

/// Whether it is the executable, and no library or part of the system.
pub(crate) fn is_program(module: &str) -> bool {
    !module.contains(".so") && !is_kernel(module) && module != "Unknown module"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_known_by_its_whole_name() {
        assert_eq!(
            ["libc.so.6", "libc-2.28.so", "libcublas.so"].map(waits_for_threads),
            [true, true, false]
        );
        assert_eq!(
            ["libomp.so", "libmpi_cray.so.12", "libomptarget.so"].map(is_runtime),
            [true, true, false]
        );
    }
}
