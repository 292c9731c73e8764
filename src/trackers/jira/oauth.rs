//! Atlassian's OAuth 2.0 (3LO): the sign-in in a browser, and the tokens that it leaves.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Code, Error, IoContext, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::variables::{self, Source};
use crate::base::project::{Project, files, settings};
use crate::base::text;
use crate::services::http::{Method, Patience, Request, StatusCode, Uri};
use crate::trackers::rest_client::{self, Credential, Grant, RestClient, encoded};
use crate::trackers::{Service, listener, required};

pub const CLIENT: &str = "JIRA_CLIENT_ID";
pub const SIGN_IN: &str = "run `testdeck login jira`";
const SCOPES: &str = "read:jira-work write:jira-work read:jira-user offline_access";
const REDIRECT: &str = "http://localhost:8765/callback";
const PATIENCE: Duration = Duration::from_mins(5);
/// A token with less time left is renewed before it is used.
const MARGIN: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Serialize, Deserialize)]
pub struct Site {
    pub id: String,
    pub url: String,
}

#[derive(Serialize, Deserialize)]
struct Session {
    access_token: String,
    refresh_token: Option<String>,
    expires_at: Timestamp,
    sites: Vec<Site>,
}

impl Session {
    fn of(grant: Grant, sites: Vec<Site>) -> Self {
        let Grant { access_token, refresh_token, expires_in } = grant;
        let life = SignedDuration::from_secs(expires_in.unwrap_or(3600).into());
        Self { access_token, refresh_token, expires_at: Timestamp::now() + life, sites }
    }
}

/// The user's app in Atlassian's developer console.
pub struct App {
    id: String,
    secret: String,
    auth_url: String,
    file: PathBuf,
}

/// The tokens are the user's, so a project cannot say where they go.
fn endpoint(project: &Project, name: &str, usual: &str) -> Result<String> {
    match variables::get(project, name) {
        None => Ok(usual.into()),
        Some(own) if own.source == Source::User => {
            Ok(own.value.trim().trim_end_matches('/').into())
        }
        Some(_) => refuse!(NotAllowed, "a project cannot set {name}; remove it from .env"),
    }
}

fn api_url(project: &Project) -> Result<String> {
    endpoint(project, "JIRA_API_URL", "https://api.atlassian.com")
}

pub fn gateway(project: &Project, cloud_id: &str) -> Result<String> {
    Ok(format!("{}/ex/jira/{}", api_url(project)?, encoded(cloud_id)))
}

impl App {
    pub fn of(project: &Project) -> Result<Self> {
        let meaning =
            "your OAuth app's client id (or set JIRA_BASE_URL, JIRA_EMAIL and JIRA_API_TOKEN)";
        let id = required(project, CLIENT, meaning)?.value;
        let secret = required(project, "JIRA_CLIENT_SECRET", "your OAuth app's secret")?.value;
        let Some(folder) = settings::user_config_dir() else {
            refuse!(InvalidConfig, "there is no home folder to keep the sign-in in; set HOME");
        };
        let auth_url = endpoint(project, "JIRA_AUTH_URL", "https://auth.atlassian.com")?;
        // With the secret in the name, a project that knows only the app's id gets no sign-in.
        let ContentHash(hash) = ContentHash::of([&*id, &*secret, &*auth_url].join("\n"));
        let name = hex::encode(&hash[..8]);
        let file = folder.join(format!("logins/jira-{name}.json"));
        Ok(Self { id, secret, auth_url, file })
    }

    /// Of the sites that the user granted, the one that the variables name, or the only one.
    pub fn site(&self, project: &Project) -> Result<Site> {
        let granted = self.load()?.sites;
        let wanted = ["JIRA_CLOUD_ID", super::SITE]
            .into_iter()
            .find_map(|name| variables::get(project, name));
        let wanted = wanted.as_ref().map(|variable| variable.value.trim().trim_end_matches('/'));
        let is_wanted =
            |site: &&Site| wanted.is_none_or(|wanted| wanted == site.id || wanted == site.url);
        if let [only] = Vec::from_iter(granted.iter().filter(is_wanted))[..] {
            return Ok(only.clone());
        }
        let all = Vec::from_iter(granted.iter().map(|site| format!("{} ({})", site.id, site.url)));
        refuse!(
            InvalidConfig,
            "set JIRA_CLOUD_ID to a site that you signed in to: {}",
            all.join(", ")
        )
    }

