//! Counts, prediction suffix trees and exact waiting times.
