//! Compiles `.proto` source to the message layouts that the kernels read and write.

#![warn(clippy::disallowed_methods)]

mod compatible;
mod layout;
mod nesting;
mod source;

pub use compatible::check_reads_alike;
pub use source::Search;

use prost_reflect::{DescriptorPool, MessageDescriptor};
use weir_spec::{Fault, Messages};

pub type Result<T> = std::result::Result<T, Fault>;

/// A message, with all the files that it needs.
pub struct Schema(MessageDescriptor);

impl Schema {
    /// From what `descriptors` and `name` gave.
    pub fn stored(descriptors: &[u8], name: &str) -> Result<Schema> {
        let message = DescriptorPool::decode(descriptors).ok().and_then(|pool| pool.get_message_by_name(name));
        message.map(Schema).ok_or_else(|| Fault::new(format!("the stored schema of `{name}` is damaged")))
    }

    /// A `FileDescriptorSet`, with the comments.
    pub fn descriptors(&self) -> Vec<u8> {
        self.0.parent_pool().encode_to_vec()
    }

    /// With its package.
    pub fn name(&self) -> &str {
        self.0.full_name()
    }

    pub fn messages(&self) -> Messages {
        layout::messages(&self.0)
    }
}
