//! Several replicas, while things break around them.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use super::traffic::{CLIENTS, POLICY, Traffic};
use super::{MANAGED, SECRET, agent, authority, managed};
use crate::harness::server::{Server, certificate, mount};
use crate::harness::{Cluster, eventually, serve};

/// Stands for a Service: each connection goes to the next endpoint that takes it.
struct Service {
    address: SocketAddr,
    endpoints: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Service {
    fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let endpoints = Arc::new(Mutex::new(Vec::<String>::new()));
        let shared = endpoints.clone();
        runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                shared.lock().unwrap().reverse();
                let endpoints = shared.lock().unwrap().clone();
                tokio::spawn(async move {
                    for endpoint in endpoints {
                        if let Ok(mut replica) = TcpStream::connect(endpoint).await {
                            tokio::io::copy_bidirectional(&mut client, &mut replica)
                                .await
                                .ok();
                            return;
                        }
                    }
                });
            }
        });
        Self {
            address,
            endpoints,
            _runtime: runtime,
        }
    }

    fn route_to(&self, replicas: &[&Server]) {
        *self.endpoints.lock().unwrap() = replicas
            .iter()
            .map(|replica| replica.address.clone())
            .collect();
    }
}

#[test]
fn two_replicas_give_no_wrong_verdict_whatever_breaks() {
    let mut cluster = Cluster::start();
    let service = Service::start();
    cluster.api.create_namespace("moorline");
    let volume = cluster.folder().join("volume");
    mount(&volume, &[("p.rego", POLICY)]);
    let policies = ["-p", volume.to_str().unwrap()];
    let flags = [
        &policies[..],
        &MANAGED,
        &["--tls-lifetime=100s", "--poll=100ms", "--drain-delay=2s"],
    ]
    .concat();
    let [mut first, mut second] = [(); 2].map(|()| managed(&cluster, &mut serve(&cluster, &flags)));
    service.route_to(&[&first, &second]);
    cluster.register(
        &policies,
        &format!("https://{}/validate", service.address),
        &first.authority,
    );
    let traffic = Traffic::start(&cluster.api);
    assert_eq!(traffic.settle(), [""; 0]);

    let loaded = [&first, &second].map(|replica| replica.events("certificate loaded").len());
    cluster.api.patch(SECRET, &json!({"data": null})).unwrap();
    for (replica, before) in [&mut first, &mut second].into_iter().zip(loaded) {
        eventually("the certificate is rotated", || {
            replica.events("certificate loaded").len() > before
        });
        replica.trust(&authority(&cluster));
    }
    assert_eq!(traffic.settle(), [""; 0], "while the certificate rotated");

    // A rollout, which also makes the API server shake hands under the new certificate.
    let mut third = managed(&cluster, &mut serve(&cluster, &flags));
    service.route_to(&[&second, &third]);
    first.terminate();
    assert!(first.child.wait().unwrap().success());
    assert_eq!(traffic.settle(), [""; 0], "while a replica drained");

    mount(&volume, &[("p.rego", "package main\ndeny contains if {")]);
    [&second, &third]
        .iter()
        .for_each(|replica| replica.wait_for_metric("reload_failing", |failing| failing == 1.0));
    assert_eq!(traffic.settle(), [""; 0], "while the policy was broken");

    second.child.kill().unwrap();
    let in_flight = traffic.settle();
    assert!(in_flight.len() <= CLIENTS, "{in_flight:?}");

    cluster.stop_api_server();
    third.wait_for_metric("inventory_age_seconds", |age| age > 0.0);
    third.wait_until_ready();
    assert!(third.create(&agent("default", "a", false)).denial.is_some());
    cluster.start_api_server();
    traffic.settle();
    cluster
        .api
        .create_node(&json!({"metadata": {"name": "n1"}}))
        .unwrap();
    third.trust(&authority(&cluster));
    third.wait_for_metric(r#"inventory_objects{kind="Node"}"#, |nodes| nodes == 1.0);
    third.wait_for_metric("inventory_age_seconds", |age| age == 0.0);
    assert_eq!(traffic.settle(), [""; 0], "after the API server came back");
}

fn time(event: &serde_json::Value, key: &str) -> jiff::Timestamp {
    event[key].as_str().unwrap().parse().unwrap()
}

#[test]
fn replicas_that_race_share_one_certificate_and_renew_it_in_time() {
    let cluster = Cluster::start();
    cluster.api.create_namespace("moorline");
    let flags = [&MANAGED[..], &["--tls-lifetime=24s"]].concat();
    let replicas = std::thread::scope(|scope| {
        let starts = [(); 3].map(|()| {
            scope.spawn(|| Server::start_with_own_certificate(&mut serve(&cluster, &flags)))
        });
        starts.map(|start| start.join().unwrap())
    });
    let served = replicas.each_ref().map(|replica| {
        eventually("it is renewed", || {
            replica.events("certificate loaded").len() > 1
        });
        let loaded = replica.events("certificate loaded");
        assert!(
            time(&loaded[1], "timestamp") < time(&loaded[0], "expires"),
            "{}",
            replica.log()
        );
        [time(&loaded[0], "expires"), time(&loaded[1], "expires")]
    });
    assert_eq!(served, [served[0]; 3]);
    assert_eq!(
        replicas
            .iter()
            .map(|replica| replica.events("certificate issued").len())
            .sum::<usize>(),
        2
    );

    // A Secret that someone else filled is never written to.
    drop(replicas);
    cluster.api.delete(SECRET).unwrap();
    let (own, key) = certificate();
    let data = json!({"tls.crt": own, "tls.key": key});
    let secret = json!({"metadata": {"name": "moorline-tls"}, "stringData": data});
    let created = cluster
        .api
        .create("/api/v1/namespaces/moorline/secrets", &secret)
        .unwrap();
    let replica = Server::start_with_own_certificate(&mut serve(&cluster, &flags));
    eventually("it says why", || {
        replica.log().contains("did not issue and will not replace")
    });
    assert_eq!(cluster.api.get(SECRET).unwrap(), created);
}

fn grant_all_to_default_account(cluster: &Cluster) {
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "all",
        "--clusterrole=cluster-admin",
        "--serviceaccount=default:default",
    ]);
}

