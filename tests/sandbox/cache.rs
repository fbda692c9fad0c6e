//! The compile cache holds machine code, so nothing in it may be run unless weir put it there.

use super::{Function, LOAD, Trial};
use crate::support::{Folder, Outcome, WEIR};
use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

fn cache_with_mode(mode: u32) -> Folder {
    let cache = Folder::new();
    fs::set_permissions(cache.path(), Permissions::from_mode(mode)).unwrap();
    cache
}

fn run(cache: &Folder, function: Function) -> Outcome {
    let Trial { folder, query, .. } = Trial::of(function);
    let script = format!("{LOAD}; {query}");
    Outcome::of(folder.command(WEIR, &["run", "-e", &script]).env("WEIR_CACHE", cache.path()))
}

/// Runs a function for the first time, and gives the names of its compiled code and its checksum.
fn add_entry(cache: &Folder, function: Function) -> [String; 2] {
    let before = cache.names();
    run(cache, function).printed();
    cache.names().into_iter().filter(|name| !before.contains(name)).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn machine_code_that_weir_did_not_put_there_is_never_run() {
    let cache = cache_with_mode(0o700);
    run(&cache, Function::new().with("call", "nop")).printed();
    let other = add_entry(&cache, Function::new().giving(1, &[&[], &7_i64.to_le_bytes()]));
    let entry = add_entry(&cache, Function::new());
    let read = |name: &String| fs::read(cache.path().join(name)).unwrap();
    let [code, checksum] = entry.each_ref().map(read);

    let mut flipped = code.clone();
    flipped[code.len() / 2] ^= 1;
    let truncated = code[..code.len() / 2].to_vec();
    for altered in [[flipped, checksum.clone()], [truncated, checksum], other.each_ref().map(read)] {
        entry.iter().zip(altered).for_each(|(name, bytes)| fs::write(cache.path().join(name), bytes).unwrap());
        assert_eq!(run(&cache, Function::new()).printed(), "x\n1\n");
        assert!(read(&entry[0]) == code, "the entry was not compiled again");
    }

    Trial::of_file(code).is_unfit(&["it is machine code"]);
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    let cache = cache_with_mode(0o777);
    assert_eq!(run(&cache, Function::new()).printed(), "x\n1\n");
    assert_eq!(cache.names(), [""; 0]);
}
