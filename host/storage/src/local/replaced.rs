//! Lets go of a large file that an output replaces, without waiting for its space to be freed.
//!
//! On ext4 whoever closes a deleted file last frees its blocks, and may wait for the disk to discard them: a third of a
//! second for each gigabyte. A thread cannot take that over, since a process does not end before its threads.

use crate::space::{Opening, space};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use std::{
    fs::File,
    io::{self, IoSlice},
    mem::MaybeUninit,
    os::{fd::AsFd, unix::net::UnixDatagram},
    path::Path,
};

/// Freeing less takes no time to speak of.
const LEAST_BYTES: u64 = 16 << 20;

pub struct Replaced(File);

impl Replaced {
    /// Holds the file that is about to be replaced, if that is worth it. A tenant's space must be free as its job ends.
    pub fn hold(path: &Path) -> Option<Replaced> {
        let is_large = space().metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.len() >= LEAST_BYTES);
        let file = (is_large && !space().is_confined()).then(|| space().file(path, Opening::Read).ok())??;
        // Elsewhere holding may do harm: NFS keeps a file that is still open under another name.
        let is_on_ext4 = cfg!(target_os = "linux") && rustix::fs::fstatfs(&file).ok()?.f_type == 0xEF53;
        is_on_ext4.then_some(Replaced(file))
    }

    /// Leaves the file in the queue of a socket that only its own queue holds. Linux closes such sockets as soon as they
    /// are out of reach, in recent versions on a thread of its own. If this fails, the file is closed here.
    pub fn release(self) -> io::Result<()> {
        let (sender, holder) = UnixDatagram::pair()?;
        let (held, mut room) =
            ([self.0.as_fd(), holder.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))]);
        let mut message = SendAncillaryBuffer::new(&mut room);
        message.push(SendAncillaryMessage::ScmRights(&held));
        sendmsg(&sender, &[IoSlice::new(b".")], &mut message, SendFlags::empty())?;
        // Closing a socket is what has the system look for those out of reach, so the sender goes last.
        drop(self);
        drop(holder);
        drop(sender);
        Ok(())
    }
}

#[test]
fn the_system_lets_go() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(LEAST_BYTES).unwrap();
    if let Some(replaced) = Replaced::hold(file.path()) {
        replaced.0.lock().unwrap();
        assert!(file.as_file().try_lock().is_err());
        replaced.release().unwrap();
    }
    let is_free = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        file.as_file().try_lock().is_ok()
    };
    assert!((0..3000).any(is_free));
}
