//! Bundles in a registry: from a reference to verified files.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use oci_client::Reference;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::archive::{Packed, is_archive, is_gzip, parts, too_large};
use super::cache::{self, Digest};
use super::registry::Registry;
use crate::model::limits::{BUNDLE_BYTES, BUNDLE_FILES};

const PULL_TIME: Duration = Duration::from_secs(120);
const TITLE: &str = "org.opencontainers.image.title";
/// `oras push` marks a folder with this.
const UNPACK: &str = "io.deis.oras.content.unpack";
const CONFTEST_DATA: &str = "application/vnd.cncf.openpolicyagent.data.layer.v1+json";

/// What each address last gave, so that polling downloads nothing even where no cache can be written.
static LAST_PULLED: Mutex<BTreeMap<String, Arc<Pulled>>> = Mutex::new(BTreeMap::new());

pub struct Pulled {
    pub digest: Digest,
    pub packed: Packed,
    /// The files that `conftest push` marked as data, whatever their names.
    pub data: Vec<Vec<String>>,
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

pub fn pull(address: &str) -> Result<Arc<Pulled>, String> {
    let (name, plain_http) = match address.split_once("://") {
        Some(("oci", name)) => (name, false),
        Some(("oci+http", name)) => (name, true),
        _ => {
            return Err(
                "policies come from a file, a folder or oci://REGISTRY/NAME:TAG".to_owned(),
            );
        }
    };
    let reference = name
        .parse()
        .map_err(|error| format!("write it as oci://REGISTRY/NAME:TAG or @DIGEST ({error})"))?;
    let last = || LAST_PULLED.lock().unwrap_or_else(PoisonError::into_inner);
    let known = last().get(address).cloned();
    let pull = Pull {
        reference,
        plain_http,
        registry: OnceCell::new(),
    };
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|e| e.to_string())?;
        let in_time =
            runtime.block_on(async { tokio::time::timeout(PULL_TIME, pull.bundle(known)).await });
        in_time.map_err(|_| format!("the registry took more than {} s", PULL_TIME.as_secs()))?
    };
    // The caller may be inside a runtime, where another cannot start.
    let pulled =
        std::thread::scope(|scope| scope.spawn(run).join()).map_err(|_| "the pull failed")??;
    last().insert(address.to_owned(), pulled.clone());
    Ok(pulled)
}

struct Pull {
    reference: Reference,
    plain_http: bool,
    /// Opened on first need: a pinned digest that is cached has none.
    registry: OnceCell<Registry>,
}

impl Pull {
    async fn registry(&self) -> Result<&Registry, String> {
        self.registry
            .get_or_try_init(|| Registry::connect(&self.reference, self.plain_http))
            .await
    }

    async fn bundle(&self, known: Option<Arc<Pulled>>) -> Result<Arc<Pulled>, String> {
        let digest = match self.reference.digest() {
            Some(pinned) => Digest::parse(pinned)?,
            None => self.registry().await?.resolve().await?,
        };
        if let Some(known) = known.filter(|known| known.digest == digest) {
            return Ok(known);
        }
        let manifest = verified(&digest, async {
            self.registry().await?.manifest(&digest).await
        })
        .await?;
        let Manifest { layers } = serde_json::from_slice(&manifest).map_err(|error| {
            format!("this is not the manifest of one artifact with layers: {error}")
        })?;
        if layers.len() > BUNDLE_FILES {
            return Err(format!(
                "more than the limit of {BUNDLE_FILES} files for a bundle"
            ));
        }
        if layers
            .iter()
            .fold(0usize, |sum, layer| sum.saturating_add(layer.size))
            > BUNDLE_BYTES
        {
            return Err(too_large());
        }
        let mut pulled = Pulled {
            digest,
            packed: Packed::default(),
            data: Vec::new(),
        };
        for layer in layers {
            let digest = Digest::parse(&layer.digest)?;
            let content = verified(&digest, async {
                self.registry().await?.layer(&digest, layer.size).await
            })
            .await?;
            pulled.add(&layer, content)?;
        }
        Ok(Arc::new(pulled))
    }
}

async fn verified(
    digest: &Digest,
    download: impl Future<Output = Result<Vec<u8>, String>>,
) -> Result<Vec<u8>, String> {
    if let Some(content) = cache::get(digest) {
        return Ok(content);
    }
    let content = download.await?;
    if Digest::of(&content) != *digest {
        return Err(format!(
            "what the registry sent does not have the digest {}",
            digest.as_str()
        ));
    }
    cache::put(digest, &content);
    Ok(content)
}

impl Pulled {
    /// Media types say little: `oras push` calls every file a tar archive.
    fn add(&mut self, layer: &Layer, content: Vec<u8>) -> Result<(), String> {
        let title = layer.annotations.get(TITLE).map_or("", String::as_str);
        if layer.annotations.contains_key(UNPACK) {
            self.packed.add_archive(&content, &parts(title)?)
        } else if is_gzip(&content)
            || is_archive(title)
            || (title.is_empty() && layer.media_type.contains("tar"))
        {
            self.packed.add_archive(&content, &[])
        } else if title.is_empty() {
            // The placeholder that stands in an artifact without files.
            let is_blank = matches!(&content[..], b"" | b"{}");
            is_blank
                .then_some(())
                .ok_or_else(|| format!("the layer {} has no file name", layer.digest))
        } else {
            let path = parts(title)?;
            self.data
                .extend((layer.media_type == CONFTEST_DATA).then(|| path.clone()));
            self.packed.add_file(path, content)
        }
    }
}
