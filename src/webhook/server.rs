//! The listener: it accepts connections, speaks TLS and HTTP on them, and drains them at the end.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_rustls::server::TlsStream;

use super::connections::{Activity, Connections};
use super::deadline::LONGEST_TIMEOUT;
use super::refusal::UNAUTHORIZED;
use super::routes::Routes;
use super::state::State;
use super::tls::{Acceptor, Clients};
use crate::model::limits::{BODY_TIME, CONNECTIONS};

/// Longer than the API server's own 90 s. If we closed first, a request could cross with the close.
const IDLE_TIME: Duration = Duration::from_secs(120);
const BUFFER_BYTES: usize = 64 * 1024;

pub struct Server {
    pub state: Arc<State>,
    pub routes: Routes,
    pub acceptor: Acceptor,
    pub clients: Clients,
}

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4(),
        SocketAddr::V6(_) => TcpSocket::new_v6(),
    };
    // `[::]` takes both families, unless the kernel has no IPv6.
    if socket.is_err() && address.ip() == Ipv6Addr::UNSPECIFIED {
        return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
    }
    let socket = socket?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    // The API server opens a connection for each request of a burst. One that finds the backlog
    // full loses a second.
    socket.listen(CONNECTIONS as u32)
}

impl Server {
    /// Serves until a signal comes, and then until the requests in hand are answered.
    pub async fn run(
        self: Arc<Self>,
        listener: TcpListener,
        drain_delay: Duration,
    ) -> io::Result<()> {
        let terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        tracing::info!(address = %listener.local_addr()?, "listening");
        let graceful = GracefulShutdown::new();
        let mut connections = Connections::default();
        tokio::select! {
            () = self.drain(terminate, drain_delay) => {}
            _ = interrupt.recv() => {}
            () = self.accept(listener, &graceful, &mut connections) => {}
        }
        timeout(LONGEST_TIMEOUT, graceful.shutdown()).await.ok();
        tracing::info!("stopped");
        Ok(())
    }

    /// Requests keep coming until every API server has heard that this pod is going.
    async fn drain(&self, mut terminate: Signal, delay: Duration) {
        terminate.recv().await;
        tracing::info!("draining");
        self.state.draining.store(true, Relaxed);
        sleep(delay).await;
    }

    async fn accept(
        self: &Arc<Self>,
        listener: TcpListener,
        graceful: &GracefulShutdown,
        open: &mut Connections,
    ) {
        loop {
            tokio::select! {
                Some(()) = open.remove_next_ended() => {}
                accepted = listener.accept() => match accepted {
                    Ok((stream, _)) => open.spawn(|activity| {
                        self.clone().serve_connection(stream, activity, graceful.watcher())
                    }),
                    Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                    // Out of file descriptors or memory.
                    Err(_) => {
                        open.close_quietest();
                        sleep(Duration::from_millis(1)).await;
                    }
                }
            }
            self.state.metrics.connections.set(open.count() as i64);
        }
    }

    /// HTTP/1.1 only. The API server speaks that to a Service, so that requests spread over pods.
    async fn serve_connection(
        self: Arc<Self>,
        stream: TcpStream,
        activity: Activity,
        watcher: Watcher,
    ) {
        stream.set_nodelay(true).ok();
        let Some(stream) = self.handshake(stream).await else {
            return;
        };
        let (_, session) = stream.get_ref();
        let access = &self.clients.authorize(session.peer_certificates());
        let routes = &self.routes;
        let service = service_fn(|request| {
            activity.record();
            async move { Ok::<_, Infallible>(routes.answer(request, access).await) }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME)
            .max_buf_size(BUFFER_BYTES);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        // A client that breaks its connection has nobody left to tell.
        watcher.watch(connection).await.ok();
    }

    async fn handshake(&self, stream: TcpStream) -> Option<TlsStream<TcpStream>> {
        let handshake = self.acceptor.current().accept(stream);
        let result = timeout(BODY_TIME, handshake).await.ok()?;
        if result.as_ref().is_err_and(is_bad_certificate) {
            self.state.metrics.count_request(UNAUTHORIZED);
        }
        result.ok()
    }
}

fn is_bad_certificate(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}
