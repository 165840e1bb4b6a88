//! The cryptography behind every handshake and key.

use rustls::crypto::CryptoProvider;

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, and builds without CMake"
)]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
