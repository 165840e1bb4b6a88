//! etcd and kube-apiserver, and on request the scheduler and the controllers, in a folder of their
//! own. They listen on loopback only.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{Api, Process, eventually_ok, free_ports, https_client, self_signed};
use crate::tool;

const CONTROL_LOOP_FLAGS: &str = "--kubeconfig=admin.kubeconfig --secure-port=0
    --leader-elect=false --kube-api-qps=2000 --kube-api-burst=4000";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub controllers: bool,
    pub scheduler: bool,
    /// More flags, each with the program that takes it. A later flag wins over ours.
    pub flags: Vec<(&'static str, String)>,
}

/// Everything stops, and its folder goes, when this is dropped.
pub struct Cluster {
    pub api: Api,
    options: Options,
    api_server_flags: Vec<String>,
    api_server: Option<Process>,
    etcd_url: String,
    etcd_flags: Vec<String>,
    /// etcd is the first.
    others: Vec<Process>,
    folder: TempDir,
}

impl Cluster {
    /// Only etcd and the API server.
    pub fn start() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("moorline-cluster-")
            .tempdir()
            .unwrap();
        let [etcd_port, peer_port, port] = free_ports();
        let token = format!("{:032x}", fastrand::u128(..));
        let (certificate, key) = self_signed();
        let accounts = rcgen::KeyPair::generate().unwrap();
        for (name, text) in [
            ("tls.crt", &certificate),
            ("tls.key", &key),
            ("accounts.key", &accounts.serialize_pem()),
            ("accounts.pub", &accounts.public_key_pem()),
            (
                "tokens.csv",
                &format!("{token},admin,admin,system:masters\n"),
            ),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }

