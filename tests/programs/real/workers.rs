// Fills maps in threads with small stacks, unwinds from a panic, and starts a process.
use std::collections::BTreeMap;
use std::{panic, process::Command, thread};

#[inline(never)]
fn work(seed: u64) -> usize {
    let mut map = BTreeMap::new();
    for i in 0..200_000 {
        map.insert(format!("key{}", i * seed % 9973), i);
        if i % 1000 == 0 {
            panic::catch_unwind(|| panic::resume_unwind(Box::new(i))).unwrap_err();
        }
    }
    map.values().sum::<u64>() as usize
}

fn main() {
    let start = |seed| thread::Builder::new().stack_size(32 << 10).spawn(move || work(seed));
    for worker in (1..5).map(start).collect::<Vec<_>>() {
        println!("{}", worker.unwrap().join().unwrap());
    }
    println!("{}", Command::new("true").status().unwrap());
}
