pub mod console;
pub mod mcp;
pub mod postgres;
pub mod project;
pub mod server;
