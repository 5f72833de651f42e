//! Who may look. A page elsewhere on the web can point its own name at this address, so the Host
//! header is checked on loopback too.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use portent_failure::Failure;
use portent_live::SettingsFile;

use super::ConsoleArgs;

pub struct Guard {
    /// Hashes are compared in constant time.
    token: Option<blake3::Hash>,
    names: Vec<String>,
    is_on_loopback: bool,
}

impl Guard {
    pub fn new(args: &ConsoleArgs, addresses: &[SocketAddr]) -> Result<Self, Failure> {
        let token = args.console_token_file.as_deref().map(read_token);
        let is_on_loopback = addresses.iter().all(|address| is_loopback(address.ip()));
        if !is_on_loopback && token.is_none() {
            let cause = "beyond loopback it requires --console-token-file";
            let help = "make one with `openssl rand -hex 24 > token`, or give only a port";
            return Err(Failure::input(cause).about("--console").help(help));
        }
        let given = (args.console.iter().map(|address| &*address.0))
            .chain(args.console_host.iter().map(String::as_str));
        Ok(Self {
            token: token.transpose()?,
            names: given.chain(["localhost"]).filter_map(host).collect(),
            is_on_loopback,
        })
    }

    pub fn refusal(&self, headers: &HeaderMap) -> Option<Response> {
        let text = |name| headers.get(name)?.to_str().ok();
        if !(text(header::HOST).and_then(host)).is_some_and(|host| self.is_own(&host)) {
            let help = "The console does not go by this name. --console-host NAME adds one.\n";
            return Some((StatusCode::FORBIDDEN, help).into_response());
        }
        let offered = text(header::AUTHORIZATION).and_then(offered_token);
        (self.token.is_some() && self.token != offered).then(|| {
            let prompt = [(
                header::WWW_AUTHENTICATE,
                r#"Basic realm="Portent", charset="UTF-8""#,
            )];
            let help = "Give the token as the password, with any user name.\n";
            (StatusCode::UNAUTHORIZED, prompt, help).into_response()
        })
    }

    fn is_own(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse();
        address.is_ok_and(|address| !self.is_on_loopback || is_loopback(address))
            || self.names.iter().any(|name| name == host)
    }
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

/// The port is left out, since a tunnel or a container may change it.
fn host(text: &str) -> Option<String> {
    let authority: Authority = text.parse().ok().filter(|_| !text.contains('@'))?;
    Some(authority.host().trim_end_matches('.').to_lowercase())
}

fn read_token(path: &Path) -> Result<blake3::Hash, Failure> {
    let file = SettingsFile::read(path)?;
    let lines = file
        .lines()
        .map(|(_, line)| line.trim_start_matches('\u{feff}').trim());
    match Vec::from_iter(lines.filter(|line| !line.is_empty()))[..] {
        [token] => Ok(blake3::hash(token.as_bytes())),
        _ => Err(Failure::input("it must hold one line: the token").about(path.display())),
    }
}

fn offered_token(authorization: &str) -> Option<blake3::Hash> {
    let (scheme, value) = authorization.split_once(' ')?;
    match &*scheme.to_lowercase() {
        "bearer" => Some(blake3::hash(value.trim().as_bytes())),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
            Some(blake3::hash(pair.split_once(':')?.1.as_bytes()))
        }
        _ => None,
    }
}
