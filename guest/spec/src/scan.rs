//! What a scan decodes, how each file is laid out, and what becomes of bad records.

use crate::{Framing, Messages, Spelling, TextLayout, Type, Zone};
use serde::{Deserialize, Serialize};

/// A record can be this long.
pub const LONGEST_RECORD: usize = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scan {
    /// Which of its statement's inputs it reads. Those after the first are joined.
    pub input: usize,
    pub fields: Vec<Field>,
    /// The schema, if the files are protobuf.
    pub messages: Messages,
    /// Without this, a bad record fails the scan.
    pub tolerance: Option<Tolerance>,
}

/// A column that a scan can decode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub origin: Origin,
    /// Without the fields of structs that `part` leaves out.
    pub ty: Type,
    pub part: Part,
    pub format: Option<Spelling>,
    /// That of times which are written without one.
    pub zone: Zone,
    /// The type is a guess, so a value that it would alter (`007`) does not fit it.
    pub inferred: bool,
    /// Only the planner needs it.
    #[serde(skip)]
    pub text_cause: Option<crate::TextCause>,
}

impl Field {
    pub fn plain(name: &str, origin: Origin, ty: Type) -> Field {
        let (name, zone) = (name.into(), Zone::default());
        Field { name, origin, ty, part: Part::Whole, format: None, zone, inferred: false, text_cause: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A column of the input. JSON and protobuf have it by name; in other text, the file's layout says where.
    Column(usize),
    File,
    Offset,
    /// The whole record, as it stands.
    Record,
    /// True, unless a JSON record has a key besides these, which does not fit.
    KnownKeys(Vec<String>),
}

/// How much of a nested value is used. An array or a map passes this on to its items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Whole,
    Fields(Vec<(String, Part)>),
}

impl Part {
    pub const NONE: Part = Part::Fields(Vec::new());

    pub fn of_field(&self, name: &str) -> Option<&Part> {
        let Part::Fields(fields) = self else { return Some(self) };
        fields.iter().find_map(|(known, part)| (known == name).then_some(part))
    }

    pub fn add(&mut self, more: Part) {
        let (Part::Fields(fields), Part::Fields(more)) = (&mut *self, more) else { return *self = Part::Whole };
        for (name, part) in more {
            match fields.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => known.add(part),
                None => fields.push((name, part)),
            }
        }
    }

    /// Whether some struct in a value of this type is used with all its fields.
    pub fn holds_whole_struct(&self, ty: &Type) -> bool {
        match ty {
            Type::Struct(fields) => {
                *self == Part::Whole
                    || fields
                        .iter()
                        .any(|(name, ty)| self.of_field(name).is_some_and(|part| part.holds_whole_struct(ty)))
            }
            _ => ty.children().any(|item| self.holds_whole_struct(item)),
        }
    }

    /// The type of this part of a value.
    pub fn of_type(&self, ty: &Type) -> Type {
        match ty {
            Type::Array(item) => Type::Array(Box::new(self.of_type(item))),
            Type::Map(entry) => Type::Map(Box::new([entry[0].clone(), self.of_type(&entry[1])])),
            Type::Struct(fields) => Type::Struct(
                fields.iter().filter_map(|(name, ty)| Some((name.clone(), self.of_field(name)?.of_type(ty)))).collect(),
            ),
            plain => plain.clone(),
        }
    }
}

/// What a task needs in order to read one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileLayout {
    pub name: String,
    pub format: Format,
    pub folders: FolderValues,
}

/// The columns that a file has from the names of its folders, as text.
pub type FolderValues = Vec<(String, Option<String>)>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Delimited(Box<TextLayout>),
    /// Objects one after another, or in one array.
    Json {
        array: bool,
        nulls: Vec<String>,
    },
    Protobuf(Framing),
}

impl Format {
    pub fn text(&self) -> Option<&TextLayout> {
        if let Format::Delimited(layout) = self { Some(layout) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    /// A bad value becomes NULL, where otherwise its row is dropped.
    pub blanks: bool,
    /// Whether every reject is wanted, and not just the first.
    pub keeps_rejects: bool,
    pub doubt: Doubt,
}

/// The bad values that may only show a column's type to be wrong. These fail the scan, tolerant or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    All,
    AllButWords,
    None,
}

/// What was not read as it stood, in one block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The good and the bad.
    pub records: u64,
    pub dropped: u64,
    /// Rows with a value made NULL.
    pub blanked: u64,
    pub comments: u64,
    pub empty_rows: u64,
    pub rejects: Vec<Reject>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reject {
    /// Lines between the start of the split and the record.
    pub line: u64,
    pub error: String,
    pub record: String,
}
