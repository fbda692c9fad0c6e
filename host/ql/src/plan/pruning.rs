//! What a statement's filters say of the files that it must read.

use super::Schema;
use weir_spec::{Expr, Field, Op, Origin, Pipeline, Type};

/// A condition that every row which the statement uses meets, about columns that a file's folders may give.
#[derive(Clone, Debug, PartialEq)]
pub struct FileFilter {
    pub condition: Expr,
    pub fields: Vec<Field>,
}

/// `pipelines` are the statement's own in the scan of `fields`.
pub fn file_filter(pipelines: &[Pipeline], fields: &[Field], schema: &Schema) -> Option<FileFilter> {
    let is_known = |column: usize| matches!(fields[column].origin, Origin::Column(at) if schema.columns[at].prunes);
    let of_pipeline = |pipeline: &Pipeline| {
        let filters = pipeline.steps.iter().flat_map(|step| &step.filters).chain(&pipeline.filters);
        Expr::new(Op::And, filters.cloned().collect(), Type::Bool)
    };
    let mut condition =
        weakened(&Expr::new(Op::Or, pipelines.iter().map(of_pipeline).collect(), Type::Bool), &is_known)?;
    let mut used = Vec::new();
    condition.renumber_columns(&mut |column| {
        used.push(fields[column].clone());
        used.len() - 1
    });
    (!used.is_empty()).then_some(FileFilter { condition, fields: used })
}

/// A condition that follows from this one and uses only known columns, if there is one.
fn weakened(condition: &Expr, is_known: &impl Fn(usize) -> bool) -> Option<Expr> {
    let parts = condition.args.iter().map(|part| weakened(part, is_known));
    let parts: Vec<_> = match condition.op {
        Op::And => parts.flatten().collect(),
        Op::Or => parts.collect::<Option<_>>()?,
        _ => {
            let is_unknown = &mut |part: &Expr| match part.op {
                Op::Column(column) => !is_known(column),
                _ => matches!(part.op, Op::Generated(_) | Op::Udf(_)),
            };
            return (!condition.any(is_unknown)).then(|| condition.clone());
        }
    };
    (!parts.is_empty()).then(|| Expr::new(condition.op.clone(), parts, Type::Bool))
}
