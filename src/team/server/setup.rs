//! The first contact: finding the team's tables or creating them, and naming a missing right.

use super::{Server, column};
use crate::base::error::{Code, Result, refuse};
use crate::team::{FORMAT, too_new};

const SCHEMA: &str = include_str!("schema.sql");

/// The catalogue answers this for any role, whatever its rights.
const SURVEY: &str = "
    SELECT session_user::text, quote_ident(current_user), quote_ident(current_database()),
        current_setting('server_encoding'), has_database_privilege(current_database(), 'CREATE'),
        has_schema_privilege(schema.oid, 'USAGE'), has_schema_privilege(schema.oid, 'CREATE'),
        EXISTS (SELECT FROM pg_class WHERE relnamespace = schema.oid AND relname = 'format')
    FROM (SELECT) AS always LEFT JOIN pg_namespace AS schema ON nspname = 'testdeck'";

struct Survey {
    role: String,
    /// These two are quoted for a GRANT.
    grantee: String,
    database: String,
    encoding: String,
    may_create_schema: bool,
    /// These two are `None` while there is no schema.
    may_use: Option<bool>,
    may_create_tables: Option<bool>,
    has_tables: bool,
}

impl Survey {
    fn missing_right(&self) -> Option<String> {
        let Self { grantee, database, .. } = self;
        let right = match (self.may_use, self.may_create_tables) {
            (None, _) if !self.may_create_schema => format!("CREATE ON DATABASE {database}"),
            (Some(_), Some(false)) if !self.has_tables => "USAGE, CREATE ON SCHEMA testdeck".into(),
            (Some(false), _) => "USAGE ON SCHEMA testdeck".into(),
            _ => return None,
        };
        Some(format!("GRANT {right} TO {grantee};"))
    }
}

impl Server {
    pub(super) async fn prepare(&mut self) -> Result<()> {
        let survey = self.survey().await?;
        if let Some(grant) = survey.missing_right() {
            return Err(Code::ServiceUnavailable.error(format!(
                "the role {} lacks a right on the team's server {}; ask its administrator to run: \
                 {grant}",
                survey.role, self.address
            )));
        }
        if !matches!(survey.encoding.as_str(), "UTF8" | "SQL_ASCII") {
            let Survey { database, encoding, .. } = survey;
            refuse!(
                InvalidConfig,
                "the team's database {database} is in {encoding}; use one in UTF8"
            );
        }

        if !survey.has_tables {
            let schema = if survey.may_use.is_none() { "CREATE SCHEMA testdeck;" } else { "" };
            let created = self.run(&format!("{schema}{SCHEMA}")).await;
            // A teammate may have been faster.
            if created.is_err() && !self.survey().await?.has_tables {
                return created;
            }
        }
        self.role = survey.role;

        let format = self.query_row("SELECT version FROM testdeck.format", &[]).await?;
        if column::<i32>(&format, 0)? > FORMAT { Err(too_new()) } else { Ok(()) }
    }

    async fn survey(&self) -> Result<Survey> {
        let row = self.query_row(SURVEY, &[]).await?;
        Ok(Survey {
            role: column(&row, 0)?,
            grantee: column(&row, 1)?,
            database: column(&row, 2)?,
            encoding: column(&row, 3)?,
            may_create_schema: column(&row, 4)?,
            may_use: column(&row, 5)?,
            may_create_tables: column(&row, 6)?,
            has_tables: column(&row, 7)?,
        })
    }
}
