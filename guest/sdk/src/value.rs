//! The Rust types that stand for QL's.

use crate::{
    Json,
    column::{Builder, Column, Type, bit},
};
use std::{
    borrow::Cow,
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr},
};

/// A Rust type that stands for one of QL's.
#[diagnostic::on_unimplemented(
    message = "QL has no type for `{Self}`",
    label = "not a QL type",
    note = "use bool, i32, i64, f64, &str, String, &[u8], Vec<u8>, Decimal<P, S>, Date, Timestamp, IpAddr, Json, or an Option, Vec or BTreeMap of such; for a struct, derive `weir_udf::Record`"
)]
pub trait Typed {
    #[doc(hidden)]
    const SEES_NULL: bool = false;
    #[doc(hidden)]
    fn ty() -> Type;
}

/// What a function can take.
#[diagnostic::on_unimplemented(
    message = "a function cannot take `{Self}`",
    label = "not a QL type",
    note = "borrow only `&str` and `&[u8]`; take all else by value"
)]
pub trait Argument<'a>: Typed + Sized {
    #[doc(hidden)]
    fn read(column: &Column<'a>, row: usize) -> Self;
}

/// What a function can give.
#[diagnostic::on_unimplemented(
    message = "a function cannot give `{Self}`",
    label = "not a QL type",
    note = "use bool, i32, i64, f64, &str, String, &[u8], Vec<u8>, Decimal<P, S>, Date, Timestamp, IpAddr, Json, or an Option, Vec or BTreeMap of such; for a struct, derive `weir_udf::Record`"
)]
pub trait Output: Typed {
    #[doc(hidden)]
    fn write(self, builder: &mut Builder);
}

/// A `decimal(P,S)`: its digits without the point, so `Decimal::<6, 2>(150)` is 1.50.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const P: u8, const S: u8>(pub i128);

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

/// Microseconds since 1970-01-01 00:00:00 UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

