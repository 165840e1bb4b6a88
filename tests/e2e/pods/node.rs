//! A cluster of one node that really starts pods, in namespaces that `node.sh` makes for it.
//!
//! Each component runs under the name that it has in production, since the webhook decides by that.

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::server::{certificate_for, wait};
use crate::harness::{Cluster, Options, Process, tool};
use crate::support::Run;

pub const IMAGE: &str = "localhost/moorline:1";
pub const PAUSE_IMAGE: &str = "localhost/pause:1";

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/pods/node.sh");
/// The node's, as the script sets it.
const ADDRESS: &str = "10.200.0.1";
/// The address of the Service `kubernetes`.
const API_SERVICE_ADDRESS: &str = "10.0.0.1";
/// Set for the copy of a test that runs in the namespaces.
const IS_INSIDE: &str = "MOORLINE_TEST_IS_INSIDE";
/// Names another binary for the image, such as a static one.
const BINARY: &str = "MOORLINE_POD_BINARY";
const NEEDS: &str = "the pod tests need root, and the Debian packages that .ci/run installs";

/// Runs the calling test again, as a process in the node's namespaces. There it calls `test`.
pub fn on_a_node(test: fn()) {
    if std::env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    let binary = std::env::var_os(BINARY).unwrap_or(env!("CARGO_BIN_EXE_moorline").into());
    let mut command = Command::new("bash");
    command.arg(SCRIPT).arg(binary);
    command.arg(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        std::thread::current().name().unwrap(),
        "--nocapture",
    ]);
    let run = Run::of(command.env(IS_INSIDE, "true"));
    let output = format!("{}{}", run.stdout, run.stderr);
    assert!(output.contains("running 1 test"), "{NEEDS}:\n{output}");
    assert!(run.status == 0 && output.contains("1 passed"), "{output}");
    print!("{output}");
}

pub struct Node {
    control_loops: Vec<Process>,
    agents: Vec<Process>,
    cluster: Cluster,
    /// Holds the certificate by which pods know the API server.
    files: TempDir,
}

impl Node {
    /// Returns when the node is ready. The flags are for the API server.
    pub fn start(flags: &[String]) -> Self {
        let files = TempDir::new().unwrap();
        let mut flags = flags.to_vec();
        flags.extend(reachable_by_pods(files.path()));
        // Here kube-proxy serves the cluster IPs, as in most clusters.
        flags.push("--enable-aggregator-routing=false".into());
        let flags = flags.into_iter().map(|flag| ("kube-apiserver", flag));
        let cluster = Cluster::with(Options {
            flags: flags.collect(),
            ..Options::default()
        });
        let mut node = Self {
            control_loops: Vec::new(),
            agents: Vec::new(),
            cluster,
            files,
        };
        node.agents = vec![node.kubelet(), node.kube_proxy()];
        node.control_loops = vec![node.controller_manager(), node.scheduler()];
        node.wait_for("/api/v1/nodes/node", |node| {
            is_ready(node) && node["spec"]["taints"].is_null()
        });
        node
    }

    /// Kills the API server, the controller manager and the scheduler, and starts them again.
    pub fn restart_control_plane(&mut self) {
        self.control_loops.clear();
        self.cluster.stop_api_server();
        self.cluster.start_api_server();
        self.control_loops = vec![self.controller_manager(), self.scheduler()];
    }

