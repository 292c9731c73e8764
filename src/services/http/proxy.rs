//! Which proxy a request goes through. The variables mean what they mean to curl.

use std::net::IpAddr;

use ureq::Proxy;

use super::Uri;
use crate::base::error::{Result, refuse};

pub struct Chosen {
    /// Messages name this, since the proxy's address may hold a password.
    pub variable: String,
    pub proxy: Proxy,
}

/// Only the user's environment counts: a project must not be able to redirect credentials.
pub fn for_address(url: &Uri) -> Result<Option<Chosen>> {
    choose(url, |name| std::env::var(name).ok())
}

fn choose(url: &Uri, environment: impl Fn(&str) -> Option<String>) -> Result<Option<Chosen>> {
    let in_either_case = |name: &str| {
        [name.to_lowercase(), name.to_uppercase()].into_iter().find_map(|name| {
            let value = environment(&name).and_then(crate::base::text::non_blank)?;
            Some((name, value))
        })
    };

    let exceptions = in_either_case("no_proxy").map(|(_, list)| list).unwrap_or_default();
    if exceptions.split([',', ' ']).any(|exception| covers(exception, url)) {
        return Ok(None);
    }

    let for_scheme = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let Some((variable, address)) =
        in_either_case(&for_scheme).or_else(|| in_either_case("all_proxy"))
    else {
        return Ok(None);
    };
    match Proxy::new(&address) {
        Ok(proxy) => Ok(Some(Chosen { variable, proxy })),
        Err(_) => refuse!(InvalidConfig, "write {variable} as an address like http://proxy:3128"),
    }
}

/// An exception is `*`, a domain with its subdomains, an IP address or a range like `10.0.0.0/8`.
/// A port after a domain or an address limits it to that port.
fn covers(exception: &str, url: &Uri) -> bool {
    let usual_port = if url.scheme_str() == Some("https") { 443 } else { 80 };
    let port = format!(":{}", url.port_u16().unwrap_or(usual_port));
    let pattern = bare(exception.strip_suffix(&port).unwrap_or(exception));
    let host = bare(url.host().unwrap_or_default());

    if pattern == "*" {
        return true;
    }
    if let Ok(address) = host.parse() {
        return is_in_range(address, &pattern).unwrap_or(false);
    }
    let domain = pattern.trim_start_matches(['*', '.']);
    !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}")))
}

fn bare(host: &str) -> String {
    host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase()
}

fn is_in_range(address: IpAddr, range: &str) -> Option<bool> {
    let Some((start, fixed_bits)) = range.split_once('/') else {
        return Some(range.parse() == Ok(address));
    };
    let shared_bits = match (address, start.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= fixed_bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let environment = |name: &str| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
        };
        Ok(choose(&url.parse().unwrap(), environment)?.map(|chosen| chosen.variable))
    }

    #[test]
    fn the_variable_for_the_scheme_comes_before_the_one_for_all() {
        let all = [("ALL_PROXY", "socks5h://a"), ("HTTPS_PROXY", "b:1"), ("http_proxy", "c:1")];
        let blank = [("https_proxy", " "), ("HTTPS_PROXY", "b:1")];
        for (url, variables, expected) in [
            ("https://shop.test", &all[..], Some("HTTPS_PROXY")),
            ("http://shop.test", &all[..], Some("http_proxy")),
            ("http://shop.test", &all[..2], Some("ALL_PROXY")),
            ("https://shop.test", &all[2..], None),
            ("https://shop.test", &blank[..], Some("HTTPS_PROXY")),
        ] {
            assert_eq!(chosen(url, variables).unwrap().as_deref(), expected, "{variables:?}");
        }
    }

    #[test]
    fn an_exception_covers_its_subdomains_and_its_range() {
        for (list, url, is_direct) in [
            ("*", "https://10.1.2.3", true),
            ("other.test, Shop.test", "https://git.shop.test", true),
            (".shop.test", "https://shop.test", true),
            ("*.shop.test", "https://git.shop.test", true),
            ("shop.test", "https://workshop.test", false),
            ("shop.test:443", "https://shop.test", true),
            ("shop.test:8443", "https://shop.test", false),
            ("10.0.0.0/8", "https://10.1.2.3", true),
            ("10.0.0.0/8", "https://11.1.2.3", false),
            ("2.3", "https://10.1.2.3", false),
            ("fd00::/8", "https://[fd00::1]:8443", true),
            ("fd00::1", "https://[fd00::1]", true),
            (",", "https://shop.test", false),
        ] {
            let proxy = chosen(url, &[("https_proxy", "p:1"), ("NO_PROXY", list)]).unwrap();
            assert_eq!(proxy.is_none(), is_direct, "{list} {url}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_read_is_not_bypassed_and_not_quoted() {
        let error = chosen("https://shop.test", &[("HTTPS_PROXY", "ftp://a:word@p")]).unwrap_err();
        assert!(error.message.contains("HTTPS_PROXY") && !error.message.contains("word"));
    }
}
