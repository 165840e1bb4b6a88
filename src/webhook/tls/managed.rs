//! A certificate that the replicas issue and renew for themselves, with a Secret as their only meeting place.
//!
//! Every write names the version that it read, so of replicas that race, one wins and the others take its result.
//! A new authority joins the old in the `caBundle` a round before any replica serves under it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use super::{Failure, Pair, issue};
use crate::webhook::cache::Cluster;
use crate::webhook::state::State;

/// Marks a Secret whose certificate is ours to replace.
const ISSUED: &str = "moorline/issued";
/// Server-side apply shows this name as the owner of the fields that we write.
const FIELD_MANAGER: &str = "moorline";
const ROUND: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(500);

pub struct Managed {
    pub cluster: Cluster,
    pub namespace: String,
    pub secret: String,
    /// The names that the API server calls the webhook by.
    pub names: Vec<String>,
    /// The ValidatingWebhookConfiguration.
    pub registration: String,
    pub lifetime: Duration,
}

fn entry<'a>(secret: &'a Secret, key: &str) -> &'a [u8] {
    secret
        .data
        .as_ref()
        .and_then(|data| data.get(key))
        .map_or(&[], |bytes| &bytes.0)
}

fn pair(secret: &Secret) -> anyhow::Result<Pair> {
    Pair::parse(entry(secret, "tls.crt"), entry(secret, "tls.key"))
}

fn bundles(registration: &ValidatingWebhookConfiguration) -> impl Iterator<Item = &[u8]> {
    let bundles = registration
        .webhooks
        .iter()
        .flatten()
        .map(|webhook| &webhook.client_config.ca_bundle);
    bundles.map(|bundle| bundle.as_ref().map_or(&[][..], |bytes| &bytes.0))
}

fn lost_a_race(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 409)
}

impl Managed {
    pub(in crate::webhook) fn start(self, state: Arc<State>) {
        self.cluster.runtime.clone().spawn(self.keep(state));
    }

    async fn keep(self, state: Arc<State>) {
        let round = ROUND.min(self.lifetime / 20);
        let (mut failure, mut trusted) = (Failure::default(), None);
        loop {
            let result =
                tokio::time::timeout(ROUND, self.reconcile(&self.cluster.connection.client()))
                    .await;
            let pause = match result.context("the API server did not answer").flatten() {
                Ok(pair) => {
                    let has_spread = trusted
                        .replace(pair.key.cert.clone())
                        .is_some_and(|last| last == pair.key.cert);
                    let has_none = state.metrics.certificate_expiry.get()
                        <= jiff::Timestamp::now().as_second();
                    if has_spread || has_none {
                        pair.serve(&state);
                    }
                    failure.note(&state, None);
                    round
                }
                Err(error) if lost_a_race(&error) => RETRY / 10,
                Err(error) => {
                    failure.note(&state, Some(error));
                    if trusted.is_some() { round } else { RETRY }
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    /// The pair in the Secret, once the registration trusts it.
    async fn reconcile(&self, client: &Client) -> anyhow::Result<Pair> {
        let registrations = Api::<ValidatingWebhookConfiguration>::all(client.clone());
        let about = || format!("ValidatingWebhookConfiguration {}", self.registration);
        // Read before the Secret, so that a bundle from an older Secret can never be written over a newer one.
        let registration = registrations
            .get_opt(&self.registration)
            .await
            .with_context(about)?;
        let secret = self.current_secret(client, registration.as_ref()).await;
        let secret =
            secret.with_context(|| format!("Secret {}/{}", self.namespace, self.secret))?;

        // With no registration, as after an emergency removal, there is nobody to convince.
        let bundle = entry(&secret, "ca.crt");
        if let Some(registration) =
            registration.filter(|found| bundles(found).any(|held| held != bundle))
        {
            let config = json!({"caBundle": ByteString(bundle.to_vec())});
            let webhooks = registration.webhooks.iter().flatten();
            let webhooks: Vec<_> = webhooks
                .map(|webhook| json!({"name": webhook.name, "clientConfig": config}))
                .collect();
            let patch = json!({"metadata": {"resourceVersion": registration.resource_version()}, "webhooks": webhooks});
            let patch = Patch::Strategic(patch);
            let params = PatchParams {
                field_manager: Some(FIELD_MANAGER.into()),
                ..PatchParams::default()
            };
            registrations
                .patch(&self.registration, &params, &patch)
                .await
                .with_context(about)?;
            tracing::info!(registration = self.registration, "caBundle updated");
        }
        pair(&secret)
    }

    async fn current_secret(
        &self,
        client: &Client,
        registration: Option<&ValidatingWebhookConfiguration>,
    ) -> anyhow::Result<Secret> {
        let secrets = Api::<Secret>::namespaced(client.clone(), &self.namespace);
        let mut secret = secrets.get_opt(&self.secret).await?.unwrap_or_default();
        ensure!(
            secret.annotations().contains_key(ISSUED)
                || secret
                    .data
                    .iter()
                    .flatten()
                    .all(|(_, held)| held.0.is_empty()),
            "it holds data that Moorline did not issue and will not replace; mount it, and pass --tls-cert and --tls-key"
        );
        let now = jiff::Timestamp::now();
        let renewal = now.as_second() + (self.lifetime / 3).as_secs() as i64;
        let is_good =
            |pair: Pair| pair.expiry > renewal && issue::covers(&pair.key.cert[0], &self.names);
        if pair(&secret).is_ok_and(is_good) && !entry(&secret, "ca.crt").is_empty() {
            return Ok(secret);
        }

        let issued = issue::issue(&self.names, now.as_second(), self.lifetime)?;
        // If the Secret was emptied, only the registration remembers what the replicas are serving under.
        let known = [issued.authority.as_bytes(), entry(&secret, "ca.crt")];
        let bundle = issue::bundle(
            known
                .into_iter()
                .chain(registration.into_iter().flat_map(bundles)),
            now.as_second(),
        );
        let data = [
            ("ca.crt", bundle),
            ("tls.crt", issued.certificate.into()),
            ("tls.key", issued.key.into()),
        ];
        secret.data = Some(
            data.into_iter()
                .map(|(key, bytes)| (key.to_owned(), ByteString(bytes)))
                .collect(),
        );
        secret
            .annotations_mut()
            .insert(ISSUED.into(), now.to_string());
        secret.metadata.name = Some(self.secret.clone());
        let params = PostParams {
            field_manager: Some(FIELD_MANAGER.into()),
            ..PostParams::default()
        };
        let written = match secret.metadata.resource_version {
            Some(_) => secrets.replace(&self.secret, &params, &secret).await?,
            None => secrets.create(&params, &secret).await?,
        };
        tracing::info!(secret = self.secret, "certificate issued");
        Ok(written)
    }
}
