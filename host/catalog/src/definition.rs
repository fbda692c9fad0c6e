//! What `create table` says.

use crate::{DEFAULT_PARTITION, Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use weir_storage::is_passed_over;

/// Of a file or folder, in bytes, on most file systems.
pub(crate) const LONGEST_NAME: usize = 255;

/// The catalog keeps the names of tables and partitions in lower case.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Definition {
    pub name: String,
    /// A `Location` as text, if the folder is not `<warehouse>/<name>`. The catalog keeps its real spelling.
    pub location: Option<String>,
    pub message: String,
    /// A descriptor set, which the catalog does not read.
    #[serde(with = "base64_text")]
    pub schema: Vec<u8>,
    pub framing: String,
    pub partitioning: Partitioning,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Partitioning {
    None,
    List {
        column: String,
        partitions: Vec<ListPartition>,
        has_default: bool,
    },
    /// Each column's name and type.
    ByValue {
        columns: Vec<(String, String)>,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ListPartition {
    pub name: String,
    /// As text; `None` is NULL.
    pub values: Vec<Option<String>>,
}

impl Definition {
    /// As the catalog keeps it, or why it cannot.
    pub(crate) fn checked(mut self) -> Result<Definition> {
        self.name = folder_name("table", &self.name)?;
        let (mut names, mut values) = (HashSet::new(), HashSet::new());
        let mut once = |what: &str, name: &str| match names.insert(name.to_lowercase()) {
            true => Ok(()),
            false => Err(Error::Wrong(format!("the {what} `{name}` is there twice"))),
        };
        match &mut self.partitioning {
            Partitioning::None => {}
            Partitioning::List { partitions, .. } => {
                for partition in partitions {
                    partition.name = folder_name("partition", &partition.name)?;
                    if partition.name == DEFAULT_PARTITION {
                        return Err(Error::Wrong("the default partition cannot have values".into()));
                    }
                    once("partition", &partition.name)?;
                    if let Some(value) = partition.values.iter().find(|value| !values.insert((*value).clone())) {
                        let value = value.as_deref().unwrap_or("NULL");
                        return Err(Error::Wrong(format!("the value {value} is listed twice among the partitions")));
                    }
                }
            }
            Partitioning::ByValue { columns } if columns.is_empty() => {
                return Err(Error::Wrong("`partition by` needs a column".into()));
            }
            Partitioning::ByValue { columns } => {
                columns.iter().try_for_each(|(name, _)| once("partition column", name))?
            }
        }
        Ok(self)
    }

    pub(crate) fn check_partition(&self, folder: &str) -> Result<String> {
        let partition = self.partition_at(folder).map(|partition| partition.folder);
        let unpartitioned = folder.is_empty() && self.partitioning == Partitioning::None;
        let unknown = || Error::Wrong(format!("the table `{}` has no partition `{folder}`", self.name));
        partition.or(unpartitioned.then(String::new)).ok_or_else(unknown)
    }

    /// Whether files written under the one are found and read under the other.
    pub(crate) fn has_layout_of(&self, other: &Definition) -> bool {
        let same_columns = match (&self.partitioning, &other.partitioning) {
            (Partitioning::List { .. }, Partitioning::List { .. }) => true,
            (Partitioning::ByValue { columns }, Partitioning::ByValue { columns: others }) => {
                let name = |(name, _): &(String, String)| name.to_lowercase();
                columns.iter().map(name).eq(others.iter().map(name))
            }
            (own, other) => own == other,
        };
        same_columns && (&self.name, &self.location, &self.framing) == (&other.name, &other.location, &other.framing)
    }
}

fn folder_name(what: &str, name: &str) -> Result<String> {
    let lower = name.to_lowercase();
    let fault = match &lower {
        name if name.is_empty() || name.len() > LONGEST_NAME => "be empty, or longer than 255 bytes",
        name if name.contains(|c: char| c.is_control() || "/\\:".contains(c)) => "hold /, \\, : or a control character",
        name if is_passed_over(name) => "begin with _ or . or end in .tmp",
        _ => return Ok(lower),
    };
    Err(Error::Wrong(format!("a {what} cannot be called `{}`: a folder's name cannot {fault}", name.escape_debug())))
}

mod base64_text {
    use base64::{Engine, engine::general_purpose::STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&STANDARD.encode(bytes))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(from)?).map_err(Error::custom)
    }
}
