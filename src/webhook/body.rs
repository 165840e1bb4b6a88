//! Reads request bodies within limits on their size, their time and the memory of all together.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::refusal::Refusal;
use crate::model::limits::{BODIES_BYTES, BODY_BYTES, BODY_TIME};

/// So much of each body is outside the shared budget, so that large requests cannot crowd out
/// ordinary ones.
const FREE_BYTES: usize = 64 * 1024;

pub struct Body {
    pub bytes: Vec<u8>,
    /// Its share of the budget, which goes back when it is dropped.
    permit: Option<OwnedSemaphorePermit>,
}

pub struct BodyReader {
    budget: Arc<Semaphore>,
}

impl Default for BodyReader {
    fn default() -> Self {
        Self {
            budget: Arc::new(Semaphore::new(BODIES_BYTES)),
        }
    }
}

impl BodyReader {
    pub async fn read(&self, mut incoming: Incoming) -> Result<Body, Refusal> {
        let received = timeout(BODY_TIME, self.receive(&mut incoming)).await;
        let received = received.map_err(|_| Refusal::TooSlow)?;
        if received.is_err() {
            discard(incoming);
        }
        received
    }

    /// Bytes are charged as they arrive: a client that only announces a large body holds nothing.
    async fn receive(&self, incoming: &mut Incoming) -> Result<Body, Refusal> {
        let announced = usize::try_from(incoming.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > BODY_BYTES {
            return Err(Refusal::TooLarge);
        }
        let mut body = Body {
            bytes: Vec::with_capacity(announced.min(FREE_BYTES)),
            permit: None,
        };
        while let Some(frame) = incoming.frame().await {
            let frame = frame.map_err(|_| Refusal::Malformed("the body broke off".into()))?;
            if let Ok(data) = frame.into_data() {
                self.append(&mut body, &data)?;
            }
        }
        Ok(body)
    }

    fn append(&self, body: &mut Body, data: &[u8]) -> Result<(), Refusal> {
        let length = body.bytes.len() + data.len();
        if length > BODY_BYTES {
            return Err(Refusal::TooLarge);
        }
        if length > FREE_BYTES {
            let share = self
                .budget
                .clone()
                .try_acquire_many_owned(data.len() as u32);
            let share = share.map_err(|_| Refusal::Overloaded)?;
            match &mut body.permit {
                Some(permit) => permit.merge(share),
                None => body.permit = Some(share),
            }
        }
        body.bytes.extend_from_slice(data);
        Ok(())
    }
}

/// Reads a refused body to its end. A client that is cut off while it writes would see a broken
/// pipe, and never the refusal.
pub fn discard(mut incoming: Incoming) {
    tokio::spawn(timeout(BODY_TIME, async move {
        while let Some(Ok(_)) = incoming.frame().await {}
    }));
}
