//! Checking the server's certificate as far as its address asks.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::base::error::{Error, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::services::http;
use crate::team::address::{Address, Proof};

pub fn connector(address: &Address) -> Result<MakeRustlsConnect> {
    let mut named = Vec::new();
    if let Some(path) = &address.issuers {
        named.extend(CertificateDer::pem_slice_iter(&files::read(path, MIB)?).flatten());
        if named.is_empty() {
            refuse!(
                InvalidConfig,
                "sslrootcert: {} has no certificate in PEM form",
                path.display()
            );
        }
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match address.proof {
        Proof::Nothing => Vec::new(),
        // Anyone can get some certificate from a public issuer.
        Proof::Issuer if named.is_empty() => {
            refuse!(InvalidConfig, "sslmode=verify-ca needs sslrootcert=FILE in the team's address")
        }
        _ if named.is_empty() => http::trusted_certificates(),
        _ => named.clone(),
    });

    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and builds far faster")]
    let provider = rustls::crypto::ring::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { proof: address.proof, roots, named, algorithms };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(Error::internal)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Verifier {
    proof: Proof,
    roots: RootCertStore,
    /// Those of `sslrootcert`. A self-signed server presents one of these very certificates.
    named: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.proof != Proof::Nothing && !self.named.iter().any(|named| named == presented) {
            let parsed = ParsedCertificate::try_from(presented)?;
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                all,
            )?;
            if self.proof == Proof::IssuerAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
