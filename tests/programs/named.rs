//! Rust whose names need demangling.
mod geometry {
    pub struct Square(pub u64);

    impl Square {
        #[inline(never)]
        pub fn area(&self) -> u64 {
            (0..self.0).fold(0, |sum, row| sum ^ row.wrapping_mul(self.0))
        }
    }
}

fn main() {
    println!("{}", geometry::Square(std::env::args().count() as u64).area());
}
