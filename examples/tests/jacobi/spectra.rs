//! Eigenvalues and eigenvectors, of matrices that are built from theirs and of real ones.

use std::fs;

use crate::common::{Sandbox, real_file};
use crate::{assert_close, numbers, sandbox};

type Matrix = Vec<Vec<f64>>;

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// A dense matrix with these eigenvalues: their diagonal matrix, after three random reflections.
fn with_eigenvalues(values: &[f64]) -> Matrix {
    let (order, mut random) = (values.len(), fastrand::Rng::with_seed(1));
    let mut basis: Matrix = (0..order).map(|row| (0..order).map(|column| f64::from(row == column)).collect()).collect();
    for _ in 0..3 {
        let normal: Vec<_> = (0..order).map(|_| random.f64() - 0.5).collect();
        for row in &mut basis {
            let along = 2.0 * dot(row, &normal) / dot(&normal, &normal);
            row.iter_mut().zip(&normal).for_each(|(item, normal)| *item -= along * normal);
        }
    }
    let entry = |i: usize, j: usize| (0..order).map(|k| basis[i][k] * basis[j][k] * values[k]).sum();
    (0..order).map(|row| (0..order).map(|column| entry(row, column)).collect()).collect()
}

fn sandbox_with(matrix: &Matrix) -> Sandbox {
    let entries: String =
        (0..).zip(matrix).flat_map(|(i, row)| &row[i..]).map(|entry| format!("{entry:e}\n")).collect();
    let sandbox = sandbox();
    sandbox.write("a.mtx", format!("%%MatrixMarket matrix array real symmetric\n{0} {0}\n{entries}", matrix.len()));
    sandbox
}

fn spread(order: usize) -> Vec<f64> {
    (0..order).map(|rank| (rank as f64 - 2.5).powi(3)).collect()
}

/// The eigenvalues as printed, the peak of device memory, and the number of uploads.
fn solve(sandbox: &Sandbox, args: &[&str]) -> (String, usize, usize) {
    let output = sandbox.command(args).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{args:?}: {notes}");
    let before = |words| notes.split(words).next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    (String::from_utf8(output.stdout).unwrap(), before(" bytes of device memory"), before(" uploads"))
}

#[test]
fn every_budget_gives_the_values_and_orthonormal_vectors() {
    for (order, budget) in [(0, 256), (1, 256), (2, 256), (5, 256), (6, 2600), (33, 512), (33, 9000), (33, 1 << 20)] {
        let (values, matrix) = (spread(order), with_eigenvalues(&spread(order)));
        let sandbox = sandbox_with(&matrix);
        let (printed, peak, _) =
            solve(&sandbox, &["a.mtx", "--vectors", "v.mtx", "--device-memory", &budget.to_string()]);
        assert_close(&printed, &values, 1e-13);
        assert!(peak <= budget);

        let file = sandbox.read("v.mtx");
        assert!(file.starts_with(&format!("%%MatrixMarket matrix array real general\n{order} {order}\n")));
        let components = numbers(file.lines().skip(2));
        let vectors: Vec<_> = components.chunks(order.max(1)).collect();
        assert_eq!(components.len(), order * order);
        for (rank, vector) in vectors.iter().enumerate() {
            let residuals =
                matrix.iter().zip(*vector).map(|(row, component)| dot(row, vector) - values[rank] * component);
            assert!(residuals.map(f64::abs).all(|residual| residual < 1e-12 * (order as f64).powi(3)));
            assert!((0..).zip(&vectors).all(|(at, other)| (dot(vector, other) - f64::from(at == rank)).abs() < 1e-12));
        }
    }
}

#[test]
fn a_matrix_that_fits_is_uploaded_once() {
    let (values, twice_packed) = (spread(40), 40 * 41 * 8);
    let sandbox = sandbox_with(&with_eigenvalues(&values));
    for (budget, fits) in [(twice_packed, false), (twice_packed + 1700, true)] {
        let (printed, peak, uploads) = solve(&sandbox, &["a.mtx", "--device-memory", &budget.to_string()]);
        assert_close(&printed, &values, 1e-13);
        assert_eq!((peak <= budget, uploads == 1), (true, fits));
    }
    assert_eq!(solve(&sandbox, &["a.mtx"]).2, 1);
}