/// Each line gives a type's generics, its QL type, how it is read and how it is written. The traits' own
/// notes list the types, so rustc is told not to quote this table at users.
macro_rules! types {
    ($([$($generics:tt)*] $rust:ty: $ty:expr, |$column:ident, $row:ident| $read:expr, |$value:ident, $builder:ident| $write:expr;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Typed for $rust {
            fn ty() -> Type {
                $ty
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Argument<'a> for $rust {
            #[inline]
            fn read($column: &Column<'a>, $row: usize) -> Self {
                $read
            }
        }

        #[allow(clippy::extra_unused_lifetimes)]
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Output for $rust {
            #[inline]
            fn write(self, $builder: &mut Builder) {
                let $value = self;
                $write
            }
        }
    )*};
}

#[inline]
fn fixed<const N: usize>(column: &Column, row: usize) -> [u8; N] {
    column.data.as_chunks().0[row]
}

types! {
    [] bool: Type::Bool, |c, row| bit(c.data, row), |v, b| b.push_fixed([v.into()]);
    [] i32: Type::Fixed("int".into(), 4), |c, row| i32::from_le_bytes(fixed(c, row)), |v, b| b.push_fixed(v.to_le_bytes());
    [] i64: Type::Fixed("long".into(), 8), |c, row| i64::from_le_bytes(fixed(c, row)), |v, b| b.push_fixed(v.to_le_bytes());
    [] f64: Type::Fixed("double".into(), 8), |c, row| f64::from_le_bytes(fixed(c, row)), |v, b| b.push_fixed(v.to_le_bytes());
    [] Date: Type::Fixed("date".into(), 4), |c, row| Date(i32::read(c, row)), |v, b| v.0.write(b);
    [] Timestamp: Type::Fixed("timestamp".into(), 8), |c, row| Timestamp(i64::read(c, row)), |v, b| v.0.write(b);
    [const P: u8, const S: u8] Decimal<P, S>: Type::Fixed(format!("decimal({P},{S})"), 16),
        |c, row| Decimal(i128::from_le_bytes(fixed(c, row))), |v, b| b.push_fixed(v.0.to_le_bytes());
    [] IpAddr: Type::Fixed("ip".into(), 16), |c, row| Ipv6Addr::from(fixed::<16>(c, row)).to_canonical(),
        |v, b| b.push_fixed(match v { IpAddr::V4(v4) => v4.to_ipv6_mapped(), IpAddr::V6(v6) => v6 }.octets());
    [] &'a str: Type::Text("string"), |c, row| &c.text[c.range(row)], |v, b| b.push_bytes(v.as_bytes());
    [] String: Type::Text("string"), |c, row| c.text[c.range(row)].into(), |v, b| b.push_bytes(v.as_bytes());
    [] Cow<'a, str>: Type::Text("string"), |c, row| Cow::Borrowed(&c.text[c.range(row)]), |v, b| b.push_bytes(v.as_bytes());
    [] &'a [u8]: Type::Binary, |c, row| &c.data[c.range(row)], |v, b| b.push_bytes(v);
    [] Vec<u8>: Type::Binary, |c, row| c.data[c.range(row)].into(), |v, b| b.push_bytes(&v);
    [] Json: Type::Text("json"), |c, row| c.text[c.range(row)].parse().expect("weir sends valid JSON"), |v, b| v.to_string().write(b);
}

/// A value inside another. There weir cannot leave NULLs out, and one must not pass for a zero.
pub fn nested<'a, T: Argument<'a>>(column: &Column<'a>, row: usize) -> T {
    assert!(
        T::SEES_NULL || !column.is_null(row),
        "an argument holds a NULL {} inside it; take that as an Option",
        T::ty()
    );
    T::read(column, row)
}

impl<T: Typed> Typed for Option<T> {
    const SEES_NULL: bool = true;

    fn ty() -> Type {
        T::ty()
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    #[inline]
    fn read(column: &Column<'a>, row: usize) -> Self {
        (!column.is_null(row)).then(|| T::read(column, row))
    }
}

impl<T: Output> Output for Option<T> {
    #[inline]
    fn write(self, builder: &mut Builder) {
        match self {
            Some(value) => value.write(builder),
            None => builder.push_null(),
        }
    }
}

impl<T: Typed> Typed for Vec<T> {
    fn ty() -> Type {
        Type::Array(Box::new(T::ty()))
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Vec<T> {
    fn read(column: &Column<'a>, row: usize) -> Self {
        column.range(row).map(|item| nested(&column.children[0], item)).collect()
    }
}

impl<T: Output> Output for Vec<T> {
    fn write(self, builder: &mut Builder) {
        self.into_iter().for_each(|item| item.write(&mut builder.children[0]));
        builder.push_nested();
    }
}

impl<K: Typed, V: Typed> Typed for BTreeMap<K, V> {
    fn ty() -> Type {
        Type::Map(Box::new([K::ty(), V::ty()]))
    }
}

impl<'a, K: Argument<'a> + Ord, V: Argument<'a>> Argument<'a> for BTreeMap<K, V> {
    fn read(column: &Column<'a>, row: usize) -> Self {
        column.range(row).map(|entry| <(K, V)>::read(column, entry)).collect()
    }
}

impl<K: Output, V: Output> Output for BTreeMap<K, V> {
    fn write(self, builder: &mut Builder) {
        for (key, value) in self {
            key.write(&mut builder.children[0]);
            value.write(&mut builder.children[1]);
        }
        builder.push_nested();
    }
}

/// A pair is a `struct<key:K,value:V>`, which is what mappers give.
impl<K: Typed, V: Typed> Typed for (K, V) {
    fn ty() -> Type {
        Type::Struct(vec![("key", K::ty()), ("value", V::ty())])
    }
}

impl<'a, K: Argument<'a>, V: Argument<'a>> Argument<'a> for (K, V) {
    fn read(column: &Column<'a>, row: usize) -> Self {
        (nested(&column.children[0], row), nested(&column.children[1], row))
    }
}

impl<K: Output, V: Output> Output for (K, V) {
    #[inline]
    fn write(self, builder: &mut Builder) {
        self.0.write(&mut builder.children[0]);
        self.1.write(&mut builder.children[1]);
        builder.push_nested();
    }
}
