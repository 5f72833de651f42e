//! A TCP port, with a thread for each client.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use portent_failure::Failure;
use portent_live::{Address, READY, lock};
use socket2::{SockRef, TcpKeepalive};

use super::lines::{self, Lines, LongBuffers};
use super::{Input, InputKind, stream};
use crate::Shared;
use crate::throttle::Throttle;

/// Frees the place of a client whose machine went away without a word.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(60));

pub struct TcpInput {
    pub address: Address,
    pub most_clients: usize,
}

impl Input for TcpInput {
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure> {
        let (listener, address) = self.address.listen()?;
        let listener = Arc::new(listener);
        tracing::info!("{READY}tcp:{address}");
        let server = Server {
            shared: shared.clone(),
            most_clients: self.most_clients,
            clients: Mutex::new(0),
            client_left: Condvar::new(),
            long_buffers: LongBuffers::default(),
            warnings: Mutex::default(),
        };
        let accepting = listener.clone();
        shared.stop.spawn(move || server.accept(&accepting));
        let ending = shared.stop.wait();
        // This wakes the thread that waits for the next client, and frees the port.
        let _ = SockRef::from(&*listener).shutdown(Shutdown::Both);
        ending
    }

    fn kind(&self) -> InputKind {
        InputKind::Clients
    }
}

struct Server {
    shared: Shared,
    most_clients: usize,
    clients: Mutex<usize>,
    client_left: Condvar,
    long_buffers: LongBuffers,
    warnings: Mutex<Throttle>,
}

impl Server {
    fn accept(&self, listener: &TcpListener) {
        thread::scope(|scope| {
            while !self.shared.stop.is_requested() {
                let started = listener.accept().and_then(|(client, address)| {
                    let seat = self.wait_for_seat();
                    thread::Builder::new().spawn_scoped(scope, move || {
                        self.shared.stop.on_panic(|| self.serve(&client, address));
                        drop(seat);
                    })
                });
                if let Err(error) = started
                    && !self.shared.stop.is_requested()
                {
                    lock(&self.warnings).warn(format_args!("cannot take a client: {error}"));
                    thread::sleep(Duration::from_millis(100));
                }
            }
        })
    }

    fn wait_for_seat(&self) -> Seat<'_> {
        let (clients, most) = (lock(&self.clients), self.most_clients);
        if *clients == most {
            lock(&self.warnings).warn(format_args!("a client must wait: --max-clients is {most}"));
        }
        if let Ok(mut clients) = self.client_left.wait_while(clients, |n| *n == most) {
            *clients += 1;
            self.shared.metrics.set_clients(*clients);
        }
        Seat(self)
    }

    /// The connection closes in order only once all its events are answered, or after a message.
    /// If the program ends before that, the client finds it reset.
    fn serve(&self, mut client: &TcpStream, address: SocketAddr) {
        let socket = SockRef::from(client);
        // These fail only on a dead socket, and then so does the first read.
        let _ = client.set_read_timeout(Some(lines::PATIENCE / 4));
        let _ = socket.set_tcp_keepalive(&KEEPALIVE);
        let _ = socket.set_linger(Some(Duration::ZERO));
        let name = format!("client {address}");
        let lines = Lines::new(client, &self.long_buffers);
        let ending = stream::read(&name, lines, lines::SMALL, &self.shared);
        lock(&self.shared.service).follow_sender(&name, None);
        let message = ending.as_ref().err().map(|failure| format!("{failure}\n"));
        let _ = client.write_all(message.unwrap_or_default().as_bytes());
        let _ = socket.set_linger(None);
        if let Err(failure) = ending {
            lock(&self.warnings).warn(format_args!("disconnected {}", failure.one_line()));
            let _ = client.shutdown(Shutdown::Write);
            if let Some(failure) = lock(&self.shared.service).broken.clone() {
                self.shared.stop.request(Err(failure));
            }
            // Closing with bytes unread would reset the connection, and lose the message.
            let _ = io::copy(&mut client.take(16 << 20), &mut io::sink());
        }
    }
}

/// One client's share of `--max-clients`.
struct Seat<'a>(&'a Server);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut clients = lock(&self.0.clients);
        *clients -= 1;
        self.0.shared.metrics.set_clients(*clients);
        self.0.client_left.notify_one();
    }
}
