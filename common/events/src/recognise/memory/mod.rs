//! What is remembered of earlier events.
//!
//! A sequence's memory is a list of [`cell`]s, which a [`stage`] lays out and keeps up. The values
//! under a span are a [`series`], over which a [`window`] slides for each statistic. A span with
//! `by` has its series in [`groups`], which all keys share. The [`trackers`] follow a pattern's
//! [`partials`] and the workflows' [`instances`].

mod cell;
mod functions;
mod groups;
mod instances;
mod partial;
mod partials;
mod series;
mod stage;
mod trackers;
mod window;

pub(crate) use cell::{Cell, Lagged, Memory};
pub(crate) use groups::Groups;
pub(crate) use stage::{Arrival, Stage};
