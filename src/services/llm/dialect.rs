//! OpenAI's Chat Completions and Anthropic's Messages.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Model, Prompt};
use crate::base::encoding;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::settings::ModelApi::{Anthropic, OpenAi};
use crate::services::http::{Request, Response};

/// Anthropic requires a limit.
const MAX_TOKENS: u32 = 8192;
/// What most servers call that limit. OpenAI's newer models refuse it, and Mistral refuses the other.
const USUAL_LIMIT_NAME: &str = "max_tokens";
const OPENAI_LIMIT_NAME: &str = "max_completion_tokens";
/// The stop reasons that say that the model came to its own end.
const WHOLE: [&str; 7] = ["", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete"];
const ANTHROPIC_VERSION: &str = "2023-06-01";

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    OpenAi { choices: Vec<Choice> },
    Anthropic { content: Vec<Block>, stop_reason: Option<String> },
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<Content>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    /// Anthropic's form, which Mistral's reasoning models use too.
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
struct Block {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<String>,
}

impl Content {
    /// Leaves out the model's thinking.
    fn into_text(self) -> String {
        let is_answer = |block: &Block| matches!(block.kind.as_deref(), None | Some("text"));
        match self {
            Self::Text(text) => text,
            Self::Blocks(blocks) => {
                blocks.into_iter().filter(is_answer).filter_map(|block| block.text).collect()
            }
        }
    }
}

impl Model {
    /// `url` is the base that each vendor's own client takes, or the whole address.
    pub(super) fn url(&self) -> String {
        let base = self.settings.url.as_deref().map(|url| url.trim().trim_end_matches('/'));
        match self.settings.api {
            OpenAi => match base.unwrap_or("https://api.openai.com/v1") {
                whole if whole.contains("/chat/completions") => whole.into(),
                base => format!("{base}/chat/completions"),
            },
            Anthropic => {
                let base = base.unwrap_or("https://api.anthropic.com");
                format!(
                    "{}/v1/messages",
                    base.trim_end_matches("/messages").trim_end_matches("/v1")
                )
            }
        }
    }

    pub(super) fn addressed(&self, request: Request) -> Request {
        let request = match (self.settings.api, &self.key) {
            (OpenAi, Some(key)) => request.credential("authorization", format!("Bearer {key}")),
            (Anthropic, Some(key)) => request.credential("x-api-key", key),
            (_, None) => request,
        };
        match self.settings.api {
            OpenAi => request,
            Anthropic => request.header("anthropic-version", ANTHROPIC_VERSION),
        }
    }

    pub(super) fn limit_name(&self) -> &'static str {
        match (self.settings.api, &self.settings.url) {
            (OpenAi, None) => OPENAI_LIMIT_NAME,
            _ => USUAL_LIMIT_NAME,
        }
    }

    /// A server in front of OpenAI's models refuses the usual name, and says which one it takes.
    pub(super) fn limit_name_wanted_by(&self, response: &Response) -> Option<&'static str> {
        let is_wanted = matches!(response.status.as_u16(), 400 | 422)
            && self.settings.max_tokens.is_some()
            && self.limit_name() == USUAL_LIMIT_NAME
            && encoding::decode(&response.body).lossy().contains(OPENAI_LIMIT_NAME);
        is_wanted.then_some(OPENAI_LIMIT_NAME)
    }

    pub(super) fn body(&self, prompt: &Prompt, limit_name: &str) -> Result<Value> {
        let settings = &self.settings;
        let text = self.secrets.hide(&prompt.text);
        let content = match &prompt.image {
            Some(image) => json!([self.image(image)?, {"type": "text", "text": text}]),
            None => json!(text),
        };
        let user = json!({"role": "user", "content": content});
        let system = &prompt.instructions;
        let mut body = json!({"model": settings.name});
        match settings.api {
            OpenAi => {
                body["messages"] = json!([{"role": "system", "content": system}, user]);
                if let Some(limit) = settings.max_tokens {
                    body[limit_name] = json!(limit);
                }
            }
            Anthropic => {
                body["system"] = json!(system);
                body["messages"] = json!([user]);
                body["max_tokens"] = json!(settings.max_tokens.map_or(MAX_TOKENS, Into::into));
            }
        }
        Ok(body)
    }

    fn image(&self, bytes: &[u8]) -> Result<Value> {
        let format = image::guess_format(bytes)
            .map_err(|_| Code::InvalidImageData.error("the image is not PNG, JPEG or WebP"))?;
        let kind = format.to_mime_type();
        let data = STANDARD.encode(bytes);
        Ok(match self.settings.api {
            OpenAi => {
                json!({"type": "image_url", "image_url": {"url": format!("data:{kind};base64,{data}")}})
            }
            Anthropic => {
                json!({"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}})
            }
        })
    }

    pub(super) fn answer(&self, body: &str) -> Result<String> {
        let (content, ending) = match serde_json::from_str(body) {
            Ok(Answer::OpenAi { choices }) => match choices.into_iter().next() {
                Some(Choice { message, finish_reason }) => {
                    (message.and_then(|message| message.content), finish_reason)
                }
                None => (None, None),
            },
            Ok(Answer::Anthropic { content, stop_reason }) => {
                (Some(Content::Blocks(content)), stop_reason)
            }
            Err(_) => refuse!(
                AiAnalysisFailed,
                "this is no model's answer: {}; check `api` and `url` under [model]",
                self.quoted(body)
            ),
        };

        let text = content.map(Content::into_text).unwrap_or_default();
        let problem = match ending.unwrap_or_default().to_lowercase().as_str() {
            "length" | "max_tokens" => "was cut short; raise `max_tokens` under [model]".into(),
            "model_length" | "model_context_window_exceeded" => {
                "was cut short by its context window; use a model with a larger one".into()
            }
            "refusal" | "content_filter" => "gave no answer; try another model".into(),
            _ if text.trim().is_empty() => "gave no answer; try another model".into(),
            ending if WHOLE.contains(&ending) => return Ok(text),
            other => format!("was cut short (`{}`); try again", self.quoted(other)),
        };
        refuse!(AiAnalysisFailed, "{} {problem}", self.name())
    }
}

/// Both vendors put an error's message in the same place.
pub fn error_message(body: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(body).ok()?.pointer("/error/message")?.as_str()?.into())
}
