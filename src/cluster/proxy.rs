//! Chooses the proxy for an API server as kubectl does.

use std::env;
use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// The kubeconfig's `proxy-url` always applies. The environment's proxy does not apply to loopback,
/// or to what `NO_PROXY` names.
pub fn choose(configured: Option<&str>, server: &Uri) -> Result<Option<Uri>, String> {
    if let Some(address) = configured.filter(|address| !address.is_empty()) {
        return parse("proxy-url", address).map(Some);
    }
    let name = match server.scheme_str() {
        Some("https") => "HTTPS_PROXY",
        _ => "HTTP_PROXY",
    };
    let address = variable(name);
    if address.is_empty() || Endpoint::of(server).bypasses_proxy(&variable("NO_PROXY")) {
        return Ok(None);
    }
    parse(name, &address).map(Some)
}

/// Empty if it is set neither in upper nor in lower case.
fn variable(name: &str) -> String {
    [name, &name.to_lowercase()]
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty())
        .unwrap_or_default()
}

/// The error leaves out the address, which may hold a password.
fn parse(setting: &str, address: &str) -> Result<Uri, String> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "http://"
    };
    format!("{scheme}{address}")
        .parse()
        .map_err(|_| format!("{setting} is not a URL; write it as http://HOST:PORT"))
}

struct Endpoint {
    /// In lower case, and without the brackets of an IPv6 address.
    host: String,
    port: u16,
}

impl Endpoint {
    fn of(server: &Uri) -> Self {
        let host = server.host().unwrap_or_default();
        let is_https = server.scheme_str() == Some("https");
        Self {
            host: host.trim_matches(['[', ']']).to_lowercase(),
            port: server.port_u16().unwrap_or(if is_https { 443 } else { 80 }),
        }
    }

    fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    fn bypasses_proxy(&self, no_proxy: &str) -> bool {
        let no_proxy = no_proxy.to_lowercase();
        self.host == "localhost"
            || self.address().is_some_and(|address| address.is_loopback())
            || no_proxy.split(',').any(|entry| self.matches(entry.trim()))
    }

    /// An entry that makes no sense, such as Windows' `<local>`, matches nothing.
    fn matches(&self, entry: &str) -> bool {
        if let Ok(network) = entry.parse::<IpNet>() {
            return self.address().is_some_and(|own| network.contains(&own));
        }
        let host = match entry.rsplit_once(':') {
            Some(_) if entry.parse::<IpAddr>().is_ok() => entry,
            Some((host, port)) if port.parse() == Ok(self.port) => host,
            Some(_) => return false,
            None => entry,
        };
        match (self.address(), host.trim_matches(['[', ']'])) {
            _ if entry == "*" => true,
            (Some(own), address) => address.parse() == Ok(own),
            (None, domain) => self.is_in_domain(domain),
        }
    }

    /// With `.` or `*.` in front, a domain stands only for the names below it.
    fn is_in_domain(&self, domain: &str) -> bool {
        match domain.strip_prefix("*.").or(domain.strip_prefix('.')) {
            Some(parent) => self.host.ends_with(&format!(".{parent}")),
            None => self.host == domain || self.host.ends_with(&format!(".{domain}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, no_proxy, bypasses) in [
            ("https://localhost:6443", "", true),
            ("https://127.8.0.1", "", true),
            ("https://[::1]:6443", "", true),
            ("https://api.example.com", "", false),
            ("https://api.example.com", "*", true),
            ("https://api.example.com", "<local>,,a b", false),
            ("https://api.example.com", "<local>, Example.com", true),
            ("https://api.example.com", "ample.com", false),
            ("https://api.example.com", "*.example.com", true),
            ("https://example.com", ".example.com", false),
            ("https://example.com", "example.com:443", true),
            ("https://example.com:6443", "example.com:443", false),
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://192.0.2.7", "2.7,198.51.100.0/24", false),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", true),
            ("https://[2001:db8::1]", "2001:db8:0::1", true),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
        ] {
            let endpoint = Endpoint::of(&server.parse().unwrap());
            assert_eq!(
                endpoint.bypasses_proxy(no_proxy),
                bypasses,
                "{server} {no_proxy}"
            );
        }
    }
}
