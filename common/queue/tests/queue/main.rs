//! The queue on a toy workload, against real servers.

mod conformance;
mod damage;
mod faults;
mod rig;
mod sharing;
