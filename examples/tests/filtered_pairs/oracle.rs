//! Seeded tables, and their pairs by nested loops.

/// Each row has a `val1` in hundredths and a whole `val2`, both within ±1000.
pub struct RandomTable(Vec<(i64, i64)>);

impl RandomTable {
    pub fn new(rows: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self((0..rows).map(|_| (random.i64(-100_000..=100_000), random.i64(-1000..=1000))).collect())
    }

    pub fn csv(&self) -> String {
        self.0.iter().enumerate().map(|(row, &(val1, val2))| format!("r{row},{},{val2}\n", decimal(val1))).collect()
    }

    /// The thresholds must be whole numbers.
    pub fn pairs_above(&self, thresholds: [&str; 2]) -> String {
        let [above1, above2] = thresholds.map(|threshold| threshold.parse::<i64>().unwrap());
        let mut lines = String::new();
        for (i, a) in self.0.iter().enumerate() {
            for (j, b) in self.0.iter().enumerate().skip(i + 1) {
                if a.0 + b.0 > above1 * 100 && a.1 + b.1 > above2 {
                    lines += &format!("r{i},r{j},{},{}\n", decimal(a.0 + b.0), a.1 + b.1);
                }
            }
        }
        lines
    }
}

/// With so few digits, the nearest float prints as the exact decimal.
fn decimal(hundredths: i64) -> f64 {
    hundredths as f64 / 100.0
}
