//! A webhook's proxy, which is named in the environment.
//!
//! ureq takes any proxy for any URL, and only opens tunnels through it. Proxies commonly allow
//! those to port 443 alone, so a plain request is handed over whole, by [`post`].

use std::env;
use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use ureq::http::header::{CONNECTION, CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION};
use ureq::http::{HeaderMap, Response, Uri};
use ureq::{Proxy, ProxyProtocol};

use super::webhook::credentials;

/// The proxy for this URL's scheme, unless `NO_PROXY` names its host or a domain above it.
pub fn serving(url: &Uri) -> Result<Option<Proxy>, String> {
    let setting = |prefix: &str| {
        let name = format!("{prefix}_proxy");
        let value = env::var(&name).or_else(|_| env::var(name.to_uppercase()));
        value.ok().filter(|value| !value.is_empty())
    };
    let Some(address) = url
        .scheme_str()
        .and_then(setting)
        .or_else(|| setting("all"))
    else {
        return Ok(None);
    };
    let exempt = setting("no").unwrap_or_default();
    let entries = exempt.split([',', ' ']).filter(|entry| !entry.is_empty());
    let matcher = entries.fold(Proxy::builder(ProxyProtocol::Http), |matcher, entry| {
        matcher.no_proxy(entry).no_proxy(&format!(".{entry}"))
    });
    if matcher
        .build()
        .is_ok_and(|matcher| matcher.is_no_proxy(url))
    {
        return Ok(None);
    }
    let malformed = |_| "the address of the proxy in the environment is malformed".to_owned();
    Proxy::new(&address).map(Some).map_err(malformed)
}

/// Whether requests go by [`post`].
pub fn forwards(proxy: &Proxy, url: &Uri) -> bool {
    url.scheme_str() == Some("http") && proxy.protocol() == ProxyProtocol::Http
}

/// Asks the proxy to make the request, and returns the head of its response.
pub fn post(
    proxy: &Proxy,
    url: &Uri,
    headers: &HeaderMap,
    body: &str,
    timeout: Duration,
) -> io::Result<Response<()>> {
    let deadline = Instant::now() + timeout;
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let host = authority.rsplit('@').next().unwrap_or_default();
    let path = url.path_and_query().map_or("/", |path| path.as_str());
    let mut request = format!("POST http://{host}{path} HTTP/1.1\r\n").into_bytes();
    let mut headers = headers.clone();
    headers
        .entry(HOST)
        .or_insert(host.parse().map_err(io::Error::other)?);
    headers.insert(CONTENT_LENGTH, body.len().into());
    headers.insert(CONNECTION, "close".parse().map_err(io::Error::other)?);
    headers.extend(credentials(proxy.uri()).map(|value| (PROXY_AUTHORIZATION, value)));
    for (name, value) in &headers {
        request.extend([name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"].concat());
    }
    write!(request, "\r\n{body}")?;

    let mut connected = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in format!("{}:{}", proxy.host(), proxy.port()).to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let mut connection = connected?;
    connection.set_write_timeout(Some(timeout))?;
    connection.write_all(&request)?;

    let (mut head, mut length) = (vec![0; 1 << 16], 0);
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        connection.set_read_timeout(Some(left.max(Duration::from_millis(1))))?;
        match connection.read(&mut head[length..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            more => length += more,
        }
        let parsed = ureq_proto::parser::try_parse_response::<128>(&head[..length]);
        if let Some((_, response)) = parsed.map_err(io::Error::other)? {
            return Ok(response);
        }
    }
}
