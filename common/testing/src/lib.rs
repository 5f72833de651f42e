//! What tests share: real servers, real processes and the public data.

mod places;
mod process;
mod redis;

pub use places::{installed, program, python, root, shared};
pub use process::{Process, free_port, wait_until};
pub use redis::Redis;
