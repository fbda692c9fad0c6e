//! How Rust is compiled for the sandbox. `cargo xtask guests` includes this file too.

pub const TARGET: &str = "wasm32-unknown-unknown";

pub fn flags(stack_bytes: u32) -> Vec<String> {
    vec![
        "-Ctarget-feature=+simd128".into(),
        format!("-Clink-arg=-zstack-size={stack_bytes}"),
        // Wasmtime checks for interruption at the head of every loop, and Cranelift spills the loop's vectors around that
        // check. Unrolling pays for it once in several rows.
        "-Cllvm-args=-unroll-partial-threshold=500".into(),
        "-Cllvm-args=-unroll-runtime-multi-exit".into(),
        "-Cllvm-args=-force-vector-interleave=4".into(),
    ]
}
