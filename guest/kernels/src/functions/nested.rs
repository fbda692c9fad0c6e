//! Functions of arrays, maps and structs.

use super::{Args, Call, Function, Kernel, Signature, alike, doc, kernel, takes, unary_kernel};
use crate::{
    Result,
    column::{Column, ColumnBuilder, List, Texts, TextsBuilder, Values, any_null},
    key,
    values::text::Text,
};
use std::rc::Rc;
use weir_spec::{Expr, Type, Value};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc("field", "struct.name", "A field; NULL if the struct is.", ("named_struct('a', 1, 'b', 2).b", "2")),
        signature: |args| {
            let field = args.first()?.ty.field_index(args.get(1)?.as_text()?)?;
            Some(Signature { args: types(args), returns: args[0].ty.children().nth(field)?.clone() })
        },
        prepare: |call| {
            let index = call.constant_text(1).and_then(|name| call.arg_type(0).field_index(name));
            let index = index.expect("the planner has found the field");
            Ok(Kernel { arity: 1, run: Box::new(move |args| Ok(args[0].field(index))) })
        },
    },
    Function {
        doc: doc(
            "element",
            "array[index], map[key]",
            "An item, counting from 0, or a key's value; NULL if there is none.",
            ("array('a', 'b')[1]", "b"),
        ),
        signature: |args| match &args.first()?.ty {
            Type::Array(item) => takes(args, &[args[0].ty.clone(), Type::Long], 0, (**item).clone()),
            Type::Map(entry) => {
                with_item(args, &entry[0], |key| (Type::Map(Box::new([key, entry[1].clone()])), entry[1].clone()))
            }
            _ => None,
        },
        prepare: element,
    },
    Function {
        doc: doc("size", "size(array or map)", "How many items.", ("size(array(7, 8, 9))", "3")),
        signature: |args| match &types(args)[..] {
            [Type::Null | Type::Json] => {
                Some(Signature { args: vec![Type::Array(Box::new(args[0].ty.clone()))], returns: Type::Long })
            }
            [Type::Array(_) | Type::Map(_)] => Some(Signature { args: types(args), returns: Type::Long }),
            _ => None,
        },
        prepare: |_| {
            unary_kernel(|lists| {
                let sizes = lists.list().offsets.windows(2).map(|pair| i64::from(pair[1] - pair[0]));
                Ok(Column::of(sizes.collect(), lists.nulls.clone()))
            })
        },
    },
    Function {
        doc: doc("array", "array(a, b, …)", "An array of these.", ("array(1, 2)", "\"[1,2]\"")),
        signature: |args| alike(args, |item| Some(Type::Array(Box::new(item.clone())))),
        prepare: |_| kernel(|args| Ok(Column::new(Values::List(interleaved(args)), None))),
    },
    Function {
        doc: doc("map", "map(key, value, …)", "A map of these, less any NULL key.", ("map('a', 1, 'b', 2)['b']", "2")),
        signature: |args| {
            let side =
                |first| alike(&args.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>(), |ty| Some(ty.clone()));
            let entry = [side(0)?.returns, side(1).filter(|_| args.len().is_multiple_of(2))?.returns];
            Some(Signature {
                args: entry.iter().cycle().take(args.len()).cloned().collect(),
                returns: Type::Map(Box::new(entry)),
            })
        },
        prepare: |_| kernel(|args| Ok(map(args))),
    },
    Function {
        doc: doc(
            "named_struct",
            "named_struct('name', value, …)",
            "A struct of these fields.",
            ("named_struct('a', 1).a", "1"),
        ),
        signature: |args| {
            let (pairs @ [_, ..], []) = args.as_chunks::<2>() else { return None };
            let fields = pairs.iter().map(|[name, value]| Some((name.as_text()?.to_owned(), value.ty.clone())));
            let fields = fields.collect::<Option<Vec<_>>>()?;
            let is_repeat = |at: usize| fields[..at].iter().any(|(name, _)| *name == fields[at].0);
            (!(0..fields.len()).any(is_repeat))
                .then(|| Signature { args: types(args), returns: Type::Struct(fields.clone()) })
        },
        prepare: |_| {
            kernel(|args| Ok(Column::of_fields(args[0].rows(), args[1..].iter().step_by(2).cloned().collect(), None)))
        },
    },
    Function {
        doc: doc(
            "array_contains",
            "array_contains(array, x)",
            "Whether an item equals `x`.",
            ("array_contains(array(1, 2), 2)", "true"),
        ),
        signature: |args| match &args.first()?.ty {
            ty @ (Type::Array(_) | Type::Null) => {
                with_item(args, ty.children().next().unwrap_or(ty), |item| (Type::Array(Box::new(item)), Type::Bool))
            }
            _ => None,
        },
        prepare: |_| {
            kernel(|args| {
                let found = find(args[0].list(), &args[0].list().items, &args[1]);
                Ok(Column::of(found.iter().map(Option::is_some).collect(), any_null(args)))
            })
        },
    },
    Function {
        doc: doc("map_keys", "map_keys(map)", "The keys, as an array.", ("map_keys(map('a', 1))[0]", "a")),
        signature: |args| side_of_map(args, 0),
        prepare: |_| unary_kernel(|maps| Ok(entries(maps, 0))),
    },
    Function {
        doc: doc("map_values", "map_values(map)", "The values, as an array.", ("map_values(map('a', 1))", "[1]")),
        signature: |args| side_of_map(args, 1),
        prepare: |_| unary_kernel(|maps| Ok(entries(maps, 1))),
    },
    Function {
        doc: doc(
            "struct entries",
            "explode(struct) t as key, value",
            "A struct's fields that are not NULL, as a map's entries.",
            ("size(map('a', 1))", "1"),
        ),
        signature: |_| None,
        prepare: struct_entries,
    },
    Function {
        doc: doc(
            "split",
            "split(text, separator)",
            "The parts between each plain separator.",
            ("split('a.b', '.')[1]", "b"),
        ),
        signature: |args| takes(args, &[Type::String, Type::String], 0, Type::Array(Box::new(Type::String))),
        prepare: |_| {
            kernel(|args| {
                let (texts, mut parts) = (args[0].texts(), Vec::new());
                let pairs = Text::all(texts).zip(Text::all(args[1].texts()));
                let offsets =
                    List::offsets_of(pairs.map(|(text, by)| text.split(by).map(|part| parts.push(part.span)).count()));
                let items = Rc::new(Column::of_texts(texts.with_spans(parts), None));
                Ok(Column::new(Values::List(List { offsets, items }), any_null(args)))
            })
        },
    },
    Function {
        doc: doc(
            "enum_name",
            "enum_name(field)",
            "The label of a protobuf enum; a number that has none gives its digits.",
            ("enum_name(null)", ""),
        ),
        // The planner adds the numbers and the labels in turn.
        signature: |args| takes(args, &[Type::Int], 0, Type::String),
        prepare: enum_name,
    },
];

