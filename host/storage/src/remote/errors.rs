//! What a store's errors mean, in a line.

use crate::input::changed;
use hdfs_native::HdfsError;
use object_store::Error;
use std::io::{self, ErrorKind, Write};

/// The library keeps the status of a failed listing only in its message.
const STATUS: &str = "status code: ";

pub fn to_io(error: Error) -> io::Error {
    let (cause, whole) = (root_cause(&error), error.to_string());
    let status = whole.split_once(STATUS).and_then(|(_, rest)| rest.get(..3)?.parse::<u16>().ok());
    let is_java_not_found = matches!(root(&error).downcast_ref(), Some(HdfsError::RPCError(class, _)) if class == "java.io.FileNotFoundException");
    let kind = match (&error, status) {
        (Error::Precondition { .. }, _) => return changed(),
        _ if whole.contains("NoSuchBucket") => ErrorKind::InvalidInput,
        (Error::NotFound { .. }, _) => ErrorKind::NotFound,
        _ if is_java_not_found => ErrorKind::NotFound,
        (Error::AlreadyExists { .. }, _) => ErrorKind::AlreadyExists,
        (_, Some(401 | 403)) => ErrorKind::PermissionDenied,
        _ if cause.starts_with("Permission denied") => ErrorKind::PermissionDenied,
        _ if cause.starts_with("Received redirect") => {
            return io::Error::new(ErrorKind::InvalidInput, "the bucket is in another region; set AWS_REGION");
        }
        (_, Some(408 | 429)) => ErrorKind::NetworkDown,
        (_, Some(507)) => ErrorKind::StorageFull,
        (Error::InvalidPath { .. } | Error::NotImplemented { .. }, _) | (_, Some(400..500)) => ErrorKind::Other,
        _ => return io::Error::new(ErrorKind::NetworkDown, format!("the store failed: {cause}")),
    };
    io::Error::new(kind, cause)
}

/// For a tenant. A store's own words may name its address, a bucket, a path or an account.
pub fn without_details(mount: &str, error: io::Error) -> io::Error {
    if !matches!(error.kind(), ErrorKind::StaleNetworkFileHandle | ErrorKind::NotFound | ErrorKind::AlreadyExists) {
        tell_operator(mount, &error);
    }
    let cause = match error.kind() {
        ErrorKind::StaleNetworkFileHandle => return changed(),
        ErrorKind::NotFound => "there is no such file or folder",
        ErrorKind::AlreadyExists => "it is there already",
        ErrorKind::PermissionDenied => "the mount's store denies it",
        ErrorKind::StorageFull => "the mount's store is full",
        ErrorKind::NetworkDown => "the mount's store failed",
        _ => "the mount's store refuses it; the server's operator can see why",
    };
    io::Error::new(error.kind(), cause)
}

/// Only a server and its workers have mounts, and their standard error is the server's log.
pub fn tell_operator(mount: &str, error: &io::Error) {
    let line = format!("the mount `{mount}` failed: {}\n", error.to_string().replace(char::is_control, " "));
    let _ = io::stderr().write_all(line.as_bytes());
}

fn root<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}

/// The innermost message, without XML or a Java stack trace.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let root = root(error);
    let text = match root.downcast_ref() {
        Some(HdfsError::RPCError(_, message) | HdfsError::FatalRPCError(_, message)) => message.clone(),
        _ => root.to_string(),
    };
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    match element("Message").zip(element("Code")) {
        Some((message, code)) => format!("{} ({code})", message.trim_end_matches('.')),
        None => {
            let text = text.split_once(STATUS).map_or(&*text, |(_, status)| status);
            text.lines().next().unwrap_or_default().trim_end_matches([':', ' ']).chars().take(300).collect()
        }
    }
}
