//! Columns: the values of one expression for a batch of rows.

mod block;
mod builder;
mod flags;
mod list;
mod rows;
mod texts;

pub use block::{read_block, write_block};
pub use builder::{ColumnBuilder, ColumnsBuilder};
pub use flags::{any, count, flags, positions};
pub use list::List;
pub use rows::RowBuilder;
pub use texts::{Buffer, Span, Texts, TextsBuilder, padded};

use std::rc::Rc;
use weir_spec::{Type, Value};

#[derive(Clone, Debug)]
pub struct Column {
    /// Where a row is NULL its value is arbitrary.
    pub values: Values,
    /// `None` if no row is NULL.
    pub nulls: Option<Vec<bool>>,
}

/// The few ways in which QL's types are stored.
#[derive(Clone, Debug)]
pub enum Values {
    Bool(Vec<bool>),
    /// `int`, `long`, `date` and `timestamp`.
    Int(Vec<i64>),
    /// A decimal's digits, without the point; or an `ip`.
    Wide(Vec<i128>),
    Float(Vec<f64>),
    /// `string` and `json`.
    Text(Texts),
    Bytes(Texts),
    List(List),
    Struct {
        rows: usize,
        fields: Vec<Rc<Column>>,
    },
}

/// A type that a column stores in a plain vector.
pub trait Scalar: Copy + Default + 'static {
    fn wrap(values: Vec<Self>) -> Values;
    fn unwrap(values: &Values) -> &[Self];
}

macro_rules! scalars {
    ($($native:ty => $variant:ident),*) => {$(
        impl Scalar for $native {
            fn wrap(values: Vec<Self>) -> Values {
                Values::$variant(values)
            }

            fn unwrap(values: &Values) -> &[Self] {
                let Values::$variant(values) = values else { unreachable!("the planner has checked the types") };
                values
            }
        }
    )*};
}
scalars!(bool => Bool, i64 => Int, i128 => Wide, f64 => Float);

impl Values {
    /// `rows` zeros, stored as `ty` is.
    pub fn zeros(ty: &Type, rows: usize) -> Values {
        match ty {
            Type::Null | Type::Bool => Values::Bool(vec![false; rows]),
            Type::Int | Type::Long | Type::Date | Type::Timestamp => Values::Int(vec![0; rows]),
            Type::Decimal { .. } | Type::Ip => Values::Wide(vec![0; rows]),
            Type::Double => Values::Float(vec![0.0; rows]),
            Type::String | Type::Json => Values::Text(Texts::repeat(b"", rows)),
            Type::Binary => Values::Bytes(Texts::repeat(b"", rows)),
            Type::Array(_) | Type::Map(_) => {
                Values::List(List { offsets: vec![0; rows + 1], items: Rc::new(Column::nulls(&ty.item(), 0)) })
            }
            Type::Struct(_) => {
                Values::Struct { rows, fields: ty.children().map(|ty| Rc::new(Column::nulls(ty, rows))).collect() }
            }
        }
    }
}

impl Column {
    pub fn new(values: Values, nulls: Option<Vec<bool>>) -> Column {
        Column { values, nulls: nulls.filter(|nulls| any(nulls)) }
    }

    pub fn of<T: Scalar>(values: Vec<T>, nulls: Option<Vec<bool>>) -> Column {
        Column::new(T::wrap(values), nulls)
    }

    pub fn of_texts(texts: Texts, nulls: Option<Vec<bool>>) -> Column {
        Column::new(Values::Text(texts), nulls)
    }

    pub fn nulls(ty: &Type, rows: usize) -> Column {
        Column::new(Values::zeros(ty, rows), Some(vec![true; rows]))
    }