fn types(args: &[Expr]) -> Vec<Type> {
    args.iter().map(|arg| arg.ty.clone()).collect()
}

/// Takes a list and a value to compare its `item` with, both widened. `types` gives those of the list and the result.
fn with_item(args: &[Expr], item: &Type, types: impl Fn(Type) -> (Type, Type)) -> Option<Signature> {
    let [_, value] = args else { return None };
    let common = item.common(&value.ty)?;
    let (list, returns) = types(common.clone());
    Some(Signature { args: vec![list, common], returns })
}

fn side_of_map(args: &[Expr], side: usize) -> Option<Signature> {
    let [Type::Map(entry)] = &types(args)[..] else { return None };
    Some(Signature { args: types(args), returns: Type::Array(Box::new(entry[side].clone())) })
}

fn entries(maps: &Column, side: usize) -> Column {
    let List { offsets, items } = maps.list();
    Column::new(
        Values::List(List { offsets: offsets.clone(), items: items.fields()[side].clone() }),
        maps.nulls.clone(),
    )
}

/// In each row, the first of the list's `items` that equals the row's value.
fn find(list: &List, items: &Rc<Column>, values: &Rc<Column>) -> Vec<Option<u32>> {
    let [items, values] =
        [items, values].map(|column| key::encode_ascending(std::slice::from_ref(column), column.rows()));
    let is_value =
        |item: usize, row: usize| items.spans[item].compare(&items.bytes, values.spans[row], &values.bytes).is_eq();
    (0..values.spans.len())
        .map(|row| list.range(row).find(|&item| is_value(item, row)).map(|item| item as u32))
        .collect()
}

