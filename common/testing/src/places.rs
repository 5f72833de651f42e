//! Where tests find the checkout, the public data and the programs that they run.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The checkout.
pub fn root() -> PathBuf {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = manifest.ancestors().nth(2);
    root.expect("this crate lies in common/").to_owned()
}

/// The folder of public data and expected numbers, which may not be copied into the project.
///
/// Without it a test skips, except in CI, where a skip would hide a fault.
pub fn shared() -> Option<PathBuf> {
    let named = env::var_os("PORTENT_SHARED").unwrap_or_else(|| "../shared".into());
    let folder = root().join(named);
    if folder.join("reference").is_dir() {
        return folder.canonicalize().ok();
    }
    skip(&format!(
        "{} is absent (set PORTENT_SHARED)",
        folder.display()
    ));
    None
}

/// A program of any package in the workspace, from the same build as the running test.
pub fn program(name: &str) -> PathBuf {
    let test = env::current_exe().expect("a test has a path");
    let profile = test.ancestors().nth(2).expect("tests lie in deps/");
    let path = profile.join(name);
    assert!(path.is_file(), "run `cargo build` first: no {name} program");
    path
}

/// The Python that `scripts/test` installs DuckDB, Polars and the other judges into.
pub fn python() -> Command {
    let installed = || root().join("target/tools/python/bin/python");
    let path = env::var_os("PORTENT_PYTHON").map_or_else(installed, PathBuf::from);
    assert!(path.is_file(), "run scripts/test: no {}", path.display());
    Command::new(path)
}

/// Whether a program that `scripts/test` cannot always install is there. If not, the test skips,
/// except in CI.
pub fn installed(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// Says why a test does not run. In CI it fails the test, since a skip would hide a fault.
pub fn skip(reason: &str) {
    assert!(env::var_os("CI").is_none(), "{reason}");
    // Not eprintln!, which the test runner hides when a test passes.
    let _ = writeln!(io::stderr(), "skipped: {reason}");
}
