//! A running `moorline serve`, and requests to it as the API server would send them.

use std::fmt::Debug;
use std::fs::{self, File};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, ClientBuilder};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Long enough for a machine that is busy with other work.
const PATIENCE: Duration = Duration::from_secs(120);

/// Killed when dropped.
pub struct Server {
    pub child: Child,
    /// `127.0.0.1:PORT`.
    pub address: String,
    /// What its certificate is trusted by, as PEM.
    pub authority: String,
    pub client: Client,
    folder: TempDir,
}

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub denial: Option<String>,
    pub warnings: Vec<String>,
}

impl Server {
    /// Runs a `moorline serve ...` command on a free port with a certificate of its own, and waits
    /// until it is ready.
    pub fn start(command: &mut Command) -> Self {
        let server = Self::start_unready(command);
        server.wait_until_ready();
        server
    }

    pub fn start_unready(command: &mut Command) -> Self {
        let folder = TempDir::new().unwrap();
        let (certificate, key) = certificate();
        for (flag, text) in [("tls-cert", &certificate), ("tls-key", &key)] {
            fs::write(folder.path().join(flag), text).unwrap();
            command
                .arg(format!("--{flag}"))
                .arg(folder.path().join(flag));
        }
        Self::spawn(command, folder, &certificate)
    }

    /// For a command that says where its certificate comes from. Call [`Self::trust`] before any
    /// request.
    pub fn start_with_own_certificate(command: &mut Command) -> Self {
        Self::spawn(command, TempDir::new().unwrap(), &certificate().0)
    }

    fn spawn(command: &mut Command, folder: TempDir, authority: &str) -> Self {
        let log = File::create(folder.path().join("log")).unwrap();
        let child = command
            .args(["--listen", "127.0.0.1:0"])
            .stderr(log)
            .spawn()
            .unwrap();
        let mut server = Self {
            child,
            address: String::new(),
            authority: authority.into(),
            client: client(authority),
            folder,
        };
        server.address = wait("it listens", || {
            assert_eq!(server.child.try_wait().unwrap(), None, "{}", server.log());
            server
                .events("listening")
                .pop()
                .and_then(|event| Some(event["address"].as_str()?.to_owned()))
                .ok_or(())
        });
        server
    }

    /// Also drops the open connections.
    pub fn trust(&mut self, authority: &str) {
        self.authority = authority.into();
        self.client = client(authority);
    }

    pub fn wait_until_ready(&self) {
        wait("it is ready", || {
            self.get("/readyz")
                .filter(|(status, _)| *status == 200)
                .ok_or_else(|| self.log())
        });
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        let response = self.client.get(self.url(path)).send().ok()?;
        Some((response.status().as_u16(), response.text().ok()?))
    }

    pub fn post(&self, body: impl Into<Vec<u8>>) -> reqwest::Result<(u16, String)> {
        let response = self
            .client
            .post(self.url("/validate?timeout=10s"))
            .body(body.into())
            .send()?;
        Ok((response.status().as_u16(), response.text()?))
    }

    /// The verdict on an AdmissionReview.
    #[track_caller]
    pub fn review(&self, review: &Value) -> Answer {
        let (status, text) = self.post(review.to_string()).unwrap();
        assert_eq!(status, 200, "{text}");
        let response = &serde_json::from_str::<Value>(&text).unwrap()["response"];
        assert_eq!(response["uid"], review["request"]["uid"]);
        let denial = response["status"]["message"]
            .as_str()
            .map(|message| message.trim().to_owned());
        assert_eq!(response["allowed"], denial.is_none());
        assert!(
            denial.is_none() || response["status"]["code"] == 403,
            "{text}"
        );
        Answer {
            denial,
            warnings: serde_json::from_value(response["warnings"].clone()).unwrap_or_default(),
        }
    }