fn element(call: &Call) -> Result<Kernel> {
    let (ty, is_map) = (call.expr.ty.clone(), matches!(call.arg_type(0), Type::Map(_)));
    kernel(move |args| {
        let list = args[0].list();
        let (items, found) = if is_map {
            (&list.items.fields()[1], find(list, &list.items.fields()[0], &args[1]))
        } else {
            let item = |(row, &index): (usize, &i64)| {
                list.range(row).nth(usize::try_from(index).ok()?).map(|item| item as u32)
            };
            (&list.items, args[1].as_slice().iter().enumerate().map(item).collect())
        };
        if items.rows() == 0 {
            return Ok(Column::nulls(&ty, found.len()));
        }
        let is_null =
            |(row, found): (usize, &Option<u32>)| found.is_none() | args[0].is_null(row) | args[1].is_null(row);
        let picks: Vec<_> = found.iter().map(|found| found.unwrap_or(0)).collect();
        Ok(items.take(&picks).or_null(&found.iter().enumerate().map(is_null).collect::<Vec<_>>()))
    })
}

/// A list of each row's arguments.
fn interleaved(args: Args) -> List {
    let (rows, count, mut all) = (args[0].rows() as u32, args.len() as u32, ColumnBuilder::default());
    args.iter().for_each(|arg| all.append(arg));
    let picks: Vec<_> = (0..rows).flat_map(|row| (0..count).map(move |arg| arg * rows + row)).collect();
    List { offsets: (0..=rows).map(|row| row * count).collect(), items: Rc::new(all.finish().take(&picks)) }
}

fn map(args: Args) -> Column {
    let [keys, values] = [0, 1].map(|first| interleaved(&args[first..].iter().step_by(2).cloned().collect::<Vec<_>>()));
    let items = Rc::new(Column::of_fields(keys.items.rows(), vec![keys.items, values.items], None));
    Column::new(Values::List(List { offsets: keys.offsets, items }.into_map()), None)
}

fn struct_entries(call: &Call) -> Result<Kernel> {
    let (from, to) = (call.arg_type(0).clone(), call.expr.ty.children().last().cloned().unwrap_or(Type::Json));
    let zone = call.expr.zone.clone();
    unary_kernel(move |structs| {
        let (Type::Struct(fields), mut entries) = (&from, Vec::new()) else {
            unreachable!("the planner has checked the types")
        };
        for (at, (name, ty)) in fields.iter().enumerate() {
            let value = structs.field(at);
            let key = Column::of_texts(Texts::repeat(name.as_bytes(), value.rows()), value.nulls.clone());
            let value = match ty {
                Type::String if to == Type::Json => Rc::new(Column::of_texts(crate::json::to_json(&value, ty), None)),
                _ => super::try_cast(&value, ty, &to, &zone)?,
            };
            entries.extend([Rc::new(key), value]);
        }
        Ok(if entries.is_empty() {
            Column::nulls(&Type::Map(Box::new([Type::String, to.clone()])), structs.rows())
        } else {
            map(&entries)
        })
    })
}

fn enum_name(call: &Call) -> Result<Kernel> {
    let label = |pair: &[Option<&Value>]| match pair {
        [Some(Value::Int(number)), Some(Value::Text(label))] => Some((*number, label.clone())),
        _ => None,
    };
    let mut labels: Vec<_> = call.constants[1..].chunks(2).filter_map(label).collect();
    labels.sort_by_key(|(number, _)| *number);
    labels.dedup_by_key(|(number, _)| *number);
    unary_kernel(move |numbers| {
        let mut texts = TextsBuilder::default();
        labels.iter().for_each(|(_, label)| texts.push(label.as_bytes()));
        let mut span = |number: &i64| match labels.binary_search_by_key(number, |(known, _)| *known) {
            Ok(at) => texts.spans[at],
            Err(_) => texts.buffer.span_of(|out| out.push(itoa::Buffer::new().format(*number).as_bytes())),
        };
        let spans = numbers.as_slice().iter().map(&mut span).collect();
        Ok(Column::of_texts(texts.finish().with_spans(spans), numbers.nulls.clone()))
    })
}
