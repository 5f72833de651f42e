//! Search strategies, asked for configurations and told their scores.