#[test]
fn it_is_not_ready_until_it_may_list_all_that_rules_need() {
    let cluster = Cluster::start();
    let mut command = crate::harness::moorline();
    let server = Server::start_unready(
        command
            .args(["serve", "--kubeconfig"])
            .arg(cluster.kubeconfig_of("default", "default")),
    );
    eventually("it names the missing right", || {
        server.log().contains("nodes is forbidden")
    });
    assert_eq!(
        ["/healthz", "/readyz"].map(|path| server.get(path).unwrap().0),
        [200, 503]
    );
    assert_eq!(
        server
            .post(crate::harness::server::creation(&agent("default", "a", true)).to_string())
            .unwrap()
            .0,
        503
    );
    grant_all_to_default_account(&cluster);
    server.wait_until_ready();
}

#[test]
fn policies_that_wait_for_a_list_come_into_force_although_later_ones_are_broken() {
    let cluster = Cluster::start();
    let folder = tempfile::tempdir().unwrap();
    let volume = folder.path().join("policies");
    let install = |policy: &str| mount(&volume, &[("p.rego", &format!("package main\n{policy}"))]);
    install("deny contains \"never\" if false");
    let server = Server::start(
        crate::harness::moorline()
            .args(["serve", "--no-builtin", "--kubeconfig"])
            .arg(cluster.kubeconfig_of("default", "default"))
            .arg("-p")
            .arg(&volume),
    );

    install("deny contains name if data.inventory.namespace[_].v1.ConfigMap[name].data.stop");
    eventually("it names the missing right", || {
        server.log().contains("configmaps is forbidden")
    });
    install("deny contains if {");
    server.wait_for_metric("reload_failing", |failing| failing == 1.0);
    grant_all_to_default_account(&cluster);
    server.wait_for_metric(r#"reloads_total{result="success"}"#, |count| count == 1.0);
    assert_eq!(server.metric("reload_failing"), 1.0);

    cluster.kubectl(&["create", "configmap", "freeze", "--from-literal=stop=yes"]);
    eventually("the rule sees the ConfigMap", || {
        let denial = server.create(&agent("default", "a", true)).denial;
        denial.is_some_and(|message| message.contains("freeze"))
    });
}
