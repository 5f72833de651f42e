//! A notice as the body of an HTTP POST.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::{Action, Retry, Undelivered, proxy};
use crate::rules::notice::Notice;

const PROGRAM: &str = concat!("portent/", env!("CARGO_PKG_VERSION"));

pub struct Webhook {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    /// The proxy of an `http://` URL. The agent takes care of any other.
    forwarder: Option<Proxy>,
}

impl Webhook {
    /// No message quotes the URL or a header's value, either of which may be a secret.
    pub fn new(url: &str, own_headers: Vec<(String, String)>) -> Result<Self, String> {
        if url.contains(['{', '}']) {
            return Err("a webhook's URL is fixed: the key is in the body".into());
        }
        let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let url = url.parse().ok().filter(is_web);
        let url = url.ok_or("the URL is malformed, or does not start with http:// or https://")?;

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(USER_AGENT, HeaderValue::from_static(PROGRAM));
        headers.extend(credentials(&url).map(|value| (AUTHORIZATION, value)));
        for (name, value) in own_headers {
            let (Ok(name), Ok(value)) = (name.parse::<HeaderName>(), value.parse()) else {
                return Err(format!(
                    "the header {name:?} has a character that is not allowed"
                ));
            };
            headers.insert(name, value);
        }

        let mut proxy = proxy::serving(&url)?;
        let forwarder = proxy.take_if(|proxy| proxy::forwards(proxy, &url));
        // ureq takes its TLS from the process. This fails only if one is installed already.
        #[expect(
            deprecated,
            reason = "for lacking post-quantum key exchange; Redis and mail use it too"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(authorities()).build())
            .proxy(proxy)
            .http_status_as_error(false)
            // A redirect would send the notice where the file did not say.
            .max_redirects(0);
        Ok(Self {
            agent: config.build().new_agent(),
            url,
            headers,
            forwarder,
        })
    }

    fn post(&self, body: &str, timeout: Duration) -> Result<Response<()>, ureq::Error> {
        if let Some(proxy) = &self.forwarder {
            return Ok(proxy::post(proxy, &self.url, &self.headers, body, timeout)?);
        }
        let mut request = self.agent.post(&self.url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let response = request
            .config()
            .timeout_global(Some(timeout))
            .build()
            .send(body)?;
        // A connection can be used again only once its response has been read.
        Ok(response.map(|mut body| _ = body.with_config().limit(1 << 16).read_to_vec()))
    }
}

impl Action for Webhook {
    fn deliver(&mut self, notice: &Notice, timeout: Duration) -> Result<(), Undelivered> {
        let response = self
            .post(&notice.json, timeout)
            .map_err(|error| match error {
                ureq::Error::BadUri(_) => Undelivered::for_now("the URL is malformed"),
                error => Undelivered::for_now(error),
            })?;
        let status = response.status().as_u16();
        let retry = match status {
            200..300 => return Ok(()),
            408 | 425 | 429 | 500.. => retry_after(&response).map_or(Retry::Soon, Retry::After),
            _ => Retry::Never,
        };
        let cause = format!("HTTP status {status}");
        Err(Undelivered { cause, retry })
    }
}

/// The header holds a number of seconds, or a date.
fn retry_after(response: &Response<()>) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || {
        httpdate::parse_http_date(text)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)
}

/// The user and password in a URL, as the value of a header for basic authentication.
pub fn credentials(url: &Uri) -> Option<HeaderValue> {
    let (written, _) = url.authority()?.as_str().rsplit_once('@')?;
    let mut pair: Vec<u8> = percent_decode_str(written).collect();
    pair.extend((!written.contains(':')).then_some(b':'));
    format!("Basic {}", BASE64_STANDARD.encode(pair))
        .parse()
        .ok()
}

/// Those that the system trusts, which may include a company's own. Failing that, a bundled list.
fn authorities() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() {
        return RootCerts::WebPki;
    }
    RootCerts::from(
        found
            .iter()
            .map(|der| Certificate::from_der(der).to_owned()),
    )
}
