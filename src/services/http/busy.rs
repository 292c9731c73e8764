//! A service that asks for a pause, and how long testdeck waits for it.

use std::cell::Cell;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::TimeZone;

use super::Response;
use crate::base::encoding;
use crate::base::text;

/// GitHub's guide asks for this where a refusal of its own names no time.
const UNSTATED_PAUSE: Duration = Duration::from_secs(60);

/// The time that several requests may spend in pauses, taken together.
pub struct Patience {
    whole: Duration,
    left: Cell<Duration>,
}

impl Patience {
    pub fn new(whole: Duration) -> Self {
        Self { whole, left: Cell::new(whole) }
    }

    pub fn renew(&self) {
        self.left.set(self.whole);
    }

    /// Returns `false` at once if the pause is longer than what is left.
    #[must_use]
    pub fn wait(&self, pause: Duration) -> bool {
        let Some(left) = self.left.get().checked_sub(pause) else { return false };
        self.left.set(left);
        std::thread::sleep(pause);
        true
    }
}

impl Response {
    fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// GitHub says so with 403 as well as with 429.
    pub fn is_rate_limited(&self) -> bool {
        match self.status.as_u16() {
            429 => true,
            403 => self.retry_after().is_some() || self.is_quota_spent() || self.names_rate_limit(),
            _ => false,
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_rate_limited() || matches!(self.status.as_u16(), 503 | 529)
    }

    /// How long the service wants to be left alone. A reply that succeeded may ask for that too.
    pub fn pause(&self) -> Option<Duration> {
        let unstated = || (self.status == 403 && self.is_rate_limited()).then_some(UNSTATED_PAUSE);
        self.retry_after().or_else(|| self.until_new_quota()).or_else(unstated)
    }

    /// What to tell the user about a service that stayed busy.
    pub fn when_to_retry(&self) -> String {
        let when = try_again(self.pause());
        if self.is_rate_limited() { format!("rate limited, {when}") } else { when }
    }

    /// The header holds seconds or a date.
    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        match value.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => DateTimeParser::new().parse_timestamp(value).ok().map(time_until),
        }
    }

    fn is_quota_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    fn names_rate_limit(&self) -> bool {
        encoding::decode(&self.body).lossy().contains("rate limit")
    }

    /// GitHub and Azure give the moment in seconds since 1970, and Jira as a date.
    fn until_new_quota(&self) -> Option<Duration> {
        if !self.is_rate_limited() || !self.is_quota_spent() {
            return None;
        }
        let value = self.header("x-ratelimit-reset")?;
        let moment = match value.parse() {
            Ok(seconds) => Timestamp::from_second(seconds),
            Err(_) => value.parse(),
        };
        // The two clocks may differ a little.
        Some(time_until(moment.ok()?) + Duration::from_secs(1))
    }
}

fn time_until(moment: Timestamp) -> Duration {
    moment.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}

/// `try again in 5m, at 14:05:30 CET`
pub fn try_again(pause: Option<Duration>) -> String {
    let words = |pause: Duration| {
        let moment = Timestamp::now().checked_add(pause).ok()?;
        let clock = moment.to_zoned_datetime(TimeZone::system()).strftime("%T %Z");
        Some(format!("try again in {}, at {clock}", text::duration(pause)))
    };
    let pause = pause.filter(|pause| pause.as_secs() > 0);
    pause.and_then(words).unwrap_or_else(|| "try again later".into())
}
