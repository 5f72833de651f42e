//! A notice as the body of a mail message.
//!
//! The SMTP exchange is spelt out, because lettre's own gives up on all recipients if one is
//! refused, and has one timeout for every step.

use std::mem;
use std::time::Duration;

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, MessageBuilder};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{SmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::{ClientId, MailParameter};
use lettre::transport::smtp::{self, commands};
use lettre::{Address, Message};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Action, Retry, Undelivered};
use crate::rules::notice::Notice;

const LONGEST_KEY_IN_SUBJECT: usize = 64;
/// A server that has the whole message usually delivers it, however late it says so. Giving up
/// early would send it twice, which is why RFC 5321 asks for this much patience.
const ACKNOWLEDGEMENT: Duration = Duration::from_secs(600);

pub struct Mail {
    server: Server,
    addressed: MessageBuilder,
    subject: String,
    /// The message that some recipients still lack.
    unfinished: Option<Letter>,
}

/// Every attempt sends the same message, with the same Message-ID.
struct Letter {
    json: String,
    message: Message,
    remaining: Vec<Address>,
    /// The recipients that the server refused for good, each with its reason.
    refused: Vec<String>,
}

impl Mail {
    pub fn new(server: &str, from: &str, to: &[String], subject: String) -> Result<Self, String> {
        let server = Server::parse(server).ok_or(
            "write the server as smtp://HOST:PORT, smtp://USER:PASSWORD@HOST?tls=required \
             or smtps://USER:PASSWORD@HOST",
        )?;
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
            server,
            addressed: addressed.header(ContentType::TEXT_PLAIN),
            subject,
            unfinished: None,
        })
    }

    fn write(&self, notice: &Notice) -> Result<Letter, Undelivered> {
        let is_plain = |c: char| c.is_alphanumeric() || " -_./".contains(c);
        let key = notice.key.chars().take(LONGEST_KEY_IN_SUBJECT);
        let key: String = key.map(|c| if is_plain(c) { c } else { '_' }).collect();
        let message = self.addressed.clone().message_id(None);
        let message = message.subject(self.subject.replace("{key}", &key));
        let message = message
            .body(notice.json.clone() + "\n")
            .map_err(Undelivered::for_now)?;
        Ok(Letter {
            json: notice.json.clone(),
            remaining: message.envelope().to().to_vec(),
            refused: Vec::new(),
            message,
        })
    }
}

impl Action for Mail {
    fn deliver(&mut self, notice: &Notice, timeout: Duration) -> Result<(), Undelivered> {
        let mut letter = match self.unfinished.take() {
            Some(letter) if letter.json == notice.json => letter,
            _ => self.write(notice)?,
        };
        let sent = self.server.connect(timeout).and_then(|mut connection| {
            let sent = letter.send(&mut connection);
            let _ = connection.set_timeout(Some(timeout));
            connection.abort();
            sent
        });
        let cause = match sent {
            Err(error) if !error.is_permanent() => {
                self.unfinished = Some(letter);
                return Err(Undelivered::for_now(error));
            }
            Err(error) => error.to_string(),
            Ok(()) if letter.refused.is_empty() => return Ok(()),
            Ok(()) => format!("refused for {}", letter.refused.join("; ")),
        };
        let retry = Retry::Never;
        Err(Undelivered { cause, retry })
    }
}

impl Letter {
    /// Sends to the recipients that the server takes. It is an error if it puts one off.
    fn send(&mut self, connection: &mut SmtpConnection) -> Result<(), smtp::Error> {
        let (from, text) = (self.message.envelope().from(), self.message.formatted());
        let is_ascii = self
            .remaining
            .iter()
            .chain(from)
            .all(|a| a.to_string().is_ascii());
        let options = Vec::from_iter((!is_ascii).then_some(MailParameter::SmtpUtfEight));
        connection.command(commands::Mail::new(from.cloned(), options))?;

        let (mut taken, mut put_off) = (Vec::new(), Ok(()));
        for to in mem::take(&mut self.remaining) {
            match connection.command(commands::Rcpt::new(to.clone(), Vec::new())) {
                Ok(_) => taken.push(to.clone()),
                Err(error) if error.is_permanent() => {
                    self.refused.push(format!("{to}: {error}"));
                    continue;
                }
                Err(error) => put_off = Err(error),
            }
            self.remaining.push(to);
        }
        if !taken.is_empty() {
            connection.command(commands::Data)?;
            // This fails only on a dead socket, and then so does the next line.
            let _ = connection.set_timeout(Some(ACKNOWLEDGEMENT));
            connection.message(&text)?;
            self.remaining.retain(|to| !taken.contains(to));
        }
        put_off
    }
}

struct Server {
    address: String,
    hello: ClientId,
    tls: Option<(Encryption, TlsParameters)>,
    credentials: Option<Credentials>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encryption {
    FromTheStart,
    StartTls,
    StartTlsIfOffered,
}

impl Server {
    fn parse(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        let tls = url.query_pairs().find(|(name, _)| name == "tls");
        let (encryption, port) = match (url.scheme(), tls.as_ref().map(|(_, value)| &**value)) {
            ("smtps", _) => (Some(Encryption::FromTheStart), 465),
            ("smtp", Some("required")) => (Some(Encryption::StartTls), 587),
            ("smtp", Some("opportunistic")) => (Some(Encryption::StartTlsIfOffered), 587),
            // A password does not go in clear to a server that offers better.
            ("smtp", None) => (url.password().map(|_| Encryption::StartTlsIfOffered), 25),
            _ => return None,
        };
        let host = url.host_str()?;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let log_in = |password| Credentials::new(decoded(url.username()), decoded(password));
        Some(Self {
            address: format!("{host}:{}", url.port().unwrap_or(port)),
            hello: match url.path().trim_matches('/') {
                "" => ClientId::default(),
                name => ClientId::Domain(name.to_owned()),
            },
            tls: match encryption {
                Some(encryption) => Some((encryption, TlsParameters::new(host.into()).ok()?)),
                None => None,
            },
            credentials: url.password().map(log_in),
        })
    }

    fn connect(&self, timeout: Duration) -> Result<SmtpConnection, smtp::Error> {
        let tls = |when| {
            self.tls
                .as_ref()
                .filter(|(own, _)| *own == when)
                .map(|(_, tls)| tls)
        };
        let wrapper = tls(Encryption::FromTheStart);
        let mut connection =
            SmtpConnection::connect(&*self.address, Some(timeout), &self.hello, wrapper, None)?;
        let offered = tls(Encryption::StartTlsIfOffered).filter(|_| connection.can_starttls());
        if let Some(tls) = tls(Encryption::StartTls).or(offered) {
            connection.starttls(tls, &self.hello)?;
        }
        if let Some(credentials) = &self.credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials)?;
        }
        Ok(connection)
    }
}
