//! Tunes the C library's allocator for a job's blocks.

/// Blocks are made on one thread and freed on another, megabytes at a time. Left to itself, glibc returns that memory
/// to the system and faults it in again, which takes up to a quarter of a job that writes.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: these only change thresholds, and no other thread has been started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
