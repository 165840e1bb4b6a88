//! Keeps the pages to judge that go by while the inventory is listed, so that the API server is
//! asked for them only once. They are kept compressed: the Pods of a cluster are many, and alike.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::cluster::{Error, Page, Resource};
use crate::model::Value;
use crate::model::limits::MIB;

const MOST_BYTES: usize = 64 * MIB;

#[derive(Default)]
pub struct PageCache {
    /// Nothing for a resource of which a page was not kept, and that has to be listed again.
    resources: BTreeMap<Resource, Option<Vec<Box<[u8]>>>>,
}

impl PageCache {
    pub fn add(&mut self, resource: &Resource, page: Page) {
        let room = MOST_BYTES - self.bytes();
        let entry = self.resources.entry(resource.clone());
        let kept = entry.or_insert_with(|| Some(Vec::new()));
        let Some(pages) = kept else {
            return;
        };
        match page.json.and_then(|json| compress(&json).ok()) {
            Some(page) if page.len() <= room => pages.push(page),
            _ => *kept = None,
        }
    }

    pub fn forget(&mut self, resource: &Resource) {
        self.resources.remove(resource);
    }

    pub fn take(&mut self, resource: &Resource) -> Option<KeptPages> {
        let (resource, pages) = self.resources.remove_entry(resource)?;
        let pages = pages?;
        let (sender, decoded) = mpsc::channel(1);
        let decoder = tokio::task::spawn_blocking(move || {
            for page in pages {
                if sender.blocking_send(decode(&page, &resource)).is_err() {
                    return;
                }
            }
        });
        Some(KeptPages { decoded, decoder })
    }

    fn bytes(&self) -> usize {
        let pages = self.resources.values().flatten().flatten();
        pages.map(|page| page.len()).sum()
    }
}

type Decoded = Result<Vec<Value>, Error>;

pub struct KeptPages {
    decoded: mpsc::Receiver<Decoded>,
    decoder: JoinHandle<()>,
}

impl KeptPages {
    /// Hands on the objects of each page, while the next page is decoded.
    pub async fn each(mut self, mut visit: impl FnMut(Vec<Value>)) -> Result<(), Error> {
        while let Some(objects) = self.decoded.recv().await {
            visit(objects?);
        }
        // The channel also closes if the decoder dies, and that is no end of the list.
        Ok(self.decoder.await?)
    }
}

fn compress(json: &[u8]) -> io::Result<Box<[u8]>> {
    let mut page = Vec::new();
    DeflateEncoder::new(json, Compression::fast()).read_to_end(&mut page)?;
    Ok(page.into())
}

fn decode(page: &[u8], resource: &Resource) -> Decoded {
    let mut json = Vec::new();
    DeflateDecoder::new(page)
        .read_to_end(&mut json)
        .map_err(|error| Error::Unusable(error.to_string()))?;
    Page::objects_in(&json, resource)
}

#[tokio::test]
async fn a_decoder_that_dies_is_no_end_of_the_list() {
    let (sender, decoded) = mpsc::channel(1);
    let decoder = tokio::task::spawn_blocking(move || {
        sender.blocking_send(Ok(vec![Value::Null])).unwrap();
        panic!("a planted fault");
    });
    let mut pages = 0;
    let read = KeptPages { decoded, decoder }.each(|_| pages += 1).await;
    assert_eq!(pages, 1);
    assert!(read.is_err());
}
