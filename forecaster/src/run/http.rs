//! Serves `/metrics` and `/health`: two fixed pages, which need no web framework.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::metrics::Metrics;
use crate::endpoint::Address;
use crate::failure::Failure;

/// A few, so that a client that says nothing does not keep the health check waiting.
const THREADS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_REQUEST: usize = 16 << 10;

pub fn serve(address: &Address, metrics: Metrics) -> Result<(), Failure> {
    let (listener, address) = address.listen()?;
    let listener: Arc<TcpListener> = listener.into();
    for _ in 0..THREADS {
        let (listener, metrics) = (listener.clone(), metrics.clone());
        thread::spawn(move || {
            for client in listener.incoming() {
                match client {
                    // A client that fails has only itself to tell.
                    Ok(client) => _ = answer(client, &metrics),
                    Err(_) => thread::sleep(PATIENCE),
                }
            }
        });
    }
    tracing::info!("metrics at http://{address}/metrics");
    Ok(())
}

fn answer(mut client: TcpStream, metrics: &Metrics) -> io::Result<()> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let request = read_request(&mut client)?;
    let mut words = request.split([' ', '?']);
    let (method, path) = (words.next(), words.next());
    let (status, body) = match (method, path) {
        (Some("GET" | "HEAD"), Some("/metrics")) => ("200 OK", metrics.text()),
        (Some("GET" | "HEAD"), Some("/health")) => match metrics.trouble() {
            None => ("200 OK", "ok\n".into()),
            Some(trouble) => ("503 Service Unavailable", trouble + "\n"),
        },
        _ => ("404 Not Found", "GET /metrics or /health\n".into()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if method == Some("HEAD") { "" } else { &body }
    );
    client.write_all(response.as_bytes())
}

/// Reads up to the blank line: closing with bytes unread would reset the connection.
fn read_request(client: &mut TcpStream) -> io::Result<String> {
    let (start, mut request, mut piece) = (Instant::now(), String::new(), [0; 4096]);
    while !request.contains("\n\r\n") && !request.contains("\n\n") {
        let length = client.read(&mut piece)?;
        if length == 0 || request.len() > LONGEST_REQUEST || start.elapsed() > PATIENCE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        request += &String::from_utf8_lossy(&piece[..length]);
    }
    Ok(request)
}