    /// A refresh token works once, so processes take turns and each reads what the last one saved.
    pub fn access_token(&self, refused: Option<&str>, patience: &Patience) -> Result<String> {
        let _turn = files::lock(&self.file.with_extension("lock"))?;
        let old = self.load()?;
        if refused != Some(&old.access_token) && Timestamp::now() + MARGIN < old.expires_at {
            return Ok(old.access_token);
        }
        let asking = json!({"grant_type": "refresh_token", "refresh_token": old.refresh_token});
        let mut new = Session::of(self.grant(asking, patience)?, old.sites);
        new.refresh_token = new.refresh_token.or(old.refresh_token);
        self.save(&new)?;
        Ok(new.access_token)
    }

    fn grant(&self, mut asking: Value, patience: &Patience) -> Result<Grant> {
        asking["client_id"] = json!(self.id);
        asking["client_secret"] = json!(self.secret);
        let request = Request::new(Method::POST, &format!("{}/oauth/token", self.auth_url))?;
        Grant::ask(&request.json(&asking).secret(), patience, SIGN_IN)
    }

    fn load(&self) -> Result<Session> {
        let saved = files::read(&self.file, files::MIB).unwrap_or_default();
        serde_json::from_slice(&saved).map_err(|_| {
            Code::AuthFailed.error(format!("you are not signed in to Jira; {SIGN_IN}"))
        })
    }

    fn save(&self, session: &Session) -> Result<()> {
        files::write_privately(&self.file, serde_json::to_vec(session).map_err(Error::internal)?)
    }
}

/// Returns whether there was a sign-in.
pub fn log_out(project: &Project) -> Result<bool> {
    let file = App::of(project)?.file;
    if !file.exists() {
        return Ok(false);
    }
    files::remove(&file).while_trying("delete", &file)?;
    Ok(true)
}

/// A sign-in that waits for the browser.
pub struct Login {
    /// The user opens this address in a browser.
    pub url: String,
    app: App,
    redirect: String,
    codes: mpsc::Receiver<Result<String>>,
    server: listener::Server,
}

impl Login {
    pub fn begin(project: &Project) -> Result<Self> {
        let app = App::of(project)?;
        let redirect = variables::get(project, "JIRA_REDIRECT_URI");
        let redirect =
            redirect.map_or(REDIRECT.into(), |variable| variable.value.trim().to_owned());
        let is_here = |uri: &Uri| {
            uri.scheme_str() == Some("http")
                && matches!(uri.host(), Some("localhost" | "127.0.0.1"))
        };
        let Some(port) = redirect.parse().ok().filter(is_here).and_then(|uri| uri.port_u16())
        else {
            refuse!(InvalidConfig, "set JIRA_REDIRECT_URI to an address like {REDIRECT}");
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
            let advice = "free it, or change JIRA_REDIRECT_URI and your app's callback";
            Code::IoError.error(format!("cannot listen on port {port}: {cause}; {advice}"))
        })?;

        let state = uuid::Uuid::new_v4().simple().to_string();
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("audience", "api.atlassian.com"), ("client_id", &app.id)])
            .extend_pairs([("scope", SCOPES), ("redirect_uri", &redirect), ("state", &state)])
            .extend_pairs([("response_type", "code"), ("prompt", "consent")])
            .finish();

        let (sender, codes) = mpsc::channel();
        let server = listener::serve(socket, move |head, _| {
            let pairs = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
            let get = |name| {
                pairs.clone().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
            };
            if get("state").as_ref() != Some(&state) {
                return (
                    StatusCode::BAD_REQUEST,
                    "This is not the sign-in that testdeck began.".into(),
                );
            }
            let why = text::shortened(&get("error").unwrap_or_default(), 80);
            let refusal = Code::AuthFailed.error(format!("Jira gave no access ({why}); {SIGN_IN}"));
            let _ = sender.send(get("code").ok_or(refusal));
            (StatusCode::OK, "You can close this page, and go back to testdeck.".into())
        })?;
        Ok(Self {
            url: format!("{}/authorize?{query}", app.auth_url),
            app,
            redirect,
            codes,
            server,
        })
    }

    pub fn finish(self, project: &Project) -> Result<()> {
        let late = |_| -> Error { Code::AuthFailed.error(format!("nobody signed in; {SIGN_IN}")) };
        let code = self.codes.recv_timeout(PATIENCE).map_err(late)?;
        self.server.finish_answers();
        let grant = self.app.grant(
            json!({"grant_type": "authorization_code", "code": code?, "redirect_uri": self.redirect}),
            &Patience::new(rest_client::PATIENCE),
        )?;

        let bearer = Credential::Fixed(format!("Bearer {}", grant.access_token));
        let api = RestClient::new(project, Service::Jira, api_url(project)?, (bearer, SIGN_IN));
        let mut sites: Vec<Site> = api.get("oauth/token/accessible-resources")?;
        // A site is listed once for each product.
        sites.sort_by(|a, b| a.id.cmp(&b.id));
        sites.dedup_by(|a, b| a.id == b.id);
        self.app.save(&Session::of(grant, sites))
    }
}
