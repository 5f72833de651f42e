//! A real Redis server for one test.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

use crate::{Process, free_port, wait_until};

/// A server on a free loopback port. It stores nothing, and is killed when dropped.
pub struct Redis {
    program: String,
    arguments: Vec<String>,
    port: u16,
    folder: TempDir,
    process: Option<Process>,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with("redis-server", &[])
    }

    pub fn start_with(program: &str, arguments: &[&str]) -> Self {
        let mut redis = Self {
            program: program.to_owned(),
            arguments: arguments.iter().map(|&text| text.to_owned()).collect(),
            port: 0,
            folder: TempDir::new().expect("a temporary folder"),
            process: None,
        };
        // Another test may take the port between our look and the server's start.
        let started = (0..5).any(|_| {
            redis.port = free_port();
            redis.launch()
        });
        assert!(started, "{program} did not start:\n{}", redis.log());
        redis
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Ends the server without warning.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Starts the server again, empty, on the same port.
    pub fn restart(&mut self) {
        self.kill();
        wait_until("the server to restart", || self.launch());
    }

    fn launch(&mut self) -> bool {
        let log = File::create(self.folder.path().join("log")).expect("a log file");
        let mut process = Process::spawn(
            Command::new(&self.program)
                .args(["--bind", "127.0.0.1", "--save", "", "--appendonly", "no"])
                .args(["--port", &self.port.to_string()])
                .args(&self.arguments)
                .current_dir(self.folder.path())
                .stderr(log.try_clone().expect("a second handle"))
                .stdout(log),
        );
        let mut ready = false;
        wait_until("the server to start", || {
            ready = self.log().contains("Ready to accept connections");
            ready || !matches!(process.try_wait(), Ok(None))
        });
        self.process = ready.then_some(process);
        ready
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}
