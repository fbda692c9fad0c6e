//! Seeded values, which favour the extremes.

pub struct Chance(pub u64);

impl Chance {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.next() % count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Of any length in bits, and of either sign.
    pub fn bits(&mut self) -> u64 {
        let (bits, extreme) = (self.next() >> self.below(64), self.pick(&[0, 1 << 31, 1 << 63]));
        let size = if self.one_in(6) { extreme } else { bits };
        if self.one_in(3) { !size } else { size }
    }

    pub fn double(&mut self) -> f64 {
        let (any, short) = (f64::from_bits(self.next()), self.below(2_000_000) as f64 / 1e4 - 100.0);
        if self.one_in(2) && any.is_finite() { any } else { short }
    }

    pub fn text(&mut self) -> String {
        let pieces = [
            "w",
            "word ",
            "é",
            "流",
            "😀",
            "\"",
            "\\",
            "\n",
            "\t",
            "\u{1}",
            "/",
            "},{",
            "]",
            "a long run of plain letters, ",
        ];
        (0..self.below(6)).map(|_| self.pick(&pieces)).collect()
    }

    /// Cuts, changes, drops or repeats some bytes.
    pub fn damage(&mut self, bytes: &mut Vec<u8>, likely: &[u8]) {
        for _ in 0..=self.below(3) {
            let at = self.below(bytes.len() + 1);
            let stretch = at..bytes.len().min(at + 1 + self.below(12));
            match self.below(6) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(stretch)),
                2 => drop(bytes.splice(at..at, bytes[stretch].to_vec())),
                3 => bytes[stretch].fill(self.pick(likely)),
                4 => bytes.insert(at, self.pick(likely)),
                _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = self.next() as u8),
            }
        }
    }
}
