//! BFGS for a handful of variables. It is written here because its every bit decides which trial
//! comes next, and must not change with a dependency's version.

use nalgebra::{DMatrix, DVector};

const MOST_STEPS: usize = 40;
const MOST_HALVINGS: i32 = 16;
/// No step is longer, so that a steep start cannot throw the search far off.
const LONGEST_STEP: f64 = 1.5;
/// A gradient this short counts as zero.
const FLAT: f64 = 1e-2;
/// The share of the gain promised by the slope that a step must deliver (Armijo's rule).
const SUFFICIENT: f64 = 1e-4;

/// A local minimum of a function that gives its value and gradient, or `None` where it has none.
pub(super) fn minimise(
    mut at: DVector<f64>,
    function: impl Fn(&DVector<f64>) -> Option<(f64, DVector<f64>)>,
) -> DVector<f64> {
    let Some((mut value, mut gradient)) = function(&at) else {
        return at;
    };
    let identity = DMatrix::identity(at.len(), at.len());
    let mut inverse_hessian = identity.clone();
    for _ in 0..MOST_STEPS {
        if gradient.norm() < FLAT {
            break;
        }
        let direction = -(&inverse_hessian * &gradient).cap_magnitude(LONGEST_STEP);
        let accepted = (0..MOST_HALVINGS).find_map(|halvings| {
            let step = &direction / f64::from(1 << halvings);
            let (next, next_gradient) = function(&(&at + &step))?;
            let gains_enough = next <= value + SUFFICIENT * gradient.dot(&step);
            gains_enough.then_some((step, next, next_gradient))
        });
        let Some((step, next, next_gradient)) = accepted else {
            break;
        };
        let change = &next_gradient - gradient;
        let curvature = step.dot(&change);
        if curvature > 1e-12 {
            let projection = &identity - &step * change.transpose() / curvature;
            inverse_hessian = &projection * inverse_hessian * projection.transpose()
                + &step * step.transpose() / curvature;
        }
        (at, value, gradient) = (at + step, next, next_gradient);
    }
    at
}
