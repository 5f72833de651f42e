//! One attempt to deliver one notice.
//!
//! A key is a stranger's text. It travels in a JSON body, and never in a URL, an address or an
//! HTTP header. In a subject, all but its plainest characters are replaced.

use std::time::Duration;

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, MessageBuilder};
use lettre::{Message, SmtpTransport, Transport};
use portent_live::RedisStream;
use redis::Connection;
use ureq::Agent;
use ureq::http::{HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::notice::Notice;

const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_KEY_IN_SUBJECT: usize = 64;

pub trait Action: Send {
    fn deliver(&mut self, notice: &Notice) -> Result<(), Undelivered>;
}

pub struct Undelivered {
    pub cause: String,
    /// The receiver understood and said no, so trying again is of no use.
    pub is_final: bool,
}

impl Undelivered {
    pub fn for_now(cause: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            is_final: false,
        }
    }
}

/// A stream, with the connection to its server once there is one.
pub struct RedisAction(pub RedisStream, pub Option<Connection>);

impl Action for RedisAction {
    fn deliver(&mut self, notice: &Notice) -> Result<(), Undelivered> {
        let appended = self.0.append(&mut self.1, [notice.json.as_bytes()]);
        appended.map_err(Undelivered::for_now)
    }
}

pub struct Webhook {
    agent: Agent,
    url: Uri,
    headers: Vec<(HeaderName, HeaderValue)>,
}

impl Webhook {
    /// No message quotes the URL or a header's value, either of which may be a secret.
    pub fn new(url: &str, headers: Vec<(String, String)>) -> Result<Self, String> {
        if url.contains(['{', '}']) {
            return Err("a webhook's URL is fixed: the key is in the body".into());
        }
        let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
        let url = url.parse().ok().filter(is_web);
        let url = url.ok_or("the URL is malformed, or does not start with http:// or https://")?;
        let header = |(name, value): (String, String)| {
            let parsed = name.parse().ok().zip(value.parse().ok());
            parsed.ok_or_else(|| format!("the header {name:?} has a character that is not allowed"))
        };
        // ureq takes its TLS from the process. This fails only if one is installed already.
        #[expect(
            deprecated,
            reason = "for lacking post-quantum key exchange; Redis and mail use it too"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(authorities()).build())
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            // A redirect would send the notice where the file did not say.
            .max_redirects(0)
            .user_agent(concat!("portent/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            agent: config.build().new_agent(),
            url,
            headers: headers.into_iter().map(header).collect::<Result<_, _>>()?,
        })
    }
}

impl Action for Webhook {
    fn deliver(&mut self, notice: &Notice) -> Result<(), Undelivered> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let mut response = request.send(&notice.json).map_err(|error| match error {
            ureq::Error::BadUri(_) => Undelivered::for_now("the URL is malformed"),
            error => Undelivered::for_now(error),
        })?;
        // A connection can be used again only once its response has been read.
        let _ = response
            .body_mut()
            .with_config()
            .limit(1 << 16)
            .read_to_vec();
        match response.status().as_u16() {
            200..300 => Ok(()),
            status => Err(Undelivered {
                cause: format!("HTTP status {status}"),
                is_final: !matches!(status, 408 | 425 | 429 | 500..),
            }),
        }
    }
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

pub struct Mail {
    transport: SmtpTransport,
    addressed: MessageBuilder,
    subject: String,
}

impl Mail {
    pub fn new(server: &str, from: &str, to: &[String], subject: String) -> Result<Self, String> {
        let transport = SmtpTransport::from_url(server).map_err(|_| {
            "write the server as smtp://HOST:PORT, smtp://USER:PASSWORD@HOST?tls=required \
             or smtps://USER:PASSWORD@HOST"
        })?;
        let mailbox = |text: &str| {
            let parsed = text.parse::<Mailbox>();
            parsed.map_err(|_| format!("{text:?} is not a mail address"))
        };
        if to.is_empty() {
            return Err("`to` needs an address".into());
        }
        let mut addressed = Message::builder().from(mailbox(from)?);
        for address in to {
            addressed = addressed.to(mailbox(address)?);
        }
        Ok(Self {
            transport: transport.timeout(Some(TIMEOUT)).build(),
            addressed: addressed.header(ContentType::TEXT_PLAIN),
            subject,
        })
    }
}

impl Action for Mail {
    fn deliver(&mut self, notice: &Notice) -> Result<(), Undelivered> {
        let is_plain = |c: char| c.is_alphanumeric() || " -_./".contains(c);
        let key = notice.key.chars().take(LONGEST_KEY_IN_SUBJECT);
        let key: String = key.map(|c| if is_plain(c) { c } else { '_' }).collect();
        let message = self.addressed.clone().message_id(None);
        let message = message.subject(self.subject.replace("{key}", &key));
        let message = message.body(notice.json.clone() + "\n");
        match self.transport.send(&message.map_err(Undelivered::for_now)?) {
            Ok(_) => Ok(()),
            Err(error) => Err(Undelivered {
                cause: error.to_string(),
                is_final: error.is_permanent(),
            }),
        }
    }
}
