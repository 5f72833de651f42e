//! Connections: opening them, saying plainly what is wrong, and waiting out an outage.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use redis::{AsyncConnectionConfig, ErrorKind, InfoDict, RedisError, RedisResult};
use tracing::warn;

use super::url::CONNECT_TIMEOUT;
use super::{RedisUrl, printable, random};
use crate::lock;

pub(super) type Connection = redis::aio::MultiplexedConnection;

/// How long a blocking read waits. It must stay well under `RESPONSE_TIMEOUT`.
pub(super) const BLOCK: Duration = Duration::from_secs(1);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(8);
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How often a trouble that lasts is logged again.
pub(super) const REMINDER: Duration = Duration::from_secs(60);

/// What a server answers while it loads, fails over, or lacks memory or disk.
const NOT_READY: [&str; 7] = [
    "LOADING",
    "BUSY",
    "READONLY",
    "MASTERDOWN",
    "NOREPLICAS",
    "OOM",
    "MISCONF",
];

/// Why a server cannot be used. It never holds a password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// Whether waiting may cure it.
    pub(super) passing: bool,
}

impl Error {
    pub(crate) fn lasting(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            passing: false,
        }
    }

    pub(super) fn passing(message: String) -> Self {
        Self {
            message,
            passing: true,
        }
    }

    pub(super) fn explain(url: &RedisUrl, error: &RedisError) -> Self {
        let detail = match (error.code(), error.detail()) {
            (Some(code), Some(detail)) => format!("{code} {detail}"),
            _ => error.to_string(),
        };
        let detail = printable(url.without_password(&detail));
        let refused = error.kind() == ErrorKind::AuthenticationFailed;
        let (passing, message) = match error.code() {
            _ if refused => (
                false,
                format!("Redis at {url} refused the user or the password"),
            ),
            Some("NOAUTH") => (
                false,
                format!(
                    "Redis at {url} needs a password: put it in the URL, or use --redis-password-file"
                ),
            ),
            Some(code) if NOT_READY.contains(&code) => {
                (true, format!("Redis at {url} is not ready: {detail}"))
            }
            Some(_) => (false, format!("Redis at {url} refused a command: {detail}")),
            None if detail.contains("certificate") => (
                false,
                format!(
                    "cannot trust Redis at {url}: {detail}. SSL_CERT_FILE names the authorities to trust"
                ),
            ),
            None if error.is_timeout() => (
                true,
                format!("cannot reach Redis at {url}: no answer in time"),
            ),
            None if error.is_io_error() => (true, format!("cannot reach Redis at {url}: {detail}")),
            None => (
                false,
                format!("{url} does not answer as Redis does: {detail}"),
            ),
        };
        Self { message, passing }
    }
}

pub(super) async fn connect(url: &RedisUrl) -> RedisResult<Connection> {
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(Some(CONNECT_TIMEOUT))
        .set_response_timeout(Some(RESPONSE_TIMEOUT));
    let client = url.client()?;
    client
        .get_multiplexed_async_connection_with_config(&config)
        .await
}

/// Checks that the server answers, lets us in and is recent enough.
pub fn ping(url: &RedisUrl) -> Result<(), Error> {
    block_on(describe(url))?.map(drop)
}

/// Checks what `ping` does, and warns of a server that may throw keys away.
pub(super) async fn inspect(url: &RedisUrl) -> Result<(), Error> {
    let policy = describe(url).await?.get::<String>("maxmemory_policy");
    if let Some(policy) = policy.filter(|policy| policy != "noeviction") {
        let policy = printable(policy);
        warn!(
            "Redis has maxmemory-policy {policy}, so it may drop jobs, which costs time. Set it to noeviction"
        );
    }
    Ok(())
}