#[test]
fn repeated_zero_huge_and_tiny_values_converge() {
    let clusters: Vec<_> = (0..24).map(|rank| f64::from(rank / 8 - 1)).collect();
    for scale in [1.0, 0.0, 1.5e308, 1e-305] {
        let values: Vec<_> = clusters.iter().map(|value| value * scale).collect();
        let sandbox = sandbox_with(&with_eigenvalues(&values));
        assert_close(&sandbox.succeeds(&["a.mtx"]), &values, 1e-13);
        assert_close(&sandbox.succeeds(&["a.mtx", "--device", "cpu", "--device-memory", "1K"]), &values, 1e-13);
    }
}

#[test]
fn each_value_of_a_graded_matrix_is_right_to_its_own_size() {
    // Coupling far below the larger diagonal entry takes coupling² / larger from the smaller one.
    let graded = |large: f64, coupling: f64, small: f64| {
        (vec![vec![large, coupling], vec![coupling, small]], vec![small - coupling / large * coupling, large])
    };
    let beside =
        |large: f64| (vec![vec![large, 0.0, 0.0], vec![0.0, 2.0, 1.0], vec![0.0, 1.0, 2.0]], vec![1.0, 3.0, large]);
    for (matrix, expected) in
        [beside(1e20), beside(1e308), graded(1e40, 1e20, 3.0), graded(1e200, 1e20, 0.0), graded(1e-9, 1e-120, 0.0)]
    {
        for args in [&["a.mtx"][..], &["a.mtx", "--device-memory", "256"]] {
            let printed = sandbox_with(&matrix).succeeds(args);
            assert_eq!(printed.lines().count(), expected.len());
            printed.lines().zip(&expected).for_each(|(value, &expected)| assert_close(value, &[expected], 1e-15));
        }
    }
}

#[test]
fn a_matrix_of_rank_one_converges() {
    let expected = Vec::from_iter((1..=50).map(|rank| if rank == 50 { 50.0 } else { 0.0 }));
    for args in [&["a.mtx"][..], &["a.mtx", "--device", "cpu", "--device-memory", "4K"]] {
        assert_close(&sandbox_with(&vec![vec![1.0; 50]; 50]).succeeds(args), &expected, 1e-14);
    }
}

#[test]
fn the_built_in_springs_have_three_modes() {
    assert_close(&sandbox().succeeds(&[]), &[2.0 - 2f64.sqrt(), 2.0, 2.0 + 2f64.sqrt()], 1e-15);
}

#[test]
fn a_failure_is_named_and_leaves_both_files_alone() {
    let sandbox = sandbox_with(&with_eigenvalues(&spread(40)));
    sandbox.write("huge.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1e308\n1e308\n1e308\n");
    sandbox.write("values", "old");
    sandbox.write("vectors", "old");
    for (args, message) in [
        (
            &["a.mtx", "--device-memory", "511"][..],
            "--device-memory 511 is too small: order 40 needs at least 512 bytes",
        ),
        (&["a.mtx", "--device-memory", "1.5G"], "expected a whole number of bytes"),
        (&["a.mtx", "--max-sweeps", "2"], "did not converge within --max-sweeps 2"),
        (&["a.mtx", "--max-sweeps", "1", "--device-memory", "4k"], "did not converge within --max-sweeps 1"),
        (&["huge.mtx"], "huge.mtx: an eigenvalue is too large"),
        (&["missing.mtx"], "missing.mtx: No such file"),
    ] {
        sandbox.assert_refuses(&[args, &["-o", "values", "--vectors", "vectors"]].concat(), message);
    }
    sandbox.assert_refuses(&["-o", "values", "--vectors", "./values"], "which this run also uses");
    assert_eq!([sandbox.read("values"), sandbox.read("vectors")], ["old", "old"]);
}

fn assert_agrees_with_lapack_also_in_a_tenth_of_its_size(name: &str) {
    let Some(stem) = real_file(&format!("matrices/{name}")) else { return };
    let expected = numbers(fs::read_to_string(format!("{stem}.eigenvalues.txt")).unwrap().lines());
    let (file, tenth) = (format!("{stem}.mtx"), 8 * expected.len() * (expected.len() + 1) / 2 / 10);
    assert_close(&sandbox().succeeds(&[&file]), &expected, 1e-10);
    assert_close(&sandbox().succeeds(&[&file, "--device-memory", &tenth.to_string()]), &expected, 1e-10);
}

#[test]
fn small_real_matrices_agree_with_lapack() {
    ["GD97_b", "bcsstk02_converted"].into_iter().for_each(assert_agrees_with_lapack_also_in_a_tenth_of_its_size);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes most of a minute without --release")]
fn a_real_matrix_of_order_494_agrees_with_lapack() {
    assert_agrees_with_lapack_also_in_a_tenth_of_its_size("494_bus");
}
