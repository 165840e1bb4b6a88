//! Finds a registry's login where Docker and Podman keep it. No error repeats a secret.

use docker_credential::{CredentialRetrievalError as LookupError, DockerCredential};

/// Azure's registries, which issue identity tokens, take one as the password of this user.
const IDENTITY_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

pub struct Login {
    pub user: String,
    pub password: String,
}

pub fn find(registry: &str) -> Result<Option<Login>, String> {
    let server = match registry {
        "docker.io" => "https://index.docker.io/v1/",
        other => other,
    };
    let found = match docker_credential::get_credential(server) {
        Err(error) if is_unconfigured(&error) => docker_credential::get_podman_credential(server),
        found => found,
    };
    match found {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(Some(Login { user, password }))
        }
        Ok(DockerCredential::IdentityToken(password)) => Ok(Some(Login {
            user: IDENTITY_TOKEN_USER.to_owned(),
            password,
        })),
        Err(error) if is_unconfigured(&error) => Ok(None),
        Err(LookupError::HelperFailure { stdout, .. })
            if stdout.contains("credentials not found") =>
        {
            Ok(None)
        }
        // What the helper printed may be the secret.
        Err(LookupError::HelperFailure { helper, .. }) => Err(format!(
            "the credential helper {helper} failed for {server}"
        )),
        Err(other) => Err(format!(
            "Docker's credentials for {server} cannot be read: {other}"
        )),
    }
}

fn is_unconfigured(error: &LookupError) -> bool {
    matches!(
        error,
        LookupError::ConfigNotFound
            | LookupError::ConfigReadError
            | LookupError::NoCredentialConfigured
    )
}