        let api = Api {
            client: https_client(&certificate),
            url: format!("https://127.0.0.1:{port}"),
            token,
        };
        let mut cluster = Self {
            api,
            options,
            api_server_flags: api_server_flags(port, etcd_port),
            api_server: None,
            etcd_url: format!("http://127.0.0.1:{etcd_port}"),
            etcd_flags: etcd_flags(etcd_port, peer_port),
            others: Vec::new(),
            folder,
        };
        cluster.kubeconfig_with("admin", json!({"token": cluster.api.token}));
        let etcd = cluster.spawn("etcd", &cluster.etcd_flags);
        cluster.others.push(etcd);
        cluster.start_api_server();
        cluster.api.create_namespace("default");
        cluster.start_control_loops();
        cluster
    }

    pub fn start_scheduler(&mut self) {
        let scheduler = self.spawn("kube-scheduler", &words(CONTROL_LOOP_FLAGS));
        self.others.push(scheduler);
    }

    fn start_control_loops(&mut self) {
        if self.options.scheduler {
            self.start_scheduler();
        }
        if self.options.controllers {
            // No kubelet sends heartbeats, and the plugin folder would otherwise be under /usr.
            let own = "--use-service-account-credentials --root-ca-file=tls.crt
                       --service-account-private-key-file=accounts.key
                       --node-monitor-grace-period=720h --flex-volume-plugin-dir=flex";
            self.others.push(self.spawn(
                "kube-controller-manager",
                &words(&format!("{CONTROL_LOOP_FLAGS} {own}")),
            ));
            self.wait_for("/api/v1/namespaces/kube-public/serviceaccounts/default");
        }
    }

    fn spawn(&self, program: &str, flags: &[String]) -> Process {
        let more = self
            .options
            .flags
            .iter()
            .filter(|(taker, _)| *taker == program)
            .map(|(_, flag)| flag);
        Process::start(
            self.isolated(program).args(flags).args(more),
            self.folder().join(format!("{program}.log")),
        )
    }

    /// With no proxy and no other cluster in its environment.
    fn isolated(&self, program: &str) -> Command {
        let mut command = tool(program);
        command
            .env_clear()
            .env("HOME", self.folder())
            .current_dir(self.folder());
        command
    }

    fn wait_for(&mut self, path: &str) {
        eventually_ok(&format!("the API server has {path}"), || {
            self.api_server
                .iter_mut()
                .chain(&mut self.others)
                .for_each(Process::assert_running);
            self.api.get(path)
        });
    }

    /// Kills it. etcd keeps the cluster's state.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// On the same port as before. Returns when it is ready.
    pub fn start_api_server(&mut self) {
        self.api_server = Some(self.spawn("kube-apiserver", &self.api_server_flags));
        self.wait_for("/readyz");
    }

    /// Saves a snapshot for [`Self::restore_etcd`].
    pub fn back_up_etcd(&self) {
        self.etcdctl(&[
            "--endpoints",
            &self.etcd_url,
            "snapshot",
            "save",
            "backup.db",
        ]);
    }

    /// Takes the cluster back to the snapshot, with the API server stopped meanwhile.
    pub fn restore_etcd(&mut self) {
        self.stop_api_server();
        self.others.remove(0);
        fs::remove_dir_all(self.folder().join("etcd")).unwrap();
        self.etcdctl(&["snapshot", "restore", "backup.db", "--data-dir=etcd"]);
        self.others.insert(0, self.spawn("etcd", &self.etcd_flags));
        self.start_api_server();
    }

    fn etcdctl(&self, args: &[&str]) {
        let output = self.isolated("etcdctl").args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Also a place for a test's own files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The administrator's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("admin.kubeconfig")
    }

    /// Writes a kubeconfig whose `user` entry is this.
    pub fn kubeconfig_with(&self, name: &str, user: serde_json::Value) -> PathBuf {
        let server =
            json!({"server": self.api.url, "certificate-authority": self.folder().join("tls.crt")});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": name}}],
        });
        let path = self.folder().join(format!("{name}.kubeconfig"));
        fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// A token of a ServiceAccount that exists.
    pub fn token(&self, namespace: &str, account: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        self.api.create(&path, &json!({"spec": {}})).unwrap()["status"]["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A kubeconfig with the permissions of a ServiceAccount that exists.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        self.kubeconfig_with(
            &format!("{namespace}.{account}"),
            json!({"token": self.token(namespace, account)}),
        )
    }

    /// Runs kubectl as the administrator, whatever comes of it.
    pub fn try_kubectl(&self, args: &[&str], stdin: &str) -> Output {
        let mut command = self.isolated("kubectl");
        command
            .arg("--kubeconfig")
            .arg(self.kubeconfig())
            .args(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(stdin.as_bytes()));
            child.wait_with_output().unwrap()
        })
    }

    /// Leaves kubectl running, for a command that may never end.
    pub fn start_kubectl(&self, args: &[&str]) -> Process {
        let mut command = self.isolated("kubectl");
        command
            .arg("--kubeconfig")
            .arg(self.kubeconfig())
            .args(args);
        Process::start(&mut command, self.folder().join(args.join("_") + ".log"))
    }

    /// Must succeed. Returns what it printed.
    #[track_caller]
    pub fn kubectl(&self, args: &[&str]) -> String {
        let output = self.try_kubectl(args, "");
        assert!(
            output.status.success(),
            "kubectl {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// `kubectl apply`. Either way it returns standard error, with the warnings and the refusals.
    pub fn try_apply(&self, yaml: &str) -> Result<String, String> {
        let output = self.try_kubectl(&["apply", "-f", "-"], yaml);
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            Ok(stderr)
        } else {
            Err(stderr)
        }
    }

    /// Must succeed. Returns the warnings.
    #[track_caller]
    pub fn apply(&self, yaml: &str) -> String {
        self.try_apply(yaml).unwrap()
    }
}

fn etcd_flags(client_port: u16, peer_port: u16) -> Vec<String> {
    let clients = format!("http://127.0.0.1:{client_port}");
    let peers = format!("http://127.0.0.1:{peer_port}");
    words(&format!(
        "--data-dir=etcd --unsafe-no-fsync
         --listen-client-urls={clients} --advertise-client-urls={clients}
         --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
         --initial-cluster=default={peers}"
    ))
}

/// The endpoint reconciler is off because Endpoints refuse a loopback address. The watch cache is
/// off because it needs a newer etcd than some systems have. Services are reached by their
/// endpoints, because a call to a cluster IP that no kube-proxy serves would leave the machine.
fn api_server_flags(port: u16, etcd_port: u16) -> Vec<String> {
    words(&format!(
        "--etcd-servers=http://127.0.0.1:{etcd_port}
         --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
         --tls-cert-file=tls.crt --tls-private-key-file=tls.key --cert-dir=.
         --token-auth-file=tokens.csv --authorization-mode=RBAC --anonymous-auth=false
         --allow-privileged --service-cluster-ip-range=10.0.0.0/24
         --service-account-key-file=accounts.pub --service-account-signing-key-file=accounts.key
         --service-account-issuer=https://127.0.0.1:{port}
         --endpoint-reconciler-type=none --watch-cache=false --enable-aggregator-routing"
    ))
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
