//! Links the command at a fixed address. Relocating its 270,000 pointers, most of them polars',
//! takes longer than a short question does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
