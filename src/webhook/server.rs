//! Connections: accepting them, bounding them, and draining them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::deadline::LONGEST_TIMEOUT;
use super::routes::Routes;
use super::state::State;
use crate::model::limits::{BODY_TIME, CONNECTIONS};

/// Longer than the API server's own 90 s: were we to close first, a request could cross with the close, and fail.
const IDLE_TIME: Duration = Duration::from_secs(120);
const BUFFER_BYTES: usize = 64 * 1024;

pub struct Server {
    pub state: Arc<State>,
    pub routes: Routes,
    pub tls: TlsAcceptor,
    /// Ticks at each connection and request, to tell which connection has been quiet for longest.
    pub clock: AtomicU64,
}

/// The API server opens a connection for each request of a burst, and one that finds the backlog full loses a second.
pub fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = match if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    } {
        // `[::]` takes both families, unless the kernel has no IPv6.
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        socket => socket?,
    };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(CONNECTIONS as u32)
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    last_used: HashMap<Id, (Arc<AtomicU64>, AbortHandle)>,
}

impl Connections {
    /// Refusing the newcomer instead would let idle clients lock out the API server and the probes.
    fn close_quietest(&mut self) {
        let quietest = self
            .last_used
            .iter()
            .min_by_key(|(_, (used, _))| used.load(Relaxed))
            .map(|(id, _)| *id);
        if let Some((_, task)) = quietest.and_then(|id| self.last_used.remove(&id)) {
            task.abort();
        }
    }
}

impl Server {
    /// Serves until a signal comes, and then until the requests in hand are answered.
    pub async fn run(
        self: Arc<Self>,
        listener: TcpListener,
        drain_delay: Duration,
    ) -> std::io::Result<()> {
        let (mut terminate, mut interrupt) = (
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        );
        tracing::info!(address = %listener.local_addr()?, "listening");
        // Requests keep coming until every API server has heard that this pod is going.
        let drained = async {
            terminate.recv().await;
            tracing::info!("draining");
            self.state.draining.store(true, Relaxed);
            sleep(drain_delay).await;
        };
        let (graceful, mut connections) = (GracefulShutdown::new(), Connections::default());
        tokio::select! {
            () = drained => {}
            _ = interrupt.recv() => {}
            () = self.accept(listener, &graceful, &mut connections) => {}
        }
        timeout(LONGEST_TIMEOUT, graceful.shutdown()).await.ok();
        tracing::info!("stopped");
        Ok(())
    }

    async fn accept(
        self: &Arc<Self>,
        listener: TcpListener,
        graceful: &GracefulShutdown,
        open: &mut Connections,
    ) {
        loop {
            tokio::select! {
                Some(ended) = open.tasks.join_next_with_id() => {
                    open.last_used.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                }
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => {
                        if open.last_used.len() >= CONNECTIONS {
                            open.close_quietest();
                        }
                        let used = Arc::new(AtomicU64::new(self.clock.fetch_add(1, Relaxed)));
                        let task = open.tasks.spawn(self.clone().converse(stream, used.clone(), graceful.watcher()));
                        open.last_used.insert(task.id(), (used, task));
                    }
                    Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                    // Out of file descriptors or memory.
                    Err(_) => {
                        open.close_quietest();
                        sleep(Duration::from_millis(1)).await;
                    }
                }
            }
            self.state
                .metrics
                .connections
                .set(open.last_used.len() as i64);
        }
    }

    /// HTTP/1.1 only, which is what the API server speaks to a Service so that requests spread over its replicas.
    async fn converse(self: Arc<Self>, stream: TcpStream, used: Arc<AtomicU64>, watcher: Watcher) {
        stream.set_nodelay(true).ok();
        let Ok(Ok(stream)) = timeout(BODY_TIME, self.tls.accept(stream)).await else {
            return;
        };
        let server = &*self;
        let service = service_fn(|request| {
            used.store(server.clock.fetch_add(1, Relaxed), Relaxed);
            async move { Ok::<_, Infallible>(server.routes.answer(request).await) }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME)
            .max_buf_size(BUFFER_BYTES);
        // A client that breaks its connection has nobody left to tell.
        watcher
            .watch(http.serve_connection(TokioIo::new(stream), service))
            .await
            .ok();
    }
}
