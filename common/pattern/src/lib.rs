//! Expressions, patterns and their automata.
