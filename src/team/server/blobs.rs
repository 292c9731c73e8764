//! Case texts, pages and evidence on the server, by their hash.

use std::collections::{HashMap, HashSet};

use tokio_postgres::types::Type;

use super::{Server, column};
use crate::base::error::Result;
use crate::base::hash::ContentHash;

fn in_hex(hashes: impl IntoIterator<Item = ContentHash>) -> Vec<String> {
    hashes.into_iter().map(String::from).collect()
}

impl Server {
    /// Those of the hashes that it has no content for.
    pub async fn lacking(&self, hashes: Vec<ContentHash>) -> Result<HashSet<ContentHash>> {
        if hashes.is_empty() {
            return Ok(HashSet::new());
        }
        let sql = "SELECT unnest($2) COLLATE \"C\"
                   EXCEPT SELECT hash FROM testdeck.blobs WHERE project = $1 AND hash = ANY ($2)";
        let bytes = 64 * hashes.len() as u64;
        let rows = self.query(sql, &[(&in_hex(hashes), Type::TEXT_ARRAY)], bytes).await?;
        Ok(rows.iter().filter_map(|row| column::<&str>(row, 0).ok()?.parse().ok()).collect())
    }

    pub async fn upload(&self, blobs: &[(ContentHash, Vec<u8>)]) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let hashes = in_hex(blobs.iter().map(|(hash, _)| *hash));
        let contents = Vec::from_iter(blobs.iter().map(|(_, content)| content));
        let bytes = contents.iter().map(|content| content.len() as u64).sum();
        // In one order, so that two who send the same texts cannot deadlock.
        let sql = "INSERT INTO testdeck.blobs SELECT $1, * FROM unnest($2, $3) ORDER BY 2
                   ON CONFLICT DO NOTHING";
        self.query(sql, &[(&hashes, Type::TEXT_ARRAY), (&contents, Type::BYTEA_ARRAY)], bytes)
            .await
            .map(drop)
    }

    /// The contents are keyed by their own hash, so one that was altered is simply not found.
    pub async fn download(
        &self,
        hashes: &[ContentHash],
        largest: u64,
    ) -> Result<HashMap<ContentHash, Vec<u8>>> {
        if hashes.is_empty() {
            return Ok(HashMap::new());
        }
        let sql = "SELECT content FROM testdeck.blobs WHERE project = $1 AND hash = ANY ($2)";
        let hashes = in_hex(hashes.iter().copied());
        let rows = self.query(sql, &[(&hashes, Type::TEXT_ARRAY)], largest).await?;
        let contents = rows.into_iter().map(|row| column::<Vec<u8>>(&row, 0));
        contents.map(|content| content.map(|bytes| (ContentHash::of(&bytes), bytes))).collect()
    }
}
