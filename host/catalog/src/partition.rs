//! From a row to its partition's folder, and from a folder to what its rows are known to hold.

use crate::{Definition, Partitioning};
use weir_storage::{decode_folder_name, encode_folder_name};

/// The folder of a list's default partition.
pub const DEFAULT_PARTITION: &str = "default";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Partition {
    /// Inside the table's folder, such as `p1` or `day=2027-01-01/hour=8`. It is also the partition's name.
    pub folder: String,
    pub holds: Holds,
}

/// Values are text; `None` is NULL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    /// The list's column has one of these values.
    OneOf(Vec<Option<String>>),
    /// The default partition, which is never pruned.
    Anything,
    /// Each partition column has its value here.
    Exactly(Vec<Option<String>>),
}

impl Definition {
    /// The folder for a row with these values in the partition columns, or `None` if it fits no partition. Without
    /// partitions it is empty.
    pub fn folder_for(&self, row: &[Option<impl AsRef<str>>]) -> Option<String> {
        let row = || row.iter().map(|value| value.as_ref().map(AsRef::as_ref));
        match &self.partitioning {
            Partitioning::None => Some(String::new()),
            Partitioning::List { partitions, has_default, .. } => {
                let value = row().next()?;
                let listed = partitions.iter().find(|it| it.values.iter().any(|listed| listed.as_deref() == value));
                listed.map(|it| it.name.to_lowercase()).or_else(|| has_default.then(|| DEFAULT_PARTITION.into()))
            }
            Partitioning::ByValue { columns } => {
                let name = |((column, ty), value): (&(String, String), Option<&str>)| {
                    // Other tools write `hour=08`, which is the same partition as `hour=8`.
                    let number = value.filter(|_| ty == "int" || ty == "long").and_then(|it| it.parse::<i64>().ok());
                    encode_folder_name(&column.to_lowercase(), number.map(|it| it.to_string()).as_deref().or(value))
                };
                let names: Vec<_> = columns.iter().zip(row()).map(name).collect();
                (row().len() == columns.len()).then(|| names.join("/"))
            }
        }
    }

    /// The partition that is this folder or holds it, however the folder is spelled.
    pub fn partition_at(&self, folder: &str) -> Option<Partition> {
        let mut names = folder.split('/');
        match &self.partitioning {
            Partitioning::None => None,
            Partitioning::List { partitions, has_default, .. } => {
                let folder = names.next()?.to_lowercase();
                let holds = match partitions.iter().find(|partition| partition.name.to_lowercase() == folder) {
                    Some(partition) => Holds::OneOf(partition.values.clone()),
                    None => (*has_default && folder == DEFAULT_PARTITION).then_some(Holds::Anything)?,
                };
                Some(Partition { folder, holds })
            }
            Partitioning::ByValue { columns } => {
                let value = |(column, _): &(String, String)| {
                    let (key, value) = decode_folder_name(names.next()?)?;
                    (key.to_lowercase() == column.to_lowercase()).then_some(value)
                };
                let values = columns.iter().map(value).collect::<Option<Vec<_>>>()?;
                Some(Partition { folder: self.folder_for(&values)?, holds: Holds::Exactly(values) })
            }
        }
    }

    /// The partitions of a list, with the default last.
    pub(crate) fn listed_partitions(&self) -> Vec<Partition> {
        let Partitioning::List { partitions, has_default, .. } = &self.partitioning else { return Vec::new() };
        let listed = partitions.iter().map(|it| (it.name.clone(), Holds::OneOf(it.values.clone())));
        let default = has_default.then(|| (DEFAULT_PARTITION.into(), Holds::Anything));
        listed.chain(default).map(|(folder, holds)| Partition { folder, holds }).collect()
    }
}
