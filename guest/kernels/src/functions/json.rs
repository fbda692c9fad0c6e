//! Functions of JSON.

use super::{Call, Function, Kernel, Signature, doc, kernel, takes, unary_kernel};
use crate::{
    Result,
    column::{Column, Texts, any_null},
    json::{self, Step},
};
use weir_spec::{Fault, Field, Origin, Part, Type, Value, excerpt};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "json member",
            "json.key, json['key'], json[index]",
            "A member or an item, as `json`; NULL if there is none.",
            ("cast('{\"a\": [5, 6]}' as json).a[1]", "6"),
        ),
        signature: |args| {
            [Type::String, Type::Long].into_iter().find_map(|step| takes(args, &[Type::Json, step], 0, Type::Json))
        },
        prepare: member,
    },
    Function {
        doc: doc(
            "get_json_object",
            "get_json_object(text, '$.key[0]')",
            "What the path leads to, as text; NULL if there is none, or if the text is not JSON.",
            ("get_json_object('{\"a\": [5, \"six\"]}', '$.a[1]')", "six"),
        ),
        signature: |args| {
            let [text, path] = args else { return None };
            let as_json = if text.ty.is_nested() { Type::Json } else { text.ty.clone() };
            let fits = matches!(as_json, Type::Json | Type::String | Type::Null) && path.as_text().is_some();
            fits.then(|| Signature {
                args: vec![if as_json == Type::Null { Type::String } else { as_json }, Type::String],
                returns: Type::String,
            })
        },
        prepare: |call| {
            let steps = path(call.constant_text(1).unwrap_or_default())?;
            unary_kernel(move |texts| {
                let values =
                    steps.iter().fold(json::whole_values(texts.texts()), |values, step| json::step_into(&values, step));
                Ok(decoded(values, &Type::String, texts.nulls.as_deref()))
            })
        },
    },
    Function {
        doc: doc("to_json", "to_json(x)", "Any value as JSON text.", ("to_json(array(true))", "[true]")),
        signature: |args| takes(args, &[args.first()?.ty.clone()], 0, Type::String),
        prepare: |call| {
            let ty = call.arg_type(0).clone();
            unary_kernel(move |x| Ok(Column::of_texts(json::to_json(x, &ty), x.nulls.clone())))
        },
    },
];

/// What is not JSON is NULL.
fn decoded(values: Texts, ty: &Type, nulls: Option<&[bool]>) -> Column {
    let field = &Field::plain("", Origin::Record, Type::Json);
    let column = json::Decoder { field, null_words: &[] }.decode(values, ty, &Part::Whole).column;
    nulls.into_iter().fold(column, Column::or_null)
}

fn step(value: Option<&Value>) -> Step {
    match value {
        Some(Value::Text(key)) => Step::Key(key.clone()),
        Some(&Value::Int(index)) => Step::Index(usize::try_from(index).unwrap_or(usize::MAX)),
        _ => Step::Index(usize::MAX),
    }
}

fn member(call: &Call) -> Result<Kernel> {
    if let Some(constant) = call.constants[1] {
        let step = step(Some(constant));
        return unary_kernel(move |x| Ok(decoded(json::step_into(x.texts(), &step), &Type::Json, x.nulls.as_deref())));
    }
    kernel(|args| {
        let texts = args[0].texts();
        let one = |row: usize| {
            json::step_into(&texts.with_spans(vec![texts.spans[row]]), &step(args[1].value(row).as_ref())).spans[0]
        };
        Ok(decoded(texts.with_spans((0..args[0].rows()).map(one).collect()), &Type::Json, any_null(args).as_deref()))
    })
}

/// Reads `$.a['b c'][0]`.
pub fn path(text: &str) -> Result<Vec<Step>> {
    let steps = || {
        let (mut rest, mut steps) = (text.strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            let step;
            (step, rest) = match rest.split_at_checked(1)? {
                (".", key) => {
                    let (key, rest) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
                    (Step::Key(Some(key).filter(|key| !["", "*"].contains(key))?.into()), rest)
                }
                ("[", quoted) if quoted.starts_with(['\'', '"']) => {
                    let (key, rest) = quoted[1..].split_once(&format!("{}]", &quoted[..1]))?;
                    (Step::Key(key.into()), rest)
                }
                ("[", index) => {
                    index.split_once(']').and_then(|(index, rest)| Some((Step::Index(index.parse().ok()?), rest)))?
                }
                _ => return None,
            };
            steps.push(step);
        }
        Some(steps)
    };
    steps().ok_or_else(|| {
        Fault::new(format!("'{}' is not a JSON path", excerpt(text.as_bytes())))
            .hint("write one like '$.items[0].name'; for every item of an array, use `lateral view explode`")
    })
}
