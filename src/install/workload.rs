//! The replicas, and what keeps one of them answering.

use serde_json::{Value as Json, json};

use super::files::MOUNT;
use super::{Installation, Issuer, NAME, TLS_SECRET, labels};

const PORT: u16 = 8443;
const PRIORITY_CLASS: &str = "system-cluster-critical";
const TLS_MOUNT: &str = "/var/run/moorline/tls";
const REGISTRY_MOUNT: &str = "/var/run/moorline/registry";

impl Installation {
    pub(super) fn workload(&self) -> [Json; 4] {
        let selector = json!({"matchLabels": labels()});
        // GKE admits the priority class only in a namespace that has a quota for it.
        let scope =
            json!({"scopeName": "PriorityClass", "operator": "In", "values": [PRIORITY_CLASS]});
        let quota = json!({"hard": {"pods": "1G"}, "scopeSelector": {"matchExpressions": [scope]}});

        let ports = json!([{"name": "https", "port": 443, "targetPort": "https"}]);
        let mut service = self.local(
            "v1",
            "Service",
            NAME,
            json!({"spec": {"selector": labels(), "ports": ports}}),
        );
        if matches!(self.issuer, Issuer::OpenShift) {
            service["metadata"]["annotations"] =
                json!({"service.beta.openshift.io/serving-cert-secret-name": TLS_SECRET});
        }
        let deployment = json!({
            "replicas": self.replicas,
            "selector": selector,
            "strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
            "template": {"metadata": {"labels": labels()}, "spec": self.pod()},
        });
        let budget = json!({"selector": selector, "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"});
        [
            self.local("v1", "ResourceQuota", NAME, json!({"spec": quota})),
            service,
            self.local("apps/v1", "Deployment", NAME, json!({"spec": deployment})),
            self.local(
                "policy/v1",
                "PodDisruptionBudget",
                NAME,
                json!({"spec": budget}),
            ),
        ]
    }

    fn pod(&self) -> Json {
        let spread = ["kubernetes.io/hostname", "topology.kubernetes.io/zone"].map(|key| {
            let selector = json!({"matchLabels": labels()});
            json!({"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": selector})
        });
        let (mut volumes, mut mounts, mut env) = (Vec::new(), Vec::new(), Vec::new());
        let mut mount = |name: &str, path: &str, mut source: Json| {
            source["name"] = name.into();
            volumes.push(source);
            mounts.push(json!({"name": name, "mountPath": path, "readOnly": true}));
        };
        if !self.files.is_empty() {
            mount(
                "policies",
                MOUNT,
                json!({"configMap": {"name": NAME, "items": self.files.items()}}),
            );
        }
        if !matches!(self.issuer, Issuer::Moorline) {
            mount(
                "tls",
                TLS_MOUNT,
                json!({"secret": {"secretName": TLS_SECRET}}),
            );
        }
        if let Some(secret) = &self.registry_secret {
            let items = json!([{"key": ".dockerconfigjson", "path": "config.json"}]);
            mount(
                "registry",
                REGISTRY_MOUNT,
                json!({"secret": {"secretName": secret, "items": items}}),
            );
            env.push(json!({"name": "DOCKER_CONFIG", "value": REGISTRY_MOUNT}));
        }
        let probe = |path: &str, period: u32, failures: u32| {
            let get = json!({"path": path, "port": "https", "scheme": "HTTPS"});
            json!({"httpGet": get, "periodSeconds": period, "timeoutSeconds": 3, "failureThreshold": failures})
        };
        json!({
            "serviceAccountName": NAME,
            "priorityClassName": PRIORITY_CLASS,
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "topologySpreadConstraints": spread,
            // No user id: the image has one, and OpenShift assigns its own.
            "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
            "volumes": volumes,
            "containers": [{
                "name": NAME,
                "image": self.image,
                "args": self.args(),
                "env": env,
                "ports": [{"name": "https", "containerPort": PORT}],
                "readinessProbe": probe("/readyz", 5, 3),
                "livenessProbe": probe("/healthz", 10, 12),
                "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "1Gi"}},
                "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "readOnlyRootFilesystem": true,
                    "capabilities": {"drop": ["ALL"]},
                },
                "volumeMounts": mounts,
            }],
        })
    }

    fn args(&self) -> Vec<String> {
        let tls = match self.issuer {
            Issuer::Moorline => [
                format!("--tls-secret={}/{TLS_SECRET}", self.namespace),
                format!("--tls-name={}", self.host()),
            ],
            _ => [
                format!("--tls-cert={TLS_MOUNT}/tls.crt"),
                format!("--tls-key={TLS_MOUNT}/tls.key"),
            ],
        };
        // With no CPU limit it would start a thread, and an interpreter, for each CPU of the node.
        let own = [
            "serve".to_owned(),
            format!("--listen=:{PORT}"),
            "--threads=4".to_owned(),
        ];
        let args = own
            .iter()
            .chain(&tls)
            .chain(&self.admission_args)
            .chain(&self.policy_args);
        // The kubelet expands `$(NAME)`.
        args.map(|arg| arg.replace('$', "$$")).collect()
    }
}
