//! Who is here, and which cases they claim: leases on the server's clock.

use tokio_postgres::types::Type;
use uuid::Uuid;

use super::{Server, Value, column};
use crate::base::error::{Error, Result};
use crate::manual::pairing::teammates::Presence;

/// Several heartbeats may be lost before a seat is.
const LEASE_SECONDS: i32 = 15;

/// One process, and the checkout that it works on.
pub struct Attendee {
    pub process: Uuid,
    pub machine: String,
}

impl Server {
    /// Says that these, and no others, are the process's seats.
    pub async fn attend(&self, me: &Attendee, seats: &[Presence]) -> Result<()> {
        let ids = Vec::from_iter(seats.iter().map(|presence| presence.seat.0));
        let claims = seats.iter().map(|seat| seat.claim.as_ref().map(serde_json::to_string));
        let claims: Result<Vec<_>, _> = claims.map(Option::transpose).collect();
        let bodies: Result<Vec<_>, _> = seats.iter().map(serde_json::to_string).collect();
        let values: [Value<'_>; 6] = [
            (&me.process, Type::UUID),
            (&me.machine, Type::TEXT),
            (&LEASE_SECONDS, Type::INT4),
            (&ids, Type::UUID_ARRAY),
            (&claims.map_err(Error::internal)?, Type::TEXT_ARRAY),
            (&bodies.map_err(Error::internal)?, Type::TEXT_ARRAY),
        ];
        self.query("SELECT testdeck.attend($1, $2, $3, $4, $5, $6, $7)", &values, 0).await.map(drop)
    }

    /// In the order of their claims, each with whether it is on this machine.
    pub async fn seats(&self, me: &Attendee) -> Result<Vec<(Presence, bool)>> {
        let sql = "SELECT body, machine = $2 FROM testdeck.seats
                   WHERE project = $1 AND expires > clock_timestamp() ORDER BY claimed, seat";
        let mut seats = Vec::new();
        for row in self.query(sql, &[(&me.machine, Type::TEXT)], 0).await? {
            // A seat that cannot be read records nothing, and soon expires.
            if let Ok(presence) = serde_json::from_str(column(&row, 0)?) {
                seats.push((presence, column(&row, 1)?));
            }
        }
        Ok(seats)
    }
}
