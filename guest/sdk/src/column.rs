//! Reads and writes the buffers of a batch, as `udf.wit` lays them out.

use std::fmt;

#[derive(Clone, Debug)]
pub enum Type {
    Bool,
    /// A name, and the bytes that a value takes.
    Fixed(String, usize),
    Text(&'static str),
    Binary,
    Array(Box<Type>),
    Map(Box<[Type; 2]>),
    Struct(Vec<(&'static str, Type)>),
}

impl Type {
    fn children(&self) -> Vec<&Type> {
        match self {
            Type::Array(item) => vec![item],
            Type::Map(entry) => entry.iter().collect(),
            Type::Struct(fields) => fields.iter().map(|(_, ty)| ty).collect(),
            _ => Vec::new(),
        }
    }

    fn has_offsets(&self) -> bool {
        matches!(self, Type::Text(_) | Type::Binary | Type::Array(_) | Type::Map(_))
    }

    fn has_data(&self) -> bool {
        matches!(self, Type::Bool | Type::Fixed(..) | Type::Text(_) | Type::Binary)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Bool => write!(f, "bool"),
            Type::Fixed(name, _) => write!(f, "{name}"),
            Type::Text(name) => write!(f, "{name}"),
            Type::Binary => write!(f, "binary"),
            Type::Array(item) => write!(f, "array<{item}>"),
            Type::Map(entry) => write!(f, "map<{},{}>", entry[0], entry[1]),
            Type::Struct(fields) => {
                write!(
                    f,
                    "struct<{}>",
                    fields.iter().map(|(name, ty)| format!("`{name}`:{ty}")).collect::<Vec<_>>().join(",")
                )
            }
        }
    }
}

/// A column that borrows its batch.
#[derive(Clone, Default)]
pub struct Column<'a> {
    validity: &'a [u8],
    offsets: &'a [[u8; 4]],
    pub data: &'a [u8],
    /// The same bytes, if they are text.
    pub text: &'a str,
    pub children: Vec<Column<'a>>,
    /// Zero for a constant, so that every row reads its one value.
    pub row_mask: usize,
}

impl<'a> Column<'a> {
    pub fn new(ty: &Type, buffers: &mut impl Iterator<Item = &'a Vec<u8>>) -> Column<'a> {
        let mut next = |wanted: bool| if wanted { &buffers.next().expect("weir sends every buffer")[..] } else { &[] };
        let (validity, offsets, data) = (next(true), next(ty.has_offsets()).as_chunks().0, next(ty.has_data()));
        let text = if let Type::Text(_) = ty { str::from_utf8(data).expect("weir sends UTF-8") } else { "" };
        let children = ty.children().into_iter().map(|child| Column::new(child, buffers)).collect();
        Column { validity, offsets, data, text, children, row_mask: usize::MAX }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        !self.validity.is_empty() && !bit(self.validity, row)
    }

    #[inline]
    pub fn range(&self, row: usize) -> std::ops::Range<usize> {
        let offset = |at: usize| u32::from_le_bytes(self.offsets[at]) as usize;
        offset(row)..offset(row + 1)
    }
}

#[inline]
pub fn bit(bitmap: &[u8], at: usize) -> bool {
    bitmap[at / 8] >> (at % 8) & 1 == 1
}

/// A column that is being written.
pub struct Builder {
    ty: Type,
    null_rows: Vec<usize>,
    offsets: Vec<u8>,
    /// A `bool` takes a byte until the end.
    data: Vec<u8>,
    pub children: Vec<Builder>,
    pub rows: usize,
}

impl Builder {
    pub fn new(ty: &Type) -> Builder {
        let children = ty.children().into_iter().map(Builder::new).collect();
        Builder { ty: ty.clone(), null_rows: Vec::new(), offsets: vec![0; 4], data: Vec::new(), children, rows: 0 }
    }

    #[inline]
    pub fn push_fixed<const N: usize>(&mut self, bytes: [u8; N]) {
        self.data.extend_from_slice(&bytes);
        self.rows += 1;
    }

    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.data.extend_from_slice(bytes);
        self.push_offset(self.data.len());
    }

    /// Ends a row whose items or fields have been written to the children.
    pub fn push_nested(&mut self) {
        self.push_offset(self.children.first().map_or(0, |items| items.rows));
    }

    #[inline]
    fn push_offset(&mut self, end: usize) {
        self.offsets.extend_from_slice(&(end as u32).to_le_bytes());
        self.rows += 1;
    }

    pub fn push_null(&mut self) {
        self.null_rows.push(self.rows);
        match self.ty {
            Type::Bool => self.push_fixed([0]),
            Type::Fixed(_, width) => {
                self.data.resize(self.data.len() + width, 0);
                self.rows += 1;
            }
            Type::Text(_) | Type::Binary => self.push_bytes(&[]),
            Type::Array(_) | Type::Map(_) => self.push_nested(),
            Type::Struct(_) => {
                self.children.iter_mut().for_each(Builder::push_null);
                self.push_nested();
            }
        }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.data.len() + self.children.iter().map(Builder::bytes).sum::<usize>()
    }

    pub fn finish(self, buffers: &mut Vec<Vec<u8>>) {
        let mut validity = vec![0xFF; if self.null_rows.is_empty() { 0 } else { self.rows.div_ceil(8) }];
        self.null_rows.iter().for_each(|row| validity[row / 8] &= !(1 << (row % 8)));
        buffers.push(validity);
        buffers.extend(self.ty.has_offsets().then_some(self.offsets));
        match self.ty {
            Type::Bool => buffers
                .push(self.data.chunks(8).map(|flags| flags.iter().rfold(0, |bits, flag| bits << 1 | flag)).collect()),
            _ => buffers.extend(self.ty.has_data().then_some(self.data)),
        }
        self.children.into_iter().for_each(|child| child.finish(buffers));
    }
}
