//! Where the team's server is. Only the user says so: a cloned project must not choose who gets
//! their password.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use crate::base::error::{Code, Error, Result};
use crate::base::platform::desktop::USER_SETTINGS;
use crate::base::project::variables::TEAM_URL;
use crate::base::project::{Project, files};
use crate::base::text;

const USUAL_PORT: u16 = 5432;

/// What the server's certificate must prove.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Nothing,
    Issuer,
    IssuerAndName,
}

#[derive(Clone)]
pub struct Address {
    pub config: Config,
    pub proof: Proof,
    /// The certificates to trust in place of the system's.
    pub issuers: Option<PathBuf>,
}

/// No message quotes the address, since a mistyped one may have its password anywhere.
fn invalid(why: impl fmt::Display) -> Error {
    Code::InvalidConfig.error(format!("the team's address is not usable: {why}"))
}

impl Address {
    pub fn of_user(project: &Project) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().and_then(text::non_blank);
        let in_settings = || project.user_settings().team.url.as_ref().and_then(text::non_blank);
        let Some(url) = variable(TEAM_URL).or_else(in_settings) else {
            return Err(Code::InvalidConfig.error(format!(
                "this project is shared with a team, and no server is named; set {TEAM_URL}, or \
                 `url` under [team] in {USER_SETTINGS}"
            )));
        };
        let mut address = Self::parse(&url)?;
        if let (None, Some(password)) = (address.config.get_password(), variable("PGPASSWORD")) {
            address.config.password(password);
        }
        Ok(address)
    }

    pub fn protection(&self) -> &'static str {
        match self.proof {
            Proof::IssuerAndName | Proof::Issuer => "with verified TLS",
            Proof::Nothing if is_on_this_machine(&self.config) => "on this machine",
            Proof::Nothing if self.config.get_ssl_mode() == SslMode::Disable => "without TLS",
            Proof::Nothing => "with TLS that is not verified",
        }
    }

    fn parse(url: &str) -> Result<Self> {
        let Some(("postgres" | "postgresql", rest)) = url.split_once("://") else {
            return Err(invalid("write it as postgres://USER:PASSWORD@HOST/DATABASE"));
        };
        if rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['@', '/', '?'])) {
            return Err(invalid("in a name or password, write @ as %40, / as %2F and ? as %3F"));
        }

        // The driver knows neither `sslrootcert` nor the modes that verify.
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = None;
        let mut issuers = None;
        let mut others = Vec::new();
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", "system")) => {}
                Some(("sslrootcert", path)) => {
                    let path = PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy());
                    issuers = Some(files::expand_home(&path));
                }
                _ => others.push(parameter),
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&"))
            .parse()
            .map_err(|cause| invalid(super::server::innermost(&cause)))?;
        if config.get_hosts().is_empty() {
            return Err(invalid("it names no host"));
        }

        let (ssl_mode, proof) = security(mode, is_on_this_machine(&config) && issuers.is_none())?;
        config.ssl_mode(ssl_mode).application_name("testdeck");
        Ok(Self { config, proof, issuers })
    }
}

/// Hosting services hand out addresses with `require`, so that is no wish to go unverified.
fn security(mode: Option<&str>, is_local: bool) -> Result<(SslMode, Proof)> {
    Ok(match mode {
        Some("disable") => (SslMode::Disable, Proof::Nothing),
        Some("no-verify") => (SslMode::Require, Proof::Nothing),
        Some("verify-ca") => (SslMode::Require, Proof::Issuer),
        None | Some("allow" | "prefer") if is_local => (SslMode::Prefer, Proof::Nothing),
        Some("require") if is_local => (SslMode::Require, Proof::Nothing),
        None | Some("allow" | "prefer" | "require" | "verify-full") => {
            (SslMode::Require, Proof::IssuerAndName)
        }
        Some(_) => return Err(invalid("sslmode is verify-full, verify-ca, no-verify or disable")),
    })
}

fn is_on_this_machine(config: &Config) -> bool {
    let is_local =
        |name: &str| name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    config.get_hosts().iter().all(|host| name_of(host).is_none_or(is_local))
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// A Unix socket has none.
fn name_of(host: &Host) -> Option<&str> {
    #[allow(irrefutable_let_patterns, reason = "Windows has no other kind of host")]
    if let Host::Tcp(name) = host { Some(name) } else { None }
}

/// `db.example.com:5432/qa`, without the login.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = &self.config;
        let host = config.get_hosts().first().and_then(name_of).unwrap_or("localhost");
        write!(f, "{host}:{}", config.get_ports().first().unwrap_or(&USUAL_PORT))?;
        config.get_dbname().map_or(Ok(()), |database| write!(f, "/{database}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_off_this_machine_is_verified_unless_the_user_says_otherwise() {
        use {Proof::*, SslMode::*};
        for (rest, expected) in [
            ("db.example.com/qa", (Require, IssuerAndName)),
            ("db.example.com/qa?sslmode=require", (Require, IssuerAndName)),
            ("db.example.com/qa?sslmode=prefer", (Require, IssuerAndName)),
            ("localhost.example.com/qa", (Require, IssuerAndName)),
            ("localhost,db.example.com/qa", (Require, IssuerAndName)),
            ("localhost/qa?hostaddr=192.0.2.1", (Require, IssuerAndName)),
            ("localhost/qa?host=db.example.com", (Require, IssuerAndName)),
            ("localhost/qa?sslrootcert=ca.pem", (Require, IssuerAndName)),
            ("db.example.com/qa?sslmode=verify-ca", (Require, Issuer)),
            ("db.example.com/qa?sslmode=no-verify", (Require, Nothing)),
            ("db.example.com/qa?connect_timeout=3&sslmode=disable", (Disable, Nothing)),
            ("127.0.0.1:5433/qa", (Prefer, Nothing)),
            ("[::1]/qa", (Prefer, Nothing)),
        ] {
            let address = Address::parse(&format!("postgres://ana:pw@{rest}")).unwrap();
            assert_eq!((address.config.get_ssl_mode(), address.proof), expected, "{rest}");
        }
    }

    #[test]
    fn no_mistake_in_an_address_shows_its_password() {
        for url in [
            "postgres://ana:hunter@two@db/qa",
            "postgres://ana:hunter/two@db/qa",
            "postgres://ana:hunter?two@db/qa",
            "postgres://ana:hunter",
            "postgres://ana:hunter@db:port/qa",
            "postgres://ana:hunter@db/qa?sslmode=hunter",
            "mysql://ana:hunter@db/qa",
            "host=db password=hunter",
        ] {
            let message = Address::parse(url).err().expect(url).message;
            assert!(!message.contains("hunter") && !message.contains("two"), "{message}");
        }
        let address = Address::parse("postgresql://ana:hunter%402@db/qa").unwrap();
        assert_eq!(address.config.get_password(), Some(&b"hunter@2"[..]));
        assert_eq!(address.to_string(), "db:5432/qa");
    }
}