async fn describe(url: &RedisUrl) -> Result<InfoDict, Error> {
    let ask = async {
        let mut connection = connect(url).await?;
        // A server that is not ready has the right address, and the commands that follow wait for it.
        match redis::cmd("PING").exec_async(&mut connection).await {
            Err(error) if error.code().is_some_and(|code| NOT_READY.contains(&code)) => {}
            answer => answer?,
        }
        // A user without the right to INFO can still do everything that matters.
        let info = redis::cmd("INFO").query_async(&mut connection).await;
        Ok(info.unwrap_or_else(|_| InfoDict::new("")))
    };
    let info = ask.await.map_err(|error| Error::explain(url, &error))?;
    let version = info.get::<String>("redis_version").unwrap_or_default();
    match version.split('.').next().map(str::parse::<u32>) {
        Some(Ok(major)) if major < 7 => Err(Error::lasting(format!(
            "Redis at {url} is version {}; Portent needs 7 or later, or Valkey",
            printable(version)
        ))),
        _ => Ok(info),
    }
}

/// Runs `future` on this thread, so that a request and its answer wake no other.
pub(super) fn block_on<T>(future: impl Future<Output = T>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime =
        runtime.map_err(|error| Error::lasting(format!("cannot use the network: {error}")))?;
    let output = runtime.block_on(future);
    // Dropping it would wait for a name look-up that has already timed out.
    runtime.shutdown_background();
    Ok(output)
}

/// Pauses that double, spread so that a thousand workers do not return at once.
pub(super) struct Backoff(Duration);

impl Backoff {
    pub(super) fn new() -> Self {
        Self(SHORTEST_PAUSE)
    }

    pub(super) async fn pause(&mut self) {
        let share = 0.5 + (random() % 500) as f64 / 1000.0;
        tokio::time::sleep(self.0.mul_f64(share)).await;
        self.0 = LONGEST_PAUSE.min(self.0 * 2);
    }
}

/// Logs an outage once, however many connections and retries meet it.
#[derive(Default)]
pub(super) struct Outage {
    said: Mutex<Option<(Instant, bool)>>,
    stuck_jobs: AtomicUsize,
}

impl Outage {
    /// Whether a link that holds a job is failing, even if others are not.
    pub(super) fn holds_up_a_job(&self) -> bool {
        self.stuck_jobs.load(Relaxed) > 0
    }

    pub(super) fn report(&self, error: &Error) {
        let mut said = lock(&self.said);
        if said.is_none_or(|(when, passing)| when.elapsed() > REMINDER || passing != error.passing)
        {
            warn!("{error}; trying again");
            *said = Some((Instant::now(), error.passing));
        }
    }

    pub(super) fn end(&self) {
        if lock(&self.said).take().is_some() {
            warn!("Redis is back");
        }
    }
}

/// A connection that comes back by itself.
pub(super) struct Link<'a> {
    url: &'a RedisUrl,
    outage: &'a Outage,
    connection: Option<Connection>,
    pub(super) holds_job: bool,
}

impl<'a> Link<'a> {
    pub(super) fn new(url: &'a RedisUrl, outage: &'a Outage) -> Self {
        Self {
            url,
            outage,
            connection: None,
            holds_job: false,
        }
    }

    pub(super) async fn once<T>(
        &mut self,
        request: impl AsyncFn(&mut Connection) -> RedisResult<T>,
    ) -> Result<T, Error> {
        let attempt = async {
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None => connect(self.url).await?,
            };
            let answer = request(&mut connection).await?;
            self.connection = Some(connection);
            Ok(answer)
        };
        attempt
            .await
            .map_err(|error| Error::explain(self.url, &error))
    }

    /// Repeats `request` until it succeeds, so it must do no harm when the server runs it twice.
    pub(super) async fn persist<T>(
        &mut self,
        request: impl AsyncFn(&mut Connection) -> RedisResult<T>,
    ) -> T {
        // A connection that was closed while it lay idle is not worth a log line.
        if let Ok(answer) = self.once(&request).await {
            return answer;
        }
        let (mut backoff, stuck) = (Backoff::new(), self.holds_job.into());
        self.outage.stuck_jobs.fetch_add(stuck, Relaxed);
        loop {
            match self.once(&request).await {
                Ok(answer) => {
                    self.outage.stuck_jobs.fetch_sub(stuck, Relaxed);
                    self.outage.end();
                    return answer;
                }
                Err(error) => self.outage.report(&error),
            }
            backoff.pause().await;
        }
    }
}
