//! Gaussian-process regression, after Rasmussen and Williams, *Gaussian Processes for Machine
//! Learning* (2006): algorithm 2.1 for the posterior and equation 5.9 for the gradient.
//!
//! | notation | in the code | meaning |
//! | --- | --- | --- |
//! | x | `input` | where something was observed |
//! | y | `targets` | what was observed, standardised by the caller |
//! | ℓ | `length_scales`, `steepness` | how far y stays alike, along each axis |
//! | r² | `squared_distance` | the sum over axes of (the gap from x to x′ / ℓ)² |
//! | k | `covariance` | `signal` · correlation(r²) |
//! | K | | k between all observed inputs, plus `noise` on the diagonal |
//! | U | `factor` | upper triangular, with UᵀU = K |
//! | α | `weights` | K⁻¹y |

mod fit;
mod kernel;
mod minimise;
mod process;
#[cfg(test)]
mod tests;

pub(crate) use fit::{Belief, Prior, fit};
use kernel::Covariance;
pub(crate) use kernel::Input;
pub use kernel::Kernel;
pub(crate) use process::{Normal, Process};