    pub fn repeat(value: &Value, ty: &Type, rows: usize) -> Column {
        match *value {
            Value::Null => Column::nulls(ty, rows),
            Value::Bool(value) => Column::of(vec![value; rows], None),
            Value::Int(value) => Column::of(vec![value; rows], None),
            Value::Wide(value) => Column::of(vec![value; rows], None),
            Value::Float(bits) => Column::of(vec![f64::from_bits(bits); rows], None),
            Value::Text(ref text) => Column::of_texts(Texts::repeat(text.as_bytes(), rows), None),
            Value::Bytes(ref bytes) => Column::new(Values::Bytes(Texts::repeat(bytes, rows)), None),
        }
    }

    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Bool(values) => values.len(),
            Values::Int(values) => values.len(),
            Values::Wide(values) => values.len(),
            Values::Float(values) => values.len(),
            Values::Text(texts) | Values::Bytes(texts) => texts.spans.len(),
            Values::List(list) => list.offsets.len() - 1,
            Values::Struct { rows, .. } => *rows,
        }
    }

    /// About how much memory it takes, besides the bytes of its texts.
    pub fn fixed_bytes(&self) -> usize {
        const OF_ITS_OWN: usize = 128;
        OF_ITS_OWN
            + match &self.values {
                Values::Bool(values) => values.len(),
                Values::Wide(values) => size_of_val(&values[..]),
                Values::List(list) => size_of_val(&list.offsets[..]) + list.items.fixed_bytes(),
                Values::Struct { fields, .. } => fields.iter().map(|field| field.fixed_bytes()).sum(),
                _ => self.rows() * size_of::<u64>(),
            }
    }

    pub fn as_slice<T: Scalar>(&self) -> &[T] {
        T::unwrap(&self.values)
    }

    pub fn texts(&self) -> &Texts {
        let (Values::Text(texts) | Values::Bytes(texts)) = &self.values else {
            unreachable!("the planner has checked the types")
        };
        texts
    }

    pub fn fields(&self) -> &[Rc<Column>] {
        let Values::Struct { fields, .. } = &self.values else { unreachable!("the planner has checked the types") };
        fields
    }

    pub fn list(&self) -> &List {
        let Values::List(list) = &self.values else { unreachable!("the planner has checked the types") };
        list
    }

    pub fn of_fields(rows: usize, fields: Vec<Rc<Column>>, nulls: Option<Vec<bool>>) -> Column {
        Column::new(Values::Struct { rows, fields }, nulls)
    }

    /// A struct's field, which is NULL where the struct is.
    pub fn field(&self, index: usize) -> Rc<Column> {
        let field = &self.fields()[index];
        self.nulls.as_ref().map_or_else(|| field.clone(), |nulls| Rc::new(Column::clone(field).or_null(nulls)))
    }

    /// Makes the flagged rows NULL too.
    pub fn or_null(self, flags: &[bool]) -> Column {
        let mut nulls = self.nulls.unwrap_or_else(|| vec![false; flags.len()]);
        nulls.iter_mut().zip(flags).for_each(|(null, flag)| *null |= flag);
        Column::new(self.values, Some(nulls))
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls[row])
    }

    /// Nested values have no such form.
    pub fn value(&self, row: usize) -> Option<Value> {
        Some(match &self.values {
            _ if self.is_null(row) => Value::Null,
            Values::Bool(values) => Value::Bool(values[row]),
            Values::Int(values) => Value::Int(values[row]),
            Values::Wide(values) => Value::Wide(values[row]),
            Values::Float(values) => Value::Float(values[row].to_bits()),
            Values::Text(texts) => Value::Text(texts.str(row).into()),
            Values::Bytes(bytes) => Value::Bytes(bytes.get(row).into()),
            Values::List(_) | Values::Struct { .. } => return None,
        })
    }

    pub fn take(&self, rows: &[u32]) -> Column {
        let values = match &self.values {
            Values::Bool(values) => Values::Bool(gather(values, rows)),
            Values::Int(values) => Values::Int(gather(values, rows)),
            Values::Wide(values) => Values::Wide(gather(values, rows)),
            Values::Float(values) => Values::Float(gather(values, rows)),
            Values::Text(texts) => Values::Text(texts.with_spans(gather(&texts.spans, rows))),
            Values::Bytes(texts) => Values::Bytes(texts.with_spans(gather(&texts.spans, rows))),
            Values::List(list) => Values::List(list.take(rows)),
            Values::Struct { fields, .. } => Values::Struct {
                rows: rows.len(),
                fields: fields.iter().map(|field| Rc::new(field.take(rows))).collect(),
            },
        };
        Column::new(values, self.nulls.as_ref().map(|nulls| gather(nulls, rows)))
    }

    /// Puts these rows at the given ascending places among `total`. The others are NULL.
    pub fn spread(self, places: &[u32], total: usize, ty: &Type) -> Column {
        if places.len() == total {
            return self;
        }
        let (mut with_null, mut picks) = (ColumnBuilder::default(), vec![places.len() as u32; total]);
        with_null.append(&self);
        with_null.append(&Column::nulls(ty, 1));
        (0..).zip(places).for_each(|(row, &place)| picks[place as usize] = row);
        with_null.finish().take(&picks)
    }

    /// For each row of a condition, whether it is `wanted` and not NULL.
    pub fn is(&self, wanted: bool) -> Vec<bool> {
        let values = self.as_slice::<bool>();
        match &self.nulls {
            None => values.iter().map(|&value| value == wanted).collect(),
            Some(nulls) => values.iter().zip(nulls).map(|(&value, &null)| (value == wanted) & !null).collect(),
        }
    }
}

pub fn take_rows(columns: &[Rc<Column>], rows: &[u32]) -> Vec<Rc<Column>> {
    columns.iter().map(|column| Rc::new(column.take(rows))).collect()
}

/// The rows that are NULL in any of the columns.
pub fn any_null(columns: &[Rc<Column>]) -> Option<Vec<bool>> {
    let mut masks = columns.iter().filter_map(|column| column.nulls.as_ref());
    let mut merged = masks.next()?.clone();
    for mask in masks {
        merged.iter_mut().zip(mask).for_each(|(merged, null)| *merged |= null);
    }
    Some(merged)
}

#[inline(never)]
pub fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// A double as an integer that sorts as QL sorts doubles: the zeros are one value, and NaN is the greatest.
#[inline]
pub fn float_rank(value: f64) -> i64 {
    let bits = if value.is_nan() { i64::MAX } else { (value + 0.0).to_bits() as i64 };
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

pub fn float_of_rank(rank: i64) -> f64 {
    f64::from_bits((rank ^ ((rank >> 63) as u64 >> 1) as i64) as u64)
}
