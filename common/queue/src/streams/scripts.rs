//! The steps that Redis runs atomically. Each file in `scripts/` gives its arguments and result.

use std::sync::LazyLock;
use std::time::Duration;

use redis::{Script, ScriptInvocation};

/// Begins every key. The braces are a hash tag, which keeps all keys in one slot.
const PREFIX: &str = "portent:{pool}:";

/// How long a run's keys outlive its coordinator.
pub(super) const RUN_LIFE: Duration = Duration::from_secs(30);

pub(super) struct Step(LazyLock<Script>);

impl Step {
    /// The invocation loads the script again whenever the server has forgotten it.
    pub(super) fn prepare(&self) -> ScriptInvocation<'_> {
        self.0.key(PREFIX)
    }
}

macro_rules! step {
    ($file:literal) => {
        Step(LazyLock::new(|| {
            let (keys, step) = (include_str!("scripts/keys.lua"), include_str!($file));
            Script::new(&format!(
                "local run_life = {}\n{keys}{step}",
                RUN_LIFE.as_secs()
            ))
        }))
    };
}

pub(super) static OPEN: Step = step!("scripts/open.lua");
pub(super) static SEND: Step = step!("scripts/send.lua");
pub(super) static UPKEEP: Step = step!("scripts/upkeep.lua");
pub(super) static CLOSE: Step = step!("scripts/close.lua");
pub(super) static BEAT: Step = step!("scripts/beat.lua");
pub(super) static EXCHANGE: Step = step!("scripts/exchange.lua");
pub(super) static LEAVE: Step = step!("scripts/leave.lua");
pub(super) static STATUS: Step = step!("scripts/status.lua");

// The keys that are also used outside scripts.

pub(super) fn replies_key(run: &str) -> String {
    format!("{PREFIX}run:{run}:replies")
}

pub(super) fn chunk_key(run: &str, hash: &str, index: usize) -> String {
    format!("{PREFIX}run:{run}:blob:{hash}:{index}")
}

pub(super) fn bell_key(protocol: &str) -> String {
    format!("{PREFIX}bell:{protocol}")
}
