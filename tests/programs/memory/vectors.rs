// Leaves 120,000,000 bytes live from one function, through Rust's default allocator.
#[inline(never)]
fn keep() -> Vec<Vec<u8>> {
    let mut all = Vec::with_capacity(4000);
    for _ in 0..4000 {
        all.push(Vec::with_capacity(30000));
    }
    all
}

fn main() {
    let all = keep();
    println!("{:p}", all[all.len() - 1].as_ptr());
    std::mem::forget(all);
}
