//! `/metrics` and `/health`.

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use portent_failure::Failure;
use portent_live::Address;
use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use tokio::runtime::Runtime;

use super::{Metrics, page};

impl Metrics {
    /// Serves until the result is dropped.
    pub fn serve(&self, address: &Address) -> Result<Runtime, Failure> {
        let routes = Router::new()
            .route("/metrics", get(metrics))
            .route("/health", get(health))
            .fallback(async || (StatusCode::NOT_FOUND, "GET /metrics or /health\n"))
            .with_state(self.clone());
        let (runtime, address) = crate::http::serve(address, routes)?;
        tracing::info!("metrics at http://{address}/metrics");
        Ok(runtime)
    }
}

async fn metrics(State(metrics): State<Metrics>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], page::text(metrics))
}

async fn health(State(metrics): State<Metrics>) -> impl IntoResponse {
    match metrics.trouble() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(trouble) => (StatusCode::SERVICE_UNAVAILABLE, trouble + "\n"),
    }
}
