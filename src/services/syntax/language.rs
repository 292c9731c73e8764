//! Lists the languages that can be parsed.

use std::path::Path;

use crate::base::error::{Result, refuse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Java,
    Go,
    Rust,
}

impl Language {
    pub const NAMES: &str = "JavaScript, TypeScript, Python, Java, Go or Rust";

    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "py" => Self::Python,
            "java" => Self::Java,
            "go" => Self::Go,
            "rs" => Self::Rust,
            _ => return None,
        })
    }

    pub fn of_file(file: &Path) -> Result<Self> {
        let Some(language) = Self::of(file) else {
            refuse!(UnsupportedLanguage, "{} is not {}", file.display(), Self::NAMES);
        };
        Ok(language)
    }

    /// Accepts only the languages for which tests are generated and APIs compared.
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.trim().to_lowercase().as_str() {
            "javascript" => Self::JavaScript,
            "typescript" => Self::TypeScript,
            "python" => Self::Python,
            "java" => Self::Java,
            "go" => Self::Go,
            _ => refuse!(
                UnsupportedLanguage,
                "`{name}` is not supported; use javascript, typescript, python, java or go"
            ),
        })
    }

    pub fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// JavaScript is read as TSX, of which it is a subset.
    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::JavaScript | Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
        }
        .into()
    }
}
