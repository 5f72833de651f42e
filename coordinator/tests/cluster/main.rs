//! Runs on real `worker` processes over a real Redis, held to the results of one thread.

#![cfg(unix)]

mod compose;
mod faults;
mod operating;
mod rig;
mod stand_ins;
