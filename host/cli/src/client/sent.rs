//! The files that go with a script. They wait in a folder of their own, so they replace nothing of the tenant's.

use super::api::Api;
use crate::{arguments::Source, supervise::cannot_start};
use std::{env, fs, io, path::PathBuf, thread};
use weir_engine::{Error, files_to_send, sent_name};
use weir_ql::Diagnostic;
use weir_server::SENT_PREFIX;
use weir_storage::cause;

/// Stands for a folder that `AddPath` names, which may have nothing else to send.
const FOLDER_MARK: &str = ".folder";

pub struct Sent {
    pub folder: String,
    files: Vec<PathBuf>,
}

impl Sent {
    /// Gives nothing if there is nothing to send. Makes the script's folder the current one.
    pub fn find(source: &Source, run: &str) -> Result<Option<Sent>, Error> {
        env::set_current_dir(PathBuf::from(".").join(&source.folder)).map_err(cannot_start)?;
        let files = thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(weir_sandbox::THREAD_STACK);
            let parser = parser.spawn_scoped(scope, || files_to_send(&source.text, &source.arguments))?;
            parser.join().map_err(|_| io::Error::other("reading the script crashed"))
        });
        let files = Vec::from_iter(files.map_err(cannot_start)?);
        Ok((!files.is_empty()).then(|| Sent { folder: format!("{SENT_PREFIX}{run}"), files }))
    }

    pub async fn upload(&self, api: &Api) -> Result<(), Error> {
        for path in &self.files {
            let unreadable = |error| Diagnostic::new(format!("cannot read {}: {}", path.display(), cause(&error)));
            let (name, bytes) = match path.is_dir() {
                true => (sent_name(path).join(FOLDER_MARK), Vec::new()),
                false => (sent_name(path), fs::read(path).map_err(unreadable)?),
            };
            api.put_file(&format!("{}/{}", self.folder, name.display()), bytes).await.map_err(|mut error| {
                error.diagnostic.notes.push(format!("this was while sending {}", path.display()));
                error
            })?;
        }
        Ok(())
    }
}
