#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ovq_fuzz::pages(bytes));
