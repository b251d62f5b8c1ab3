//! One conversation with a mail server. lettre's own transport reads a reply line of any length, so the
//! connection is made here, with a bound on what it reads.

use std::{
    fmt::Debug,
    io,
    net::SocketAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use lettre::transport::smtp::{
    self,
    authentication::{Credentials, DEFAULT_MECHANISMS},
    client::{AsyncSmtpConnection, AsyncTokioStream, TlsParameters},
    extension::ClientId,
};
use rustls_platform_verifier::ConfigVerifierExt;
use serde::Deserialize;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::timeout,
};

use crate::notify::http::DEADLINE;

/// All replies of one conversation, with room for a chain of certificates.
const MOST_BYTES_READ: usize = 256 * 1024;

/// A server may check a mail before it answers, and may still deliver it if we give up. RFC 5321 allows it this long.
const DEADLINE_OF_MAIL: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum Tls {
    #[default]
    #[serde(rename = "STARTTLS")]
    Start,
    Implicit,
    None,
}

pub enum MailError {
    /// It would be the same for every recipient. A login that is refused may work once a Secret has rotated.
    NoSession(String),
    Deferred(String),
    Refused(String),
}

pub struct Server {
    host: String,
    port: u16,
    tls: Tls,
    hello_name: ClientId,
}

impl Server {
    pub fn new(host: String, port: Option<u16>, tls: Tls, hello_name: ClientId) -> Self {
        let usual_port = match tls {
            Tls::Start => smtp::SUBMISSION_PORT,
            Tls::Implicit => smtp::SUBMISSIONS_PORT,
            Tls::None => smtp::SMTP_PORT,
        };
        Self { host, port: port.unwrap_or(usual_port), tls, hello_name }
    }

    pub async fn deliver(
        &self,
        mail: &lettre::Message,
        login: Option<&Credentials>,
    ) -> Result<(), MailError> {
        let timed_out = |_| MailError::NoSession("operation timed out".into());
        let opened = timeout(DEADLINE, self.open(login)).await.map_err(timed_out)?;
        let mut connection = opened.map_err(|error| {
            MailError::NoSession(error.downcast_ref().map_or_else(|| error.to_string(), describe))
        })?;
        match timeout(DEADLINE_OF_MAIL, connection.send(mail.envelope(), &mail.formatted()))
            .await
            .map_err(timed_out)?
        {
            Ok(_) => {
                // The server has accepted the mail, so an error while closing the connection does not matter.
                let _ = timeout(DEADLINE, connection.quit()).await;
                Ok(())
            }
            Err(error) if error.is_permanent() => Err(MailError::Refused(describe(&error))),
            Err(error) => Err(MailError::Deferred(describe(&error))),
        }
    }

    async fn open(&self, login: Option<&Credentials>) -> anyhow::Result<AsyncSmtpConnection> {
        let plain = TcpStream::connect((self.host.as_str(), self.port)).await?;
        let peer = plain.peer_addr()?;
        let stream: Box<dyn AsyncTokioStream> = if self.tls == Tls::Implicit {
            let connector =
                tokio_rustls::TlsConnector::from(Arc::new(rustls::ClientConfig::with_platform_verifier()?));
            Box::new(Bounded {
                stream: connector.connect(self.host.clone().try_into()?, plain).await?,
                peer,
                read: 0,
            })
        } else {
            Box::new(Bounded { stream: plain, peer, read: 0 })
        };
        let mut connection = AsyncSmtpConnection::connect_with_transport(stream, &self.hello_name).await?;
        if self.tls == Tls::Start {
            connection.starttls(TlsParameters::new(self.host.clone())?, &self.hello_name).await?;
        }
        if let Some(login) = login {
            connection.auth(DEFAULT_MECHANISMS, login).await?;
        }
        Ok(connection)
    }
}

/// The server's own words could repeat the credentials.
fn describe(error: &smtp::Error) -> String {
    match error.status() {
        Some(code) => format!("SMTP {code}"),
        None if error.is_response() => "the answer is not SMTP".into(),
        None => error.to_string(),
    }
}

#[derive(Debug)]
struct Bounded<S> {
    stream: S,
    peer: SocketAddr,
    read: usize,
}

impl<S: AsyncRead + AsyncWrite + Send + Sync + Unpin + Debug> AsyncTokioStream for Bounded<S> {
    fn peer_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.peer)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Bounded<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if self.read > MOST_BYTES_READ {
            return Poll::Ready(Err(io::Error::other("the server's reply is too long")));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.read += buffer.filled().len() - before;
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Bounded<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
