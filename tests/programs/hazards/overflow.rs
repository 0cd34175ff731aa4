// Works in a thread, then overflows its stack, which Rust reports from a small signal stack.
use std::ptr::read_volatile;

#[inline(never)]
fn work() -> u64 {
    (0..100_000_000u64).fold(1, |sum, step| sum ^ unsafe { read_volatile(&step) })
}

#[inline(never)]
#[allow(unconditional_recursion)]
fn descend(caller: &u64) -> u64 {
    let frame = unsafe { read_volatile(caller) };
    descend(&frame) + unsafe { read_volatile(&frame) }
}

fn main() {
    println!("{}", std::thread::spawn(work).join().unwrap());
    println!("{}", std::thread::spawn(|| descend(&0)).join().unwrap());
}
