//! Runs a tuned model on live streams.
