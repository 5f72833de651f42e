//! Keys whose workflows have ended. Each is kept as a few bytes, in case a violation follows.

use super::Stream;
use crate::KeyState;
use crate::recognise::fingerprint;

impl Stream {
    /// Takes over a key that its workflows allow no further event, unless its timer is set. Returns
    /// whether the caller can drop it.
    pub fn retire(&mut self, key: &str, state: &KeyState) -> bool {
        let (recogniser, mut timers) = (&self.stepper.recogniser, self.timers.iter());
        if !state.workflows_have_ended(&recogniser.plan)
            || timers.any(|timers| timers.pending.contains(key))
        {
            return false;
        }
        let latest = state.latest().unwrap_or(i64::MIN);
        if let Some(lifetime) = recogniser.key_lifetime() {
            let limit = latest.saturating_sub(lifetime);
            while self.retired.pop_before(limit).is_some() {}
        }
        let bytes = postcard::to_stdvec(state).expect("a key's state is plain data");
        *self.retired.touch(&fingerprint(key.as_bytes()), latest) = bytes.into();
        true
    }

    /// The state of a key that the caller does not know.
    #[inline]
    pub(super) fn recall(&self, key: &str) -> KeyState {
        if self.retired.is_empty() {
            return KeyState::default();
        }
        let bytes = self.retired.get(&fingerprint(key.as_bytes()));
        let state = bytes.and_then(|bytes| postcard::from_bytes(bytes).ok());
        state.filter(|state| self.fits(state)).unwrap_or_default()
    }

    /// The caller has the key again.
    #[inline]
    pub(super) fn hand_back(&mut self, key: &str) {
        if !self.retired.is_empty() {
            self.retired.remove(&fingerprint(key.as_bytes()));
        }
    }
}
