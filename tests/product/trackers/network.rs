//! A company's own certificate authority and its proxy, both played on loopback.

use std::io::{self, BufRead, BufReader};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::services::basic;
use super::*;
use crate::support::server::serve;

/// Only the played proxy knows where this is.
const HOST: &str = "github.shop.test";
/// Blanked, so that the settings of whoever runs the tests play no part.
const NETWORK_VARIABLES: [&str; 6] =
    ["SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];

/// The lines before the blank one.
fn read_head(stream: impl Read) -> Vec<String> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect()
}

/// The authority's certificate as PEM, and a server's settings with one that it has signed.
fn certificates() -> (String, ServerConfig) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Shop authority");
    let authority_key = KeyPair::generate().unwrap();
    let pem = authority.self_signed(&authority_key).unwrap().pem();

    let key = KeyPair::generate().unwrap();
    let server = CertificateParams::new([HOST.to_owned(), "127.0.0.1".to_owned()]).unwrap();
    let signed = server.signed_by(&key, &Issuer::new(authority, authority_key)).unwrap();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    #[expect(deprecated, reason = "it is the provider that the product is built with")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions();
    let builder = builder.unwrap().with_no_client_auth();
    (pem, builder.with_single_cert(vec![signed.der().clone()], key).unwrap())
}

/// Plays a GitHub server, and saves its authority in `authorities/shop.pem`. Returns its address.
fn serve_https(project: &Project) -> String {
    let (pem, config) = certificates();
    project.write("authorities/shop.pem", pem);
    let config = Arc::new(config);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for socket in listener.incoming().map(Result::unwrap) {
            let mut tls = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            read_head(&mut tls);
            let body = r#"{"full_name": "acme/shop"}"#;
            let _ = write!(tls, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    address
}

/// Opens every tunnel to `target`, whatever it is asked for. Returns its address and each request.
fn serve_proxy(target: String) -> (String, Receiver<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (heard, requests) = channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().map(Result::unwrap) {
            let _ = heard.send(read_head(&client));
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
            let server = TcpStream::connect(&target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let mut from = from.try_clone().unwrap();
                let mut to = to.try_clone().unwrap();
                std::thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address, requests)
}

fn with_network(project: &Project, line: &str, variables: &str) -> Command {
    let mut command = project.command(line);
    for name in NETWORK_VARIABLES {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.envs(variables.lines().filter_map(|line| line.split_once('=')));
    command
}

fn github_at(host: &str) -> String {
    format!("GITHUB_API_URL=https://{host}\nGITHUB_REPOSITORY=acme/shop\nGITHUB_TOKEN={SECRET}\n")
}

#[test]
fn a_companys_authority_is_trusted_where_the_user_says_so_and_not_the_project() {
    let project = project_with("");
    let address = serve_https(&project);
    project.write(".env", github_at(&address) + "SSL_CERT_FILE=authorities/shop.pem");
    fails(with_network(&project, "login github", ""), 4, "name that PEM file in SSL_CERT_FILE");
    for variable in ["SSL_CERT_FILE=authorities/shop.pem", "SSL_CERT_DIR=authorities"] {
        let said = printed(with_network(&project, "login github", variable), 0);
        assert!(said.contains("acme/shop"), "{said}");
    }
}

#[test]
fn https_goes_through_the_users_proxy_which_sees_no_credential() {
    let project = project_with(&github_at(HOST));
    let address = serve_https(&project);
    let (proxy, heard) = serve_proxy(address.clone());
    let login = |name: &str| {
        let variables = format!("SSL_CERT_DIR=authorities\n{name}=http://ann:p%40ss@{proxy}");
        printed(with_network(&project, "login github", &variables), 0);
    };
    for name in ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"] {
        login(name);
        let head = heard.try_recv().unwrap();
        assert_eq!(head[0], format!("CONNECT {HOST}:443 HTTP/1.1"));
        assert!(head.contains(&format!("Proxy-Authorization: {}", basic("ann", "p@ss"))));
        assert!(!head.concat().contains(SECRET));
    }

    project.write(".env", github_at(&address));
    login("HTTPS_PROXY");
    assert!(heard.try_recv().is_err(), "this machine is reached directly");
}

#[test]
fn plain_http_has_its_own_proxy_which_an_exception_avoids_and_a_project_cannot_set() {
    for (own, theirs, is_proxied) in [
        ("HTTP_PROXY=PROXY_ADDRESS", "NO_PROXY=*", true),
        ("HTTPS_PROXY=PROXY_ADDRESS", "", false),
        ("http_proxy=PROXY_ADDRESS\nno_proxy=other.test, 127.1", "", false),
        ("", "HTTP_PROXY=PROXY_ADDRESS", false),
    ] {
        let (url, _) = serve(&[("400 No", r#"{"error": {"message": "reached"}}"#)]);
        let (proxy, heard) = serve_proxy(url.replace("http://", ""));
        let project = Project::shop();
        // This spelling of the loopback address is not one that testdeck takes for this machine.
        let url = url.replace("127.0.0.1", "127.1");
        let settings = format!("[model]\napi = 'openai'\nname = 'm'\nurl = '{url}'");
        project.write("../config/testdeck/config.toml", settings);
        project.write(".env", theirs.replace("PROXY_ADDRESS", &proxy));
        let own = format!("AI_API_KEY=\n{}", own.replace("PROXY_ADDRESS", &proxy));
        fails(with_network(&project, "author coupons", &own), 4, "reached");
        assert_eq!(heard.try_recv().is_ok(), is_proxied, "{own}");
    }
}
