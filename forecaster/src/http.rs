//! Serves routes on a thread of their own, so that they are answered while the stream is held up.

use axum::Router;
use portent_failure::Failure;
use portent_live::Address;
use tokio::runtime::{Builder, Runtime};

/// Serves until the runtime is dropped. Also returns the address in use.
pub fn serve(address: &Address, routes: Router) -> Result<(Runtime, Address), Failure> {
    let (listener, address) = address.listen()?;
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    runtime.spawn(axum::serve(listener, routes).into_future());
    Ok((runtime, address))
}
