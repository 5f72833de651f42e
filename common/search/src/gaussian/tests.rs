use std::io::Write;
use std::process::Stdio;

use nalgebra::DVector;
use serde_json::{Value, json};

use super::fit::{LEAST_NOISE, Logs, log_likelihood, surprise};
use super::minimise::minimise;
use super::*;
use crate::draws::Uniform;

const KERNELS: [Kernel; 3] = [Kernel::Matern32, Kernel::Matern52, Kernel::Rbf];
const PRIOR: Prior = Prior {
    length_scales: [Belief::new(0.6, 1.0); 4],
    further: 0,
    signal: Belief::new(1.0, 0.8),
    noise: Belief::new(1e-2, 2.0),
};

/// A function of the first three axes only.
fn observations(uniform: &mut Uniform, count: usize) -> (Vec<[f64; 4]>, Vec<f64>) {
    let inputs: Vec<[f64; 4]> = (0..count).map(|_| uniform.numbers()).collect();
    let targets = inputs
        .iter()
        .map(|x| (7.0 * x[0]).sin() + x[1] * x[2])
        .collect();
    (inputs, targets)
}

fn some_covariance(kernel: Kernel, uniform: &mut Uniform) -> Covariance {
    Covariance {
        kernel,
        axes: 4,
        steepness: uniform.numbers().map(|u| (0.1 + 2.0 * u).powi(-2)),
        signal: 0.2 + 3.0 * uniform.number(),
        noise: 10f64.powf(-5.0 + 4.0 * uniform.number()),
    }
}

fn assert_close(ours: f64, theirs: f64, tolerance: f64, what: &str) {
    let gap = (ours - theirs).abs();
    assert!(
        gap <= tolerance * theirs.abs().max(1.0),
        "{what}: {ours} against {theirs}"
    );
}

const SCIKIT_LEARN: &str = r#"
import json, sys
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

answers = []
for case in json.load(sys.stdin):
    scales = [steepness**-0.5 for steepness in case["steepness"]]
    shape = {"matern32": Matern(scales, nu=1.5), "matern52": Matern(scales, nu=2.5), "rbf": RBF(scales)}
    kernel = ConstantKernel(case["signal"]) * shape[case["kernel"]]
    process = GaussianProcessRegressor(kernel, alpha=case["noise"], optimizer=None)
    process.fit(case["inputs"], case["targets"])
    mean, sd = process.predict(case["queries"], return_std=True)
    likelihood, gradient = process.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    answers.append({"mean": list(mean), "sd": list(sd), "likelihood": likelihood, "gradient": list(gradient)})
json.dump(answers, sys.stdout)
"#;

#[test]
fn posterior_and_likelihood_agree_with_scikit_learn() {
    let mut uniform = Uniform::for_choices(1);
    let mut cases = Vec::new();
    for kernel in KERNELS {
        for count in [1, 2, 9, 40] {
            let (inputs, targets) = observations(&mut uniform, count);
            let mut queries = observations(&mut uniform, 20).0;
            queries.push(inputs[0]);
            cases.push((
                some_covariance(kernel, &mut uniform),
                inputs,
                targets,
                queries,
            ));
        }
    }
    let questions: Vec<Value> = (cases.iter())
        .map(
            |(
                Covariance {
                    kernel,
                    steepness,
                    signal,
                    noise,
                    ..
                },
                inputs,
                targets,
                queries,
            )| {
                json!({ "kernel": kernel, "steepness": steepness[..4], "signal": signal,
                    "noise": noise, "inputs": inputs, "targets": targets, "queries": queries })
            },
        )
        .collect();
    let mut python = portent_testing::python();
    python
        .args(["-c", SCIKIT_LEARN])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = python.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&serde_json::to_vec(&questions).unwrap())
        .unwrap();
    let answers: Vec<Value> =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answers.len(), cases.len());

    for ((covariance, inputs, targets, queries), answer) in cases.iter().zip(answers) {
        let theirs = |name: &str, index: usize| answer[name][index].as_f64().unwrap();
        let at_once = Process::new(*covariance, inputs, targets);
        let mut one_by_one = Process::new(*covariance, &inputs[..1], &targets[..1]);
        for (input, &target) in inputs.iter().zip(targets).skip(1) {
            one_by_one.add(input, target);
        }
        for process in [at_once, one_by_one] {
            for (index, query) in queries.iter().enumerate() {
                let ours = process.predict(query);
                assert_close(ours.mean, theirs("mean", index), 1e-8, "mean");
                assert_close(ours.sd, theirs("sd", index), 1e-8, "sd");
                assert_eq!(process.mean(query), ours.mean);
            }
        }
        let targets = DVector::from_column_slice(targets);
        let (likelihood, gradient) = log_likelihood(covariance, inputs, &targets).unwrap();
        assert_close(
            likelihood,
            answer["likelihood"].as_f64().unwrap(),
            1e-8,
            "likelihood",
        );
        // scikit-learn lists the signal before the length scales.
        for (index, ours) in [4, 0, 1, 2, 3].into_iter().enumerate() {
            assert_close(gradient[ours], theirs("gradient", index), 1e-7, "gradient");
        }
    }
}

