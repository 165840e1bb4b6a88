//! The webhook's inventory, when the real API server's state or its connections are lost.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::harness::server::Server;
use crate::harness::{Cluster, eventually, eventually_ok, moorline, serve};
use crate::support::{Project, Run};

const NODES: &str = r#"inventory_objects{kind="Node"#;
const AGE: &str = "inventory_age_seconds";

fn create_nodes(cluster: &Cluster, names: &[&str]) {
    for name in names {
        let node = json!({"metadata": {"name": name}});
        cluster.api.create("/api/v1/nodes", &node).unwrap();
    }
}

#[test]
fn a_restore_of_etcd_takes_the_newer_objects_out_of_the_inventory() {
    let mut cluster = Cluster::start();
    create_nodes(&cluster, &["old"]);
    cluster.back_up_etcd();
    let server = Server::start(&mut serve(&cluster, &[]));
    create_nodes(&cluster, &["lost-1", "lost-2", "lost-3"]);
    server.wait_for_metric(NODES, |nodes| nodes == 4.0);

    cluster.restore_etcd();
    server.wait_for_metric(AGE, |age| age == 0.0);
    assert_eq!(server.metric(NODES), 1.0);
    create_nodes(&cluster, &["new"]);
    server.wait_for_metric(NODES, |nodes| nodes == 2.0);
}

/// A TCP proxy on loopback whose connections can go silent without being closed.
struct Relay {
    port: u16,
    state: Arc<RelayState>,
}

#[derive(Default)]
struct RelayState {
    accepted: AtomicUsize,
    /// The connections with a lower number carry nothing.
    silent_below: AtomicUsize,
}

impl Relay {
    fn start(target: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            port: listener.local_addr().unwrap().port(),
            state: Arc::default(),
        };
        let state = relay.state.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let number = state.accepted.fetch_add(1, Ordering::SeqCst);
                let server = TcpStream::connect(&target).unwrap();
                let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
                for (from, to) in [(client, server), back] {
                    let state = state.clone();
                    std::thread::spawn(move || state.carry(number, from, to));
                }
            }
        });
        relay
    }

    fn silence_all(&self) {
        self.state.silent_below.store(usize::MAX, Ordering::SeqCst);
    }

    /// The connections that are open stay silent.
    fn carry_new_connections(&self) {
        let accepted = self.state.accepted.load(Ordering::SeqCst);
        self.state.silent_below.store(accepted, Ordering::SeqCst);
    }
}

impl RelayState {
    fn carry(&self, number: usize, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = [0; 16 * 1024];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            let is_silent = number < self.silent_below.load(Ordering::SeqCst);
            if !is_silent && (length == 0 || to.write_all(&buffer[..length]).is_err()) {
                to.shutdown(Shutdown::Both).ok();
            }
            if length == 0 {
                return;
            }
        }
    }
}

#[test]
fn a_silent_connection_shows_in_the_age_long_before_the_watch_times_out() {
    let cluster = Cluster::start();
    let mut config: Value =
        serde_json::from_slice(&std::fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    let address = &mut config["clusters"][0]["cluster"]["server"];
    let relay = Relay::start(address.as_str().unwrap().replace("https://", ""));
    *address = format!("https://127.0.0.1:{}", relay.port).into();
    let kubeconfig = cluster.folder().join("relayed.kubeconfig");
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    let server = Server::start(moorline().args(["serve", "--kubeconfig"]).arg(kubeconfig));
    create_nodes(&cluster, &["seen"]);
    server.wait_for_metric(NODES, |nodes| nodes == 1.0);

    relay.silence_all();
    create_nodes(&cluster, &["missed"]);
    server.wait_for_metric(AGE, |age| age > 0.0);
    assert!(server.metric(AGE) > 5.0, "the age includes the silence");
    // Each watch has a connection of its own, and notices at a time of its own.
    eventually("the loss of the Nodes' watch is logged", || {
        let losses = server.events("cannot follow the cluster");
        losses.iter().any(|loss| loss["resource"] == "nodes")
    });
    assert!(
        !server.log().contains("nothing came for"),
        "{}",
        server.log()
    );

    relay.carry_new_connections();
    server.wait_for_metric(AGE, |age| age == 0.0);
    assert_eq!(server.metric(NODES), 2.0);
}

const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const WIDGET_DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";
const WIDGET_RULE: &str = r#"# METADATA
# custom:
#   id: widgets
#   kinds: [Widget.example.com]
#   inventory: [Widget.example.com]
package widgets

deny contains "it is a widget" if input.kind == "Widget"
"#;

fn create_widget(cluster: &Cluster, name: &str, depth: usize) {
    let spec = (0..depth).fold(json!({}), |inner, _| json!({"inner": inner}));
    let widget = json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "spec": spec,
    });
    eventually_ok("Widgets are served", || {
        cluster.api.create(WIDGETS, &widget)
    });
}

#[test]
fn an_object_that_cannot_be_read_is_named_and_the_others_are_served_and_audited() {
    let cluster = Cluster::start();
    cluster.apply(WIDGET_DEFINITION);
    create_widget(&cluster, "deep", 300);
    create_widget(&cluster, "plain", 1);
    let project = Project::new(&[("rule.rego", WIDGET_RULE)]);

    let mut audit = project.command("audit --no-builtin -p rule.rego -o json --kubeconfig");
    let run = Run::of(audit.arg(cluster.kubeconfig()));
    assert_eq!(run.status, 2);
    assert_eq!(run.findings(), [" widgets plain"]);
    assert_eq!(
        run.errors(),
        ["cannot read Widget default/deep: nested deeper than the limit of 200 levels"]
    );

    let mut command = serve(&cluster, &["--no-builtin", "-p"]);
    let server = Server::start(command.arg(project.path("rule.rego")));
    create_widget(&cluster, "deeper", 400);
    create_widget(&cluster, "later", 1);
    server.wait_for_metric(r#"inventory_objects{kind="Widget"#, |count| count == 2.0);
    assert_eq!(server.metric(AGE), 0.0);
    for name in ["Widget default/deep:", "Widget default/deeper:"] {
        assert!(server.log().contains(name), "{}", server.log());
    }
}
