//! What a caller gives in place of an experiment's own data.

use portent_read::Frame;

pub enum Data {
    /// Files or globs. With none, the experiment keeps its own.
    Paths(Vec<String>),
    Frame(Frame),
}

impl Data {
    pub const OWN: Self = Self::Paths(Vec::new());

    /// What the experiment's `path` becomes, unless this is empty.
    pub fn paths(&self) -> Vec<String> {
        match self {
            Self::Paths(paths) => paths.clone(),
            Self::Frame(_) => vec![Frame::NAME.to_owned()],
        }
    }

    pub fn frame(&self) -> Option<&Frame> {
        match self {
            Self::Paths(_) => None,
            Self::Frame(frame) => Some(frame),
        }
    }
}
