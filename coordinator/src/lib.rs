//! Runs an experiment and writes its results.