    /// Waits until the API server has an object or a list at this path that `is_wanted`.
    #[track_caller]
    pub fn wait_for(&self, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        wait(path, || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            let found = self.api.get(path)?;
            if is_wanted(&found) {
                Ok(found)
            } else {
                Err(found.to_string())
            }
        })
    }

    fn controller_manager(&self) -> Process {
        let mut command = self.component("kube-controller-manager", &[]);
        command.args(["--secure-port=0", "--leader-elect=false"]);
        command.args(["--use-service-account-credentials", "--kube-api-qps=200"]);
        command.arg("--service-account-private-key-file=accounts.key");
        command.arg("--flex-volume-plugin-dir=flex");
        command
            .arg("--root-ca-file")
            .arg(self.files.path().join("pods.crt"));
        self.spawn("kube-controller-manager", command)
    }

    fn scheduler(&self) -> Process {
        let mut command = self.component("kube-scheduler", &[]);
        command.args(["--secure-port=0", "--leader-elect=false"]);
        self.spawn("kube-scheduler", command)
    }

    /// It leaves alone the settings that are the whole machine's.
    fn kube_proxy(&self) -> Process {
        let mut command = self.component("kube-proxy", &[]);
        command.args([
            "--proxy-mode=nftables",
            "--masquerade-all",
            "--oom-score-adj=0",
        ]);
        command.arg("--conntrack-max-per-core=0");
        command.arg("--conntrack-tcp-timeout-established=0");
        command.arg("--conntrack-tcp-timeout-close-wait=0");
        self.spawn("kube-proxy", command)
    }

    fn kubelet(&self) -> Process {
        let config = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
            "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "failSwapOn": false,
            "oomScoreAdj": 0, "makeIPTablesUtilChains": false,
            "localStorageCapacityIsolation": false, "evictionHard": {"memory.available": "10Mi"},
            "syncFrequency": "3s", "resolvConf": "", "volumePluginDir": self.folder().join("flex"),
            "featureGates": {"KubeletInUserNamespace": true},
            "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
            "authorization": {"mode": "AlwaysAllow"},
        });
        fs::write(self.folder().join("kubelet.json"), config.to_string()).unwrap();
        let mut command = self.command_as("kubelet", "system:node:node", &["system:nodes"]);
        command.args(["--config=kubelet.json", "--node-ip", ADDRESS]);
        self.spawn("kubelet", command)
    }

    fn component(&self, program: &str, groups: &[&str]) -> Command {
        self.command_as(program, &format!("system:{program}"), groups)
    }

    fn command_as(&self, program: &str, user: &str, groups: &[&str]) -> Command {
        let mut credentials = self.admin_credentials();
        credentials["as"] = user.into();
        credentials["as-groups"] = groups.into();
        let mut command = tool(program);
        command.env_clear().current_dir(self.folder());
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.arg("--kubeconfig");
        command.arg(self.kubeconfig_with(program, credentials));
        command
    }

    fn admin_credentials(&self) -> Value {
        let kubeconfig: Value =
            serde_json::from_slice(&fs::read(self.kubeconfig()).unwrap()).unwrap();
        kubeconfig["users"][0]["user"].clone()
    }

    fn spawn(&self, program: &str, mut command: Command) -> Process {
        Process::start(&mut command, self.folder().join(format!("{program}.log")))
    }

    fn print(&self, kubectl: &str) {
        let output = self.try_kubectl(&Vec::from_iter(kubectl.split(' ')), "");
        eprintln!("{}", String::from_utf8_lossy(&output.stdout));
    }
}

impl Deref for Node {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for Node {
    /// Nothing can be looked into afterwards, so a test that fails shows the state of the cluster.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        self.print("get pods --all-namespaces --output=wide");
        self.print("get events --all-namespaces --field-selector=type=Warning");
        self.print("logs --namespace=moorline --selector=app.kubernetes.io/name --prefix");
        for process in self.control_loops.iter().chain(&self.agents) {
            let log = process.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("{}\n", lines[lines.len().saturating_sub(5)..].join("\n"));
        }
    }
}

/// The API server's flags. It gets a second certificate, for the requests of pods.
fn reachable_by_pods(folder: &Path) -> Vec<String> {
    let (certificate, key) = certificate_for(&[ADDRESS, API_SERVICE_ADDRESS]);
    fs::write(folder.join("pods.crt"), certificate).unwrap();
    fs::write(folder.join("pods.key"), key).unwrap();
    let folder = folder.display();
    vec![
        "--bind-address=0.0.0.0".into(),
        format!("--advertise-address={ADDRESS}"),
        format!("--tls-sni-cert-key={folder}/pods.crt,{folder}/pods.key:{ADDRESS}"),
        "--endpoint-reconciler-type=lease".into(),
        "--authorization-mode=Node".into(),
        "--enable-admission-plugins=NodeRestriction".into(),
        "--kubelet-preferred-address-types=InternalIP".into(),
    ]
}

/// Of a Node or a Pod.
pub fn is_ready(object: &Value) -> bool {
    let mut conditions = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}
