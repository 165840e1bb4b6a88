//! `moorline serve`, called by the real API server. No pods run, so the registration names a URL
//! and not the Service.

use std::ops::{Deref, DerefMut};
use std::process::Command;

use serde_json::{Value, json};

use super::server::Server;
use super::{Cluster, eventually_ok, moorline};

const REGISTRATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const PROBE: &str = "moorline-test/probe";

/// Stops when dropped, and stays registered: call [`Cluster::unregister`], or start another.
pub struct Webhook(Server);

impl Webhook {
    /// `flags` go to both `serve` and `install`: the policy flags, `--mode` and the like.
    /// On return its caches hold all that the cluster held before, and the API server calls it.
    pub fn start(cluster: &Cluster, flags: &[&str]) -> Self {
        let server = Server::start(&mut serve(cluster, flags));
        cluster.register(flags, &server.url("/validate"), &server.authority);
        Self(server)
    }
}

impl Deref for Webhook {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

impl DerefMut for Webhook {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.0
    }
}

/// With the administrator's permissions.
pub fn serve(cluster: &Cluster, flags: &[&str]) -> Command {
    let mut command = moorline();
    command
        .args(["serve", "--kubeconfig"])
        .arg(cluster.kubeconfig())
        .args(flags);
    command
}

/// What `moorline install` prints.
pub fn install(flags: &[&str]) -> String {
    let output = moorline().arg("install").args(flags).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

impl Cluster {
    /// The objects of a manifest, as kubectl reads them.
    pub fn parse(&self, yaml: &str) -> Vec<Value> {
        let output = self.try_kubectl(
            &["label", "--local", "-f", "-", "-o", "json", "absent-"],
            yaml,
        );
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    /// Puts in force the registration that `install` prints for these flags, in place of any other.
    pub fn register(&self, flags: &[&str], url: &str, authority: &str) {
        let registration = self.parse(&install(flags)).pop().unwrap();
        self.register_as(registration, url, authority);
    }

    pub fn register_as(&self, mut registration: Value, url: &str, authority: &str) {
        let client =
            json!({"url": url, "caBundle": data_encoding::BASE64.encode(authority.as_bytes())});
        let webhooks = registration["webhooks"].as_array_mut().unwrap();
        for webhook in webhooks.iter_mut() {
            webhook["clientConfig"] = client.clone();
        }
        // It fails on one object alone, to show when the API server has taken up this registration.
        let name = format!("probe-{}.moorline.test", fastrand::u32(..));
        webhooks.push(json!({
            "name": name, "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": format!("{url}/absent")},
            "objectSelector": {"matchLabels": {PROBE: "true"}},
            "rules": [{
                "apiGroups": [""], "apiVersions": ["v1"], "resources": ["events"],
                "operations": ["CREATE"],
            }],
        }));
        self.api.delete(&format!("{REGISTRATIONS}/moorline")).ok();
        self.api.create(REGISTRATIONS, &registration).unwrap();
        eventually_ok("the registration is in force", || match self.probe() {
            Err(refusal) if refusal.contains(&name) => Ok(()),
            other => Err(other),
        });
    }

    /// Returns when the API server no longer calls the webhook.
    pub fn unregister(&self) {
        self.api
            .delete(&format!("{REGISTRATIONS}/moorline"))
            .unwrap();
        eventually_ok("the registration is gone", || self.probe());
    }

    fn probe(&self) -> Result<Value, String> {
        let event = json!({
            "metadata": {"name": "probe", "labels": {PROBE: "true"}},
            "involvedObject": {"namespace": "default"},
        });
        self.api
            .create("/api/v1/namespaces/default/events?dryRun=All", &event)
    }
}
