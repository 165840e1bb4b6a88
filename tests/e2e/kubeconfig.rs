//! Kubeconfigs and environments with which the real kubectl reaches a real API server.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, moorline};
use crate::support::{Project, Run};
use crate::tool;

struct Setup {
    cluster: Cluster,
    project: Project,
    /// The administrator's kubeconfig.
    admin: Value,
}

impl Setup {
    /// The cluster trusts client certificates from the project's `ca.crt`.
    fn start() -> Self {
        let project = Project::new(&[]);
        openssl(
            &project,
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.crt",
        );
        let flag = format!("--client-ca-file={}", project.path("ca.crt").display());
        Self::with(project, flag)
    }

    /// `flag` is for the API server.
    fn with(project: Project, flag: String) -> Self {
        let cluster = Cluster::with(Options {
            flags: vec![("kube-apiserver", flag)],
            ..Options::default()
        });
        let admin = serde_json::from_slice(&std::fs::read(cluster.kubeconfig()).unwrap()).unwrap();
        Self {
            cluster,
            project,
            admin,
        }
    }

    /// Writes `config`: the administrator's, with more in its cluster, and perhaps another user.
    fn configure(&self, cluster: Value, user: Option<Value>) {
        let mut config = self.admin.clone();
        for (key, value) in cluster.as_object().unwrap() {
            config["clusters"][0]["cluster"][key] = value.clone();
        }
        if let Some(user) = user {
            config["users"][0]["user"] = user;
        }
        self.project.write("config", config.to_string());
    }

    /// `127.0.0.1:PORT`.
    fn address(&self) -> String {
        let server = &self.admin["clusters"][0]["cluster"]["server"];
        server.as_str().unwrap().replace("https://", "")
    }

    fn run(&self, mut command: Command, arguments: &str, environment: &[(&str, &str)]) -> Run {
        command
            .args(arguments.split(' '))
            .current_dir(self.project.path(""))
            .env_clear()
            .env("HOME", self.cluster.folder())
            .env("KUBECONFIG", "config")
            .envs(environment.iter().copied());
        Run::of(&mut command)
    }

    fn audit(&self, environment: &[(&str, &str)]) -> Run {
        self.run(moorline(), "audit -o json", environment)
    }

    /// Moorline's errors, where kubectl works.
    #[track_caller]
    fn errors(&self, environment: &[(&str, &str)]) -> String {
        let kubectl = self.run(tool("kubectl"), "get --raw /api/v1/nodes", environment);
        assert_eq!(kubectl.status, 0, "{kubectl:?}");
        self.audit(environment).errors().concat()
    }

    /// Makes the user a cluster administrator, by a certificate without extensions for this key.
    fn use_certificate(&self, key_command: &str) {
        openssl(&self.project, key_command);
        let subject = "/O=system:masters/CN=me";
        openssl(
            &self.project,
            &format!("req -new -key me.key -subj {subject} -out me.csr"),
        );
        // OpenSSL 3.2 and later write version 1 only when asked.
        let help = tool("openssl").args(["req", "-help"]).output().unwrap();
        let help = [help.stdout, help.stderr].concat();
        let sign = if String::from_utf8_lossy(&help).contains("-x509v1") {
            "req -x509v1 -config /dev/null"
        } else {
            "x509 -req -set_serial 1"
        };
        openssl(
            &self.project,
            &format!("{sign} -in me.csr -CA ca.crt -CAkey ca.key -out me.crt"),
        );
        let user = json!({"client-certificate": "me.crt", "client-key": "me.key"});
        self.configure(json!({}), Some(user));
    }
}

#[track_caller]
fn openssl(project: &Project, arguments: &str) -> String {
    let mut command = tool("openssl");
    let run = Run::of(
        command
            .args(arguments.split(' '))
            .current_dir(project.path("")),
    );
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout
}

