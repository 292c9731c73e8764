//! Signing in to Azure, with a personal access token, a service principal or the Azure CLI.

use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;

use crate::base::error::{Result, refuse};
use crate::base::platform::programs;
use crate::base::project::Project;
use crate::base::project::variables::{self, Source};
use crate::services::http::{Method, Patience, Request};
use crate::trackers::required;
use crate::trackers::rest_client::{Credential, Grant, encoded};

/// Azure DevOps, as Microsoft Entra knows it.
const RESOURCE: &str = "499b84ac-1321-427f-aa17-267ca6975798";
const AUTHORITY: &str = "https://login.microsoftonline.com";
const CLI_PATIENCE: Duration = Duration::from_secs(60);

/// Takes the first that is set up, and returns it with what to do if it is refused.
pub fn credential(project: &Project, address: Source) -> Result<(Credential, &'static str)> {
    if let Some(pat) = variables::get(project, "ADO_PAT") {
        let credential = Credential::basic("", pat.credential_for(address)?.trim());
        return Ok((credential, "check that ADO_PAT is right and has not expired"));
    }
    if let Some(secret) = variables::get(project, "AZURE_CLIENT_SECRET") {
        let request = token_request(project, &secret, address)?;
        let remedy = "check AZURE_CLIENT_ID, AZURE_CLIENT_SECRET and AZURE_TENANT_ID";
        let issue = move |_: Option<&str>, patience: &Patience| {
            Ok(Grant::ask(&request, patience, remedy)?.access_token)
        };
        return Ok((Credential::Issued(Box::new(issue)), "add the principal to the organization"));
    }
    if address == Source::Project {
        refuse!(
            NotAllowed,
            "the Azure CLI's sign-in is not sent to an address from the project's files; set \
             ADO_ORGANIZATION_URL in your environment, or ADO_PAT in .env"
        );
    }
    Ok((Credential::Issued(Box::new(|_, _| cli_token())), "run `az login`, or set ADO_PAT"))
}

fn token_request(
    project: &Project,
    secret: &variables::Variable,
    address: Source,
) -> Result<Request> {
    let client = required(project, "AZURE_CLIENT_ID", "the service principal's application id")?;
    let tenant = required(project, "AZURE_TENANT_ID", "the service principal's directory id")?;
    let authority = variables::get(project, "AZURE_AUTHORITY_HOST");
    // The secret goes to the one address, and the token that it buys to the other.
    secret.credential_for(authority.as_ref().map_or(Source::User, |host| host.source))?;
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "client_credentials")
        .append_pair("client_id", &client.value)
        .append_pair("client_secret", secret.credential_for(address)?.trim())
        .append_pair("scope", &format!("{RESOURCE}/.default"))
        .finish();
    let host = authority.as_ref().map_or(AUTHORITY, |host| host.value.trim().trim_end_matches('/'));
    let scheme = if host.contains("://") { "" } else { "https://" };
    let url = format!("{scheme}{host}/{}/oauth2/v2.0/token", encoded(&tenant.value));
    Ok(Request::new(Method::POST, &url)?.body("application/x-www-form-urlencoded", form).secret())
}

/// The CLI is not run as a job, since a job's output is kept in a log.
fn cli_token() -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Printed {
        access_token: String,
    }

    let args = ["account", "get-access-token", "--resource", RESOURCE, "--output", "json"];
    // The CLI is Python, which would import modules from a cloned project's folder.
    let mut command = programs::command("az".as_ref(), &args, "/".as_ref(), &[]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let Ok(mut cli) = command.spawn() else {
        refuse!(
            InvalidConfig,
            "set ADO_PAT, or a service principal's AZURE_CLIENT_ID, AZURE_CLIENT_SECRET and \
             AZURE_TENANT_ID, or install the Azure CLI and run `az login`"
        );
    };

    let stdout = cli.stdout.take();
    let (sender, output) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut printed = Vec::new();
        stdout?.read_to_end(&mut printed).ok()?;
        sender.send(printed).ok()
    });
    let printed = output.recv_timeout(CLI_PATIENCE).unwrap_or_default();
    let _ = cli.kill().and_then(|()| cli.wait());
    match serde_json::from_slice::<Printed>(&printed) {
        Ok(printed) => Ok(printed.access_token),
        Err(_) => {
            refuse!(AuthFailed, "the Azure CLI gave no token; run `az login`, or set ADO_PAT")
        }
    }
}
