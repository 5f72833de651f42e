//! From users' files to symbols and matches.
