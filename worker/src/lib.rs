//! Trains and cross-validates the trials that a queue hands it.
