//! Bound expressions, much as a script would spell them.

use super::list;
use weir_kernels::{column::Column, values::render::render};
use weir_spec::{Expr, Op, Type, Value, excerpt};

/// What a stage's columns are called, and those that steps have added.
pub struct Names<'a> {
    pub columns: &'a [String],
    pub generated: Vec<String>,
}

pub fn show(expr: &Expr, names: &Names) -> String {
    let args = || expr.args.iter().map(|arg| show(arg, names)).collect::<Vec<_>>();
    let is_false = |arg: &Expr| arg.op == Op::Literal(Value::Bool(false));
    match &expr.op {
        Op::Column(index) => names.columns[*index].clone(),
        Op::Generated(index) => names.generated[*index].clone(),
        Op::Udf(call) => format!("{}({})", call.name, list(args())),
        Op::Pack => list(args()),
        Op::Literal(Value::Null) => "null".into(),
        Op::Literal(value) => {
            let text = excerpt(render(&Column::repeat(value, &expr.ty, 1), &expr.ty).get(0));
            if expr.ty.is_number() || expr.ty == Type::Bool { text } else { format!("'{text}'") }
        }
        // The forms that the planner gives to `else`.
        Op::Or | Op::Coalesce if expr.args.len() > 1 && expr.args.last().is_some_and(is_false) => {
            let others = &args()[..expr.args.len() - 1];
            match (&expr.op, others) {
                (Op::Or, [only]) => only.clone(),
                (Op::Or, _) => format!("({})", others.join(" or ")),
                (_, [only]) => format!("{only} is true"),
                _ => format!("coalesce({})", list(args())),
            }
        }
        Op::And => format!("({})", args().join(" and ")),
        Op::Or => format!("({})", args().join(" or ")),
        Op::Case => format!("case({})", list(args())),
        Op::Coalesce => format!("coalesce({})", list(args())),
        Op::Call(_)
            if expr.args.len() == 1 && expr.args[0].ty.widens_to(&expr.ty) && expr.op == Op::Call("cast".into()) =>
        {
            list(args())
        }
        _ if expr.is_call("field") => format!("{}.{}", args()[0], expr.args[1].as_text().unwrap_or_default()),
        _ if expr.is_call("element") || expr.is_call("json member") => format!("{}[{}]", args()[0], args()[1]),
        _ if expr.is_call("enum_name") => format!("enum_name({})", args()[0]),
        Op::Call(name) if name.ends_with("cast") => format!("{name}({} as {})", list(args()), expr.ty),
        Op::Call(name) if !name.starts_with(char::is_alphabetic) => format!("({})", args().join(&format!(" {name} "))),
        Op::Call(name) => format!("{name}({})", list(args())),
    }
}