#[test]
fn gradients_agree_with_finite_differences() {
    const STEP: f64 = 1e-5;
    let mut uniform = Uniform::for_choices(2);
    for kernel in KERNELS {
        for count in [1, 2, 5, 12, 30] {
            let (mut inputs, mut targets) = observations(&mut uniform, count);
            // The Matérn kernels are at their least smooth between equal inputs.
            inputs.push(inputs[0]);
            targets.push(targets[0] + 0.1);
            let targets = DVector::from_vec(targets);
            let at = |deviations: Logs| {
                surprise(kernel, &PRIOR, &deviations, &inputs, &targets).unwrap()
            };
            let centre = Logs::from_fn(6, |_, _| 3.0 * uniform.number() - 1.5);
            for (index, &derivative) in at(centre.clone()).1.iter().enumerate() {
                let step = Logs::from_fn(6, |row, _| if row == index { STEP } else { 0.0 });
                let difference = (at(&centre + &step).0 - at(&centre - &step).0) / (2.0 * STEP);
                assert_close(
                    derivative,
                    difference,
                    1e-5,
                    &format!("{kernel:?}, number {index}"),
                );
            }
        }
    }
}

#[test]
fn fitting_finds_which_axes_matter_and_predicts_unseen_points() {
    let mut uniform = Uniform::for_choices(3);
    let (inputs, targets) = observations(&mut uniform, 60);
    let (queries, truths) = observations(&mut uniform, 200);
    for kernel in KERNELS {
        let covariance = fit(kernel, &PRIOR, &inputs, &targets);
        let [wavy, gentle, _, unused, ..] = covariance.steepness;
        assert!(wavy > gentle && gentle > unused, "{covariance:?}");
        assert!(covariance.noise >= LEAST_NOISE);
        let process = Process::new(covariance, &inputs, &targets);
        let errors = queries
            .iter()
            .zip(&truths)
            .map(|(x, y)| (process.mean(x) - y).abs());
        assert!(errors.sum::<f64>() / 200.0 < 0.05, "{kernel:?}");
    }
}

#[test]
fn a_singular_matrix_gets_jitter() {
    for kernel in KERNELS {
        let covariance = Covariance {
            kernel,
            axes: 4,
            steepness: [1e-6; _],
            signal: 1.0,
            noise: 0.0,
        };
        let inputs: Vec<[f64; 4]> = (0..50)
            .map(|i| [0.5 + f64::from(i % 7) * 1e-13; 4])
            .collect();
        assert!(super::process::factorise(&covariance, &inputs).is_none());
        let mut process = Process::new(covariance, &inputs, &[0.25; 50]);
        process.add(&inputs[0], 0.25);
        let Normal { mean, sd } = process.predict(&inputs[0]);
        assert_close(mean, 0.25, 1e-3, "mean");
        assert!(sd > 0.0 && sd < 1e-3, "{sd}");
    }
}

#[test]
fn the_minimiser_follows_a_curved_valley() {
    let best = minimise(vec![-1.2, 1.0].into(), |at| {
        let (x, y) = (at[0], at[1]);
        let value = (1.0 - x).powi(2) + 10.0 * (y - x * x).powi(2);
        Some((
            value,
            vec![
                -2.0 * (1.0 - x) - 40.0 * x * (y - x * x),
                20.0 * (y - x * x),
            ]
            .into(),
        ))
    });
    assert!(
        (best[0] - 1.0).abs() < 0.02 && (best[1] - 1.0).abs() < 0.04,
        "{best:?}"
    );
}
