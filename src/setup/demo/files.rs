//! The sample shop's files, embedded.

macro_rules! embedded {
    ($($path:literal,)+) => {
        &[$(($path, include_str!(concat!("../../../assets/demo/", $path)))),+]
    };
}

/// `(path, content)`
pub const PROJECT: &[(&str, &str)] = embedded![
    "docs/account.md",
    "docs/checkout.md",
    "docs/search.md",
    "e2e/checkout.page.ts",
    "e2e/checkout.spec.ts",
    "site/4.1.0/checkout.html",
    "site/4.2.0/checkout.html",
    "site/coupon.js",
    "src/lib.rs",
    "stories/coupons.md",
    "tests/checkout.rs",
    "test-cases/_shared/open-checkout.md",
    "test-cases/_shared/sign-in.md",
    "test-cases/account/TC-200.md",
    "test-cases/account/TC-201.md",
    "test-cases/account/TC-202.md",
    "test-cases/account/TC-203.md",
    "test-cases/account/TC-204.md",
    "test-cases/checkout/TC-100.md",
    "test-cases/checkout/TC-101.md",
    "test-cases/checkout/TC-102.md",
    "test-cases/checkout/TC-103.md",
    "test-cases/checkout/TC-104.md",
    "test-cases/checkout/TC-105.md",
    "test-cases/checkout/TC-106.md",
    "test-cases/checkout/TC-107.md",
    "test-cases/checkout/TC-108.md",
    "test-cases/checkout/TC-109.md",
    "test-cases/search/TC-300.md",
    "test-cases/search/TC-301.md",
    "test-cases/search/TC-302.md",
    "test-cases/search/TC-303.md",
    "testdeck.toml",
];

/// Under its real name, Cargo would leave the whole folder out of testdeck's own package.
pub const MANIFEST: (&str, &str) =
    ("Cargo.toml", include_str!("../../../assets/demo/manifest.toml"));

pub const CART_SCREENSHOT: &[u8] = include_bytes!("../../../assets/demo/evidence/cart.png");
pub const CART_LOG: &[u8] = include_bytes!("../../../assets/demo/evidence/cart-service.txt");
