//! Why a tenant may not have something.

use std::io::{self, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("an absolute path is outside your space; name a file of your own, or one in a mount")]
    Absolute,
    #[error("`..` leads outside your space")]
    Above,
    #[error("`~` is outside your space; name a file of your own, or one in a mount")]
    Home,
    #[error("a link leads outside your space")]
    Link,
    #[error("a URL is outside your space; the server's operator can mount it for you")]
    Url,
    #[error("a job on the server has no standard input; upload the file")]
    StandardInput,
    #[error("pipes and devices are outside your space")]
    Special,
    #[error("the mount `{0}` is read-only")]
    ReadOnly(String),
    #[error("the mount `{0}` is in a remote store, and this must be a file of your own")]
    Remote(String),
    #[error("the mount `{0}` is not available; tell the server's operator")]
    Gone(String),
    #[error("the top of your space, or of a mount, cannot be replaced; name a folder inside it")]
    Top,
    #[error("on the server, folders nest at most {} deep", super::MOST_DEPTH)]
    Deep,
}

impl From<Refusal> for io::Error {
    fn from(refusal: Refusal) -> io::Error {
        io::Error::new(ErrorKind::PermissionDenied, refusal)
    }
}

/// Whether the space forbids it, whatever is there.
pub fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<Refusal>())
}
