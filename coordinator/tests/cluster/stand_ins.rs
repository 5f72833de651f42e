//! Base images made from this machine's own programs, so that the test pulls and compiles nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use portent_testing::{program, root};
use tempfile::TempDir;

use crate::rig::output;

const PROGRAMS: [&str; 3] = ["coordinator", "forecaster", "worker"];

/// Stands in for the compiler: it checks that every source file of the real build reached the
/// image, and delivers the programs that were built outside.
const CARGO: &str = r#"#!/bin/sh -e
while read -r source; do [ -e "$source" ] || { echo "$source is missing"; exit 1; }; done < /built/sources
mkdir -p target/release
cp /built/* target/release
"#;

struct Tree(TempDir);

impl Tree {
    fn with_tools(tools: &[&str]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        fs::set_permissions(tree.0.path(), fs::Permissions::from_mode(0o755)).unwrap();
        for tool in ["sh"].iter().chain(tools) {
            let path = output(Command::new("which").arg(tool));
            tree.copy(Path::new(&path), &format!("/bin/{tool}"));
            tree.add_libraries(Path::new(&path));
        }
        tree.write("/etc/passwd", "root:x:0:0::/:\nredis:x:999:999::/data:\n");
        tree.write("/etc/group", "root:x:0:\nredis:x:999:\n");
        tree
    }

    fn place(&self, path: &str) -> PathBuf {
        let place = self.0.path().join(path.trim_start_matches('/'));
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        place
    }

    fn copy(&self, source: &Path, path: &str) {
        let place = self.place(path);
        if !place.exists() {
            fs::copy(source, place).unwrap();
        }
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.place(path), text).unwrap();
        fs::set_permissions(self.place(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn add_libraries(&self, program: &Path) {
        let listing = output(Command::new("ldd").arg(program));
        for library in listing
            .split_whitespace()
            .filter(|word| word.starts_with('/'))
        {
            self.copy(Path::new(library), library);
        }
    }

    /// `owner` gets every file, which is how /data comes to be the Redis user's without root.
    fn import(&self, image: &str, owner: &str) {
        let script = r#"tar -c --owner="$2" --group="$2" -C "$0" . | docker import -c "LABEL stand-in=$1" - "$1""#;
        output(
            Command::new("sh")
                .args(["-c", script])
                .arg(self.0.path())
                .args([image, owner]),
        );
    }
}

pub fn build_image(image: &str) {
    let tree = Tree::with_tools(&["mkdir", "cp"]);
    let mut sources = String::from("Cargo.toml\nCargo.lock\n");
    for name in PROGRAMS {
        output(
            Command::new("strip")
                .arg(program(name))
                .arg("-o")
                .arg(tree.place(&format!("/built/{name}"))),
        );
        let rule = fs::read_to_string(program(&format!("{name}.d"))).unwrap();
        let inside = rule
            .split_whitespace()
            .filter_map(|path| Path::new(path).strip_prefix(root()).ok());
        for source in inside.filter(|path| !path.starts_with("target")) {
            sources += &format!("{}\n", source.display());
        }
    }
    assert!(sources.contains("worker/src/main.rs"), "{sources}");
    tree.write("/built/sources", &sources);
    tree.write("/bin/cargo", CARGO);
    tree.write("/etc/ssl/certs/ca-certificates.crt", "");
    tree.import(image, "0");
}

pub fn runtime_image(image: &str) {
    let tree = Tree::with_tools(&["mkdir", "chown", "stat", "setpriv", "bash", "grep"]);
    PROGRAMS
        .iter()
        .for_each(|name| tree.add_libraries(&program(name)));
    tree.import(image, "0");
}

pub fn redis_image(image: &str) {
    let tree = Tree::with_tools(&["redis-server", "redis-cli", "cat", "od", "tr", "sha256sum"]);
    fs::create_dir(tree.place("/data")).unwrap();
    tree.import(image, "999");
}
