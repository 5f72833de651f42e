//! The console: one read-only page, which asks for the forecaster's state every second.

mod guard;
mod history;
mod state;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{RawQuery, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use portent_failure::Failure;
use portent_live::Address;
use tokio::runtime::Runtime;

use self::guard::Guard;
use self::history::History;
pub use self::state::Layout;
use crate::Shared;

const SCRIPT: &str = include_str!("page.js");

#[derive(clap::Args)]
pub struct ConsoleArgs {
    /// Serve a live page here, on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT")]
    pub(crate) console: Option<Address>,

    /// A file with the token that the console asks for. It is required beyond loopback
    #[arg(long, value_name = "FILE", requires = "console")]
    console_token_file: Option<PathBuf>,

    /// A further name by which the console may be reached, as behind a proxy
    #[arg(long, value_name = "NAME", requires = "console")]
    console_host: Vec<String>,
}

struct Console {
    guard: Guard,
    layout: Layout,
    shared: Shared,
    history: Arc<Mutex<History>>,
    /// One look at the keys at a time, however many are watching.
    turn: Arc<tokio::sync::Semaphore>,
}

/// Serves until the result is dropped.
pub(crate) fn serve(
    args: &ConsoleArgs,
    layout: Layout,
    shared: &Shared,
) -> Result<Option<Runtime>, Failure> {
    let Some(address) = &args.console else {
        return Ok(None);
    };
    let resolved = address.0.to_socket_addrs();
    let resolved = resolved.map_err(|error| Failure::input(error).about("--console"))?;
    let console = Arc::new(Console {
        guard: Guard::new(args, &Vec::<SocketAddr>::from_iter(resolved))?,
        layout,
        shared: shared.clone(),
        history: History::follow(shared),
        turn: Arc::new(tokio::sync::Semaphore::new(1)),
    });
    let routes = Router::new()
        .route("/", get(page))
        .route("/state", get(state))
        .fallback(async || (StatusCode::NOT_FOUND, "The console is at /\n"))
        .layer(middleware::from_fn_with_state(console.clone(), admit))
        .with_state(console);
    let (runtime, address) = crate::http::serve(address, routes)?;
    tracing::info!("console at http://{address}/");
    Ok(Some(runtime))
}

async fn admit(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let mut response = match console.guard.refusal(request.headers()) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    response
}

/// The browser runs no script but the page's own, and loads nothing from elsewhere.
async fn page() -> impl IntoResponse {
    let hash = ring::digest::digest(&ring::digest::SHA256, SCRIPT.as_bytes());
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; img-src data:; \
         connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
        BASE64_STANDARD.encode(hash)
    );
    let page = include_str!("page.html").replace("{style}", include_str!("page.css"));
    let page = Html(page.replace("{script}", SCRIPT));
    ([(header::CONTENT_SECURITY_POLICY, policy)], page)
}

async fn state(
    State(console): State<Arc<Console>>,
    RawQuery(query): RawQuery,
) -> impl IntoResponse {
    let query = query.unwrap_or_default();
    let view = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let state = console.state(view).await.to_string();
    ([(header::CONTENT_TYPE, "application/json")], state)
}
