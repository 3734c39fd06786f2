//! The `ovq` command. Its code is in the library, so that the Python wheel holds it only once.

use std::process::ExitCode;

// With that feature the library brings the same allocator.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(ovq::cli::main(std::env::args_os().collect()))
}