    /// The verdict on creating this object.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Answer {
        self.review(&creation(object))
    }

    /// The sum of the series that start with `moorline_` and then this text.
    pub fn metric(&self, start: &str) -> f64 {
        let text = self.get("/metrics").unwrap().1;
        let series = text
            .lines()
            .filter_map(|line| line.strip_prefix("moorline_")?.strip_prefix(start));
        series
            .map(|rest| rest.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }

    #[track_caller]
    pub fn wait_for_metric(&self, start: &str, wanted: impl Fn(f64) -> bool) {
        wait(start, || {
            Some(self.metric(start))
                .filter(|value| wanted(*value))
                .ok_or_else(|| self.log())
        });
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.file("log")).unwrap()).into_owned()
    }

    /// The log's lines whose message starts with this text.
    pub fn events(&self, message: &str) -> Vec<Value> {
        let events = self
            .log()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect::<Vec<Value>>();
        events
            .into_iter()
            .filter(|event| event["message"].as_str().unwrap().starts_with(message))
            .collect()
    }

    /// `log`, `tls-cert` or `tls-key`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn terminate(&self) {
        let kill = Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", self.child.id())])
            .status();
        assert!(kill.unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn creation(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let request = json!({
        "uid": "1", "operation": "CREATE", "userInfo": {"username": "someone"},
        "namespace": metadata["namespace"], "name": metadata["name"], "object": object,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}

/// A certificate for 127.0.0.1 that is its own authority, and its key, both as PEM.
pub fn certificate() -> (String, String) {
    certificate_for(&["127.0.0.1"])
}

pub fn certificate_for(names: &[&str]) -> (String, String) {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let names = Vec::from_iter(names.iter().copied().map(String::from));
    let params = rcgen::CertificateParams::new(names).unwrap();
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

/// Signs clients' certificates.
pub struct Authority(rcgen::CertifiedIssuer<'static, rcgen::KeyPair>);

impl Authority {
    pub fn generate() -> Self {
        let mut params = named(&format!("authority {}", fastrand::u64(..)));
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        let key = rcgen::KeyPair::generate().unwrap();
        Self(rcgen::CertifiedIssuer::self_signed(params, key).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A client's certificate and its key, in one PEM text.
    pub fn issue(&self, common_name: &str) -> String {
        let mut params = named(common_name);
        params.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ClientAuth];
        let key = rcgen::KeyPair::generate().unwrap();
        params.signed_by(&key, &self.0).unwrap().pem() + &key.serialize_pem()
    }
}

fn named(common_name: &str) -> rcgen::CertificateParams {
    let mut params = rcgen::CertificateParams::default();
    let subject = &mut params.distinguished_name;
    subject.push(rcgen::DnType::CommonName, common_name);
    params
}

/// For a test that writes its requests byte by byte.
pub fn raw_client(authority: &str, stream: TcpStream) -> StreamOwned<ClientConnection, TcpStream> {
    let mut roots = RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(authority.as_bytes()).unwrap())
        .unwrap();
    let config = ClientConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = config.with_root_certificates(roots).with_no_client_auth();
    StreamOwned::new(
        ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap(),
        stream,
    )
}

#[expect(deprecated, reason = "the provider that the binary uses")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Trusts only this PEM certificate.
pub fn client(authority: &str) -> Client {
    client_builder(authority).build().unwrap()
}

pub fn client_builder(authority: &str) -> ClientBuilder {
    provider().install_default().ok();
    let roots = reqwest::Certificate::from_pem_bundle(authority.as_bytes()).unwrap();
    Client::builder()
        .no_proxy()
        .tls_certs_only(roots)
        .timeout(PATIENCE)
}

/// Fills a folder as the kubelet fills a ConfigMap's volume: one rename changes every file.
pub fn mount(volume: &Path, files: &[(&str, &str)]) {
    let version = format!("..{}", fastrand::u64(..));
    let data = volume.join("..data");
    for (name, text) in files {
        let path = volume.join(&version).join(name);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, text))
            .unwrap();
    }
    let old = fs::read_link(&data);
    std::os::unix::fs::symlink(&version, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), data).unwrap();
    for top in files
        .iter()
        .map(|(name, _)| name.split('/').next().unwrap())
    {
        if !volume.join(top).is_symlink() {
            std::os::unix::fs::symlink(Path::new("..data").join(top), volume.join(top)).unwrap();
        }
    }
    if let Ok(old) = old {
        fs::remove_dir_all(volume.join(old)).unwrap();
    }
}

/// Waits until `probe` succeeds, and fails with its last error if it never does.
#[track_caller]
pub fn wait<T, E: Debug>(what: &str, mut probe: impl FnMut() -> Result<T, E>) -> T {
    let began = Instant::now();
    loop {
        match probe() {
            Ok(value) => return value,
            Err(error) => assert!(
                began.elapsed() < PATIENCE,
                "waited {PATIENCE:?} for {what}: {error:?}"
            ),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
