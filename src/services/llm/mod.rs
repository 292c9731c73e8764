//! The language model that the user has configured, if any.

mod dialect;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crate::base::encoding;
use crate::base::error::{Code, Result, refuse};
use crate::base::platform::desktop::USER_SETTINGS;
use crate::base::project::secrets::Secrets;
use crate::base::project::settings::ModelSettings;
use crate::base::project::{Project, variables};
use crate::base::text;
use crate::services::http::{Method, Patience, Request};

pub const KEY_VARIABLE: &str = "AI_API_KEY";
const TIMEOUT_SECONDS: u32 = 180;
/// The pauses before one answer may take this long together.
const PATIENCE: Duration = Duration::from_secs(90);
const QUOTED_CHARS: usize = 300;

pub struct Model {
    settings: ModelSettings,
    /// A server of one's own may need none.
    key: Option<String>,
    secrets: Secrets,
}

#[derive(Default)]
pub struct Prompt {
    pub instructions: String,
    pub text: String,
    /// PNG, JPEG or WebP.
    pub image: Option<Vec<u8>>,
}

impl Model {
    /// Only the user's own settings name an endpoint. A key alone configures none.
    pub fn configured(project: &Project) -> Option<Self> {
        let settings = project.user_settings().model.clone()?;
        let key = variables::get(project, KEY_VARIABLE).map(|key| key.value.trim().to_owned());
        Some(Self { settings, key, secrets: Secrets::of(project) })
    }

    pub fn required(project: &Project) -> Result<Self> {
        Self::configured(project).ok_or_else(|| {
            Code::InvalidConfig.error(format!(
                "no model is configured; set `api` and `name` under [model] in {USER_SETTINGS}"
            ))
        })
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The whole answer. One that was cut short is an error.
    pub fn ask(&self, prompt: &Prompt) -> Result<String> {
        let seconds = self.settings.timeout_seconds.map_or(TIMEOUT_SECONDS, Into::into);
        let patience = Patience::new(PATIENCE);
        let send = |limit_name| {
            let request = Request::new(Method::POST, &self.url())?;
            let request = self.addressed(request.json(&self.body(prompt, limit_name)?));
            let request = request.timeout(Duration::from_secs(seconds.into()));
            request.send(&patience).map(|response| (response, request.host().to_owned()))
        };

        let (mut response, host) = send(self.limit_name())?;
        if let Some(other_name) = self.limit_name_wanted_by(&response) {
            (response, _) = send(other_name)?;
        }

        let status = response.status;
        let body = encoding::decode(&response.body).lossy();
        if status.is_success() {
            return self.answer(&body);
        }
        let advice = match status.as_u16() {
            _ if response.is_rate_limited() => response.when_to_retry(),
            401 | 403 => format!("check {KEY_VARIABLE}"),
            500.. => response.when_to_retry(),
            _ => "check `url` and `name` under [model]".into(),
        };
        refuse!(AiAnalysisFailed, "{host} answered {status}: {}; {advice}", self.quoted(&body))
    }

    fn quoted(&self, body: &str) -> String {
        let said = dialect::error_message(body);
        text::shortened(&self.secrets.hide(said.as_deref().unwrap_or(body)), QUOTED_CHARS)
    }
}

/// An answer without the reasoning that some models put before it.
pub fn conclusion(answer: &str) -> &str {
    answer.rsplit("</think>").next().unwrap_or(answer)
}

pub fn code_in(answer: &str) -> String {
    fitting_code_in(answer, |_| true)
}

/// The longest fenced block that fits, else the longest, else the whole answer.
pub fn fitting_code_in(answer: &str, fits: impl Fn(&str) -> bool) -> String {
    let answer = conclusion(answer);
    let mut blocks = Vec::<String>::new();
    let mut fence = None;
    for line in answer.lines() {
        let bare = line.trim();
        let ticks = bare.len() - bare.trim_start_matches('`').len();
        match (fence, blocks.last_mut()) {
            (Some(open), _) if ticks >= open && bare.len() == ticks => fence = None,
            (Some(_), Some(block)) => block.extend([line, "\n"]),
            _ if ticks >= 3 => {
                fence = Some(ticks);
                blocks.push(String::new());
            }
            _ => {}
        }
    }
    let blocks = blocks.iter().map(|block| textwrap::dedent(block));
    blocks.max_by_key(|block| (fits(block), block.len())).unwrap_or_else(|| answer.trim().into())
}
