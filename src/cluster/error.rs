//! How a request can fail.

use crate::model::Refusal;

const UNPROCESSABLE: u16 = 422;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{message}")]
    Api { code: u16, message: String },
    #[error("cannot reach the API server: {0}")]
    Unreachable(String),
    #[error("cannot reach the API server: no answer in time")]
    TimedOut,
    #[error("cannot read the API server's answer: {0}")]
    Unreadable(String),
    #[error("cannot read {object}: {cause}")]
    OddObject { object: String, cause: String },
    #[error(
        "cannot read {object} ({cause}). It is left as it is. A later release may have written it, so upgrade crashloop-breaker"
    )]
    OfLaterRelease { object: String, cause: String },
    #[error("this process is no longer the leader")]
    NotLeader,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Api { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// Something changed since it was read. That is no fault: read again.
    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409) && !self.is_denial()
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    /// An admission check can answer with any code.
    fn is_denial(&self) -> bool {
        matches!(self, Self::Api { message, .. } if message.contains(" denied "))
    }

    /// The API server refused the request, and may keep refusing it. The three excluded codes pass by themselves.
    ///
    /// An object that cannot be read lasts just as long, and is handled alike.
    pub fn refusal(&self) -> Option<Refusal> {
        if matches!(self, Self::OddObject { .. }) {
            return Some(Refusal::new(UNPROCESSABLE, &self.to_string()));
        }
        let code = self.code().filter(|code| self.is_denial() || !matches!(code, 404 | 409 | 429))?;
        Some(Refusal::new(code, &self.to_string()))
    }

    pub fn unreachable(error: impl Into<anyhow::Error>) -> Self {
        Self::Unreachable(error.into().root_cause().to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Api { code: status.code, message: status.message },
            // Its own text holds the proxy's password.
            kube::Error::ProxyProtocolUnsupported { .. } => {
                Self::Unreachable("the proxy's URL must start with http://, https:// or socks5://".into())
            }
            other => Self::unreachable(other),
        }
    }
}

pub trait Optional<T> {
    /// Turns "not found" into None.
    fn optional(self) -> Result<Option<T>>;

    /// Turns "forbidden" into None, for a read that the caller can do without.
    fn if_allowed(self) -> Result<Option<T>>;
}

impl<T> Optional<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.code() == Some(404) => Ok(None),
            other => other.map(Some),
        }
    }

    fn if_allowed(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.is_forbidden() => {
                tracing::warn!(%error, "going on without this read");
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