#[test]
fn credentials_that_kubectl_takes_work_or_are_refused_with_a_cure() {
    let setup = Setup::start();
    let token = setup.admin["users"][0]["user"]["token"].as_str().unwrap();
    for ending in ["\n", "\r\n"] {
        setup.project.write("token", format!("{token}{ending}"));
        setup.configure(
            json!({}),
            Some(json!({"tokenFile": "token", "token": "old"})),
        );
        assert_eq!(setup.errors(&[]), "");
    }
    for key in [
        "genrsa -out me.key 2048",
        "ecparam -name prime256v1 -genkey -out me.key",
        "genpkey -algorithm ed25519 -out me.key",
    ] {
        setup.use_certificate(key);
        let certificate = openssl(&setup.project, "x509 -in me.crt -noout -text");
        assert!(certificate.contains("Version: 1 "), "{certificate}");
        assert_eq!(setup.errors(&[]), "", "{key}");
    }
    openssl(&setup.project, "genrsa -out me.key 2048");
    let mismatch = setup.audit(&[]).errors().concat();
    assert!(mismatch.contains("is not the key of"), "{mismatch}");

    setup.use_certificate("ecparam -name secp521r1 -genkey -out me.key");
    let refusal = setup.errors(&[]);
    assert!(refusal.contains("cannot use P-521 keys"), "{refusal}");
    assert!(refusal.contains("kubectl proxy"), "{refusal}");
}

#[test]
fn a_server_with_a_p521_key_is_named_as_the_cause() {
    let project = Project::new(&[]);
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -keyout sni.key";
    let name = "-subj /CN=sni.invalid -addext subjectAltName=DNS:sni.invalid";
    openssl(&project, &format!("req -x509 {key} {name} -out sni.crt"));
    let folder = project.path("");
    let flag = format!("--tls-sni-cert-key={0}sni.crt,{0}sni.key", folder.display());
    let setup = Setup::with(project, flag);
    let trust = json!({"tls-server-name": "sni.invalid", "certificate-authority": "sni.crt"});
    setup.configure(trust, None);
    let refusal = setup.errors(&[]);
    assert!(refusal.contains("cannot use P-521 keys"), "{refusal}");
}

/// An HTTP proxy on loopback that leads every tunnel to `target`, and reports each request's head.
fn start_proxy(target: String) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, heads) = mpsc::channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            sender
                .send(lines.take_while(|line| !line.is_empty()).collect())
                .ok();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok();
            let server = TcpStream::connect(&target).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (address, heads)
}

#[test]
fn the_server_is_found_and_reached_as_kubectl_does_it() {
    let setup = Setup::start();
    setup.configure(json!({}), None);
    setup.project.write("empty", "current-context: \"\"");
    assert_eq!(setup.errors(&[("KUBECONFIG", "absent:empty::config")]), "");

    setup.configure(json!({"server": setup.address()}), None);
    let refusal = setup.audit(&[]).errors().concat();
    assert!(
        refusal.contains("write it as https://HOST:PORT"),
        "{refusal}"
    );

    let (proxy, heads) = start_proxy(setup.address());
    let with_login = format!("http://me:a%40b@{proxy}");
    let environment = [("HTTPS_PROXY", &*with_login), ("NO_PROXY", "<local>,")];
    setup.configure(json!({}), None);
    assert_eq!(setup.errors(&environment), "");
    assert_eq!(heads.try_iter().count(), 0, "loopback is reached directly");

    // Only the proxy knows this name.
    let remote = json!({"server": "https://cluster.invalid", "tls-server-name": "localhost"});
    setup.configure(remote, None);
    assert_eq!(setup.errors(&environment), "");
    let login = data_encoding::BASE64.encode(b"me:a@b");
    let tunnels: Vec<String> = heads.try_iter().collect();
    assert!(tunnels.len() > 1 && tunnels.iter().all(|head| head.contains(&login)));

    setup.configure(json!({"proxy-url": format!("http://{proxy}")}), None);
    assert_eq!(setup.errors(&[("NO_PROXY", "*")]), "");
    assert!(heads.try_iter().count() > 1, "proxy-url always applies");
}
