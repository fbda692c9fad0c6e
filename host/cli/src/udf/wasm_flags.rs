//! How Rust is compiled for the sandbox. `cargo xtask guests` includes this file too.

pub const TARGET: &str = "wasm32-unknown-unknown";

pub fn flags(stack_bytes: u32) -> Vec<String> {
    vec![
        "-Ctarget-feature=+simd128".into(),
        format!("-Clink-arg=-zstack-size={stack_bytes}"),
        // Cranelift does not unroll loops, and at the head of each in a user's function it checks for interruption.
        "-Cllvm-args=-unroll-partial-threshold=500".into(),
        "-Cllvm-args=-unroll-runtime-multi-exit".into(),
        "-Cllvm-args=-force-vector-interleave=4".into(),
    ]
}
