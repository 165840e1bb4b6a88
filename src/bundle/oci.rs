//! Pulls a bundle from a registry. The manifest and every layer are verified against their digests.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use oci_client::Reference;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::archive::{self, Archive, BundlePath, is_archive, is_gzip, split_path};
use super::cache;
use super::digest::Digest;
use super::registry::Registry;
use crate::model::limits::{BUNDLE_BYTES, BUNDLE_FILES};

const PULL_TIMEOUT: Duration = Duration::from_secs(120);
const TITLE: &str = "org.opencontainers.image.title";
/// `oras push` marks a folder with this.
const UNPACK: &str = "io.deis.oras.content.unpack";
const CONFTEST_DATA: &str = "application/vnd.cncf.openpolicyagent.data.layer.v1+json";

/// What each address last gave, so that polling downloads nothing even where no cache can be
/// written.
static LAST_PULLED: Mutex<BTreeMap<String, Arc<Artifact>>> = Mutex::new(BTreeMap::new());

/// The files of one manifest.
pub struct Artifact {
    pub digest: Digest,
    pub archive: Archive,
    /// The files that `conftest push` marked as data, whatever their names.
    pub data_paths: Vec<BundlePath>,
}

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    #[serde(default)]
    media_type: String,
    digest: String,
    size: usize,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

pub fn pull(address: &str) -> Result<Arc<Artifact>, String> {
    let pull = Pull::new(address)?;
    let known = last_pulled().get(address).cloned();
    // The caller may be inside a runtime, where another cannot start.
    let pulled = std::thread::scope(|scope| scope.spawn(|| pull.run(known)).join());
    let artifact = pulled.map_err(|_| "the pull failed")??;
    last_pulled().insert(address.to_owned(), artifact.clone());
    Ok(artifact)
}

fn last_pulled() -> MutexGuard<'static, BTreeMap<String, Arc<Artifact>>> {
    LAST_PULLED.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Pull {
    reference: Reference,
    plain_http: bool,
    /// Opened on first need: a pinned digest that is cached has none.
    registry: OnceCell<Registry>,
}

impl Pull {
    fn new(address: &str) -> Result<Self, String> {
        let Some((scheme @ ("oci" | "oci+http"), name)) = address.split_once("://") else {
            return Err("policies come from a file, a folder or oci://REGISTRY/NAME:TAG".into());
        };
        let reference = name
            .parse()
            .map_err(|error| format!("write it as oci://REGISTRY/NAME:TAG or @DIGEST ({error})"))?;
        Ok(Self {
            reference,
            plain_http: scheme == "oci+http",
            registry: OnceCell::new(),
        })
    }

    fn run(&self, known: Option<Arc<Artifact>>) -> Result<Arc<Artifact>, String> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| error.to_string())?;
        runtime
            .block_on(async { tokio::time::timeout(PULL_TIMEOUT, self.artifact(known)).await })
            .map_err(|_| format!("the registry took more than {} s", PULL_TIMEOUT.as_secs()))?
    }

    async fn registry(&self) -> Result<&Registry, String> {
        self.registry
            .get_or_try_init(|| Registry::connect(&self.reference, self.plain_http))
            .await
    }

    async fn artifact(&self, known: Option<Arc<Artifact>>) -> Result<Arc<Artifact>, String> {
        let digest = match self.reference.digest() {
            Some(pinned) => Digest::parse(pinned)?,
            None => self.registry().await?.resolve().await?,
        };
        if let Some(known) = known.filter(|known| known.digest == digest) {
            return Ok(known);
        }
        let manifest = self.manifest(&digest).await?;
        let mut artifact = Artifact {
            digest,
            archive: Archive::default(),
            data_paths: Vec::new(),
        };
        for layer in &manifest.layers {
            artifact.add(layer, self.layer(layer).await?)?;
        }
        Ok(Arc::new(artifact))
    }

    async fn manifest(&self, digest: &Digest) -> Result<Manifest, String> {
        let download = async { self.registry().await?.manifest(digest).await };
        let bytes = cached_or(digest, download).await?;
        let manifest: Manifest = serde_json::from_slice(&bytes).map_err(|error| {
            format!("this is not the manifest of one artifact with layers: {error}")
        })?;
        if manifest.layers.len() > BUNDLE_FILES {
            return Err(archive::too_many_files());
        }
        let sizes = manifest.layers.iter().map(|layer| layer.size);
        if sizes.fold(0, usize::saturating_add) > BUNDLE_BYTES {
            return Err(archive::too_large());
        }
        Ok(manifest)
    }

    async fn layer(&self, layer: &Layer) -> Result<Vec<u8>, String> {
        let digest = Digest::parse(&layer.digest)?;
        let download = async { self.registry().await?.layer(&digest, layer.size).await };
        cached_or(&digest, download).await
    }
}

/// The content with this digest, from the cache or else from `download`.
async fn cached_or(
    digest: &Digest,
    download: impl Future<Output = Result<Vec<u8>, String>>,
) -> Result<Vec<u8>, String> {
    if let Some(content) = cache::get(digest) {
        return Ok(content);
    }
    let content = download.await?;
    if Digest::of(&content) != *digest {
        return Err(format!(
            "what the registry sent does not have the digest {digest}"
        ));
    }
    cache::put(digest, &content);
    Ok(content)
}

impl Artifact {
    /// Media types say little: `oras push` calls every file a tar archive.
    fn add(&mut self, layer: &Layer, content: Vec<u8>) -> Result<(), String> {
        let title = layer.annotations.get(TITLE).map_or("", String::as_str);
        if layer.annotations.contains_key(UNPACK) {
            return self.archive.add_tar(&content, &split_path(title)?);
        }
        let is_unnamed_tar = title.is_empty() && layer.media_type.contains("tar");
        if is_gzip(&content) || is_archive(title) || is_unnamed_tar {
            return self.archive.add_tar(&content, &[]);
        }
        if title.is_empty() {
            return match &content[..] {
                // The placeholder that stands in an artifact without files.
                b"" | b"{}" => Ok(()),
                _ => Err(format!("the layer {} has no file name", layer.digest)),
            };
        }
        let path = split_path(title)?;
        if layer.media_type == CONFTEST_DATA {
            self.data_paths.push(path.clone());
        }
        self.archive.add_file(path, content)
    }
}
