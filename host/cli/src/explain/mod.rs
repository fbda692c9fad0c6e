//! Job specs for people, and as JSON.

mod expr;

use bytesize::ByteSize;
use expr::{Names, show};
use weir_engine::{Explained, ExplainedFile};
use weir_ql::counted;
use weir_spec::{
    ALL_ROWS, Expr, Field, Format, Job, JoinKind, JoinMethod, Lookup, Op, Origin, Pipeline, RowFunction, Scan, Sink,
    Source, Step, StepKind, Target, Value, excerpt,
};

pub fn json(jobs: &[Explained]) -> String {
    serde_json::to_string_pretty(jobs).expect("job specs are plain data") + "\n"
}

pub fn text(jobs: &[Explained]) -> String {
    jobs.iter().enumerate().map(|(number, job)| one_job(number + 1, job)).collect::<Vec<_>>().join("\n")
}

/// What `check` concludes.
pub fn readiness(script: &str, unchecked_lines: &[usize]) -> String {
    match unchecked_lines {
        [] => format!("{script} is ready to run"),
        [line] => {
            format!("found no mistake in {script}, but could not check line {line}, which reads an earlier output")
        }
        lines => format!(
            "found no mistake in {script}, but could not check lines {}, which read earlier outputs",
            list(lines)
        ),
    }
}

fn row(label: &str, text: impl AsRef<str>) -> String {
    format!("    {label:<10} {}\n", text.as_ref())
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn one_job(number: usize, explained: &Explained) -> String {
    let mut text = format!("job {number}, for line {}\n", list(&explained.lines));
    let Some(job) = &explained.job else {
        return text + "  planned once the statement that writes its input has run\n";
    };
    let mut names = vec![Vec::new(); job.stages.len()];
    for (index, stage) in job.stages.iter().enumerate() {
        text += &heading(index, job, explained);
        if let Source::Scan(Scan { fields, .. }) = &stage.source {
            names[index] = fields
                .iter()
                .map(
                    |field| {
                        if let Origin::KnownKeys(_) = field.origin { "no new key".into() } else { field.name.clone() }
                    },
                )
                .collect();
            text += &row("decode", if fields.is_empty() { "nothing".into() } else { list(fields.iter().map(field)) });
        }
        for pipeline in &stage.pipelines {
            let (steps, sent) = pipeline_steps(pipeline, &names[index], explained);
            text += &steps;
            if let Target::Stage(target) = pipeline.target {
                // Where several pipelines feed a stage, each names the columns that are its own.
                names[target].resize(sent.len() + 1, String::new());
                names[target]
                    .iter_mut()
                    .zip(sent)
                    .filter(|(name, sent)| !sent.is_empty() && (name.is_empty() || *name == "null"))
                    .for_each(|(name, sent)| *name = sent);
            }
        }
    }
    text
}

fn heading(index: usize, job: &Job, explained: &Explained) -> String {
    let source = &job.stages[index].source;
    let reducers = if source.is_partitioned() { explained.reducers } else { 1 };
    match source {
        Source::OneRow => format!("  stage {index}: one row, with no input\n"),
        Source::Scan(scan) => {
            let input = scan.input.checked_sub(1).map_or(&explained.input, |joined| &explained.joined[joined]);
            let splits = format!(
                "{} of up to {}, on {}",
                counted(input.map_tasks, "task"),
                ByteSize(input.split_size),
                counted(explained.threads, "thread")
            );
            format!("  stage {index}: map\n") + &row("read", files(&input.files)) + &row("splits", splits)
        }
        Source::Groups { .. } => {
            format!("  stage {index}: reduce, merging groups in {}\n", counted(reducers, "reducer"))
        }
        Source::Partitions { for_join: true, .. } => {
            format!("  stage {index}: reduce, taking both sides in {}\n", counted(reducers, "reducer"))
        }
        Source::Partitions { .. } => {
            format!("  stage {index}: reduce, sorting the rows of each key in {}\n", counted(reducers, "reducer"))
        }
        Source::Sorted { limit: Some(ALL_ROWS) } | Source::Head { limit: ALL_ROWS } => {
            format!("  stage {index}: reduce, in one task\n")
        }
        Source::Sorted { limit: None } => format!("  stage {index}: reduce, merging sorted runs by ranges of keys\n"),
        Source::Sorted { limit: Some(limit) } | Source::Head { limit } => {
            format!("  stage {index}: reduce, keeping the first {}\n", counted(limit, "row"))
        }
    }
}

fn field(field: &Field) -> String {
    match (&field.origin, &field.format) {
        (Origin::KnownKeys(_), _) => "every key".into(),
        (_, Some(format)) => format!("{} {}('{format}')", field.name, field.ty),
        _ => format!("{} {}", field.name, field.ty),
    }
}

fn files(files: &[ExplainedFile]) -> String {
    let Some(ExplainedFile { name, format, first_line, .. }) = files.first() else {
        return "nothing; the input is empty".into();
    };
    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
    let size = files.iter().map(|file| file.bytes).sum::<Option<u64>>().map(|bytes| format!(" ({})", ByteSize(bytes)));
    format!("{name}{others}{} with ({})", size.unwrap_or_default(), options(format, *first_line))
}

/// What was found of a file, as the options that would say it.
fn options(format: &Format, first_line: u64) -> String {
    let text = match format {
        Format::Json { array, .. } => return format!("format = '{}'", if *array { "json" } else { "jsonl" }),
        Format::Protobuf(framing) => return format!("format = 'pb', framing = '{framing}'"),
        Format::Delimited(text) => text,
    };
    let quoted = |name: &str, value: Option<&[u8]>| {
        value.map(|value| format!("{name} = '{}'", excerpt(value).replace('\'', "''")))
    };
    if let Some(pattern) = quoted("pattern", text.pattern.as_ref().map(String::as_bytes)) {
        return pattern;
    }
    if let Some(preset) = quoted("format", text.quirks.name.as_ref().map(String::as_bytes)) {
        return preset;
    }
    let dialect = &text.dialect;
    let options = [
        quoted("delimiter", Some(dialect.delimiter.as_bytes())),
        quoted("line_separator", dialect.line_separator.as_ref().map(String::as_bytes)),
        quoted("quote", Some(dialect.quote.as_slice()).filter(|quote| quote != b"\"")),
        quoted("escape", dialect.escape.as_ref().map(std::slice::from_ref)),
        quoted("comment", dialect.comment.as_ref().map(String::as_bytes)),
        Some(first_line - u64::from(text.has_header).min(first_line))
            .filter(|&lines| lines > 0)
            .map(|lines| format!("skip = {lines}")),
        Some(format!("header = {}", text.has_header)),
        text.trims.then(|| "trim = true".into()),
        (text.total_row == weir_spec::TotalRow::Skip).then(|| "total_row = 'skip'".into()),
    ];
    list(options.into_iter().flatten())
}

/// The pipeline's steps, and the names of the columns that it sends on.
fn pipeline_steps(pipeline: &Pipeline, names: &[String], explained: &Explained) -> (String, Vec<String>) {
    let (mut text, mut names) = (String::new(), Names { columns: names, generated: Vec::new() });
    let filters = |filters: &[Expr], names: &Names| {
        filters.iter().map(|filter| row("filter", show(filter, names))).collect::<String>()
    };
    for step in &pipeline.steps {
        text += &filters(&step.filters, &names);
        text += &step_row(step, &names);
        if !step.kind.keeps_columns() {
            names.generated.clear();
        }
        let is_join = matches!(step.function, RowFunction::Join(_));
        let name = |(name, _)| if is_join { name } else { format!("{}.{name}", step.name()) };
        names.generated.extend(step.columns().into_iter().map(name));
        text += &filters(step.condition.as_slice(), &names);
    }
    text += &filters(&pipeline.filters, &names);
    let mut values: Vec<_> = pipeline.values.iter().map(|value| show(value, &names)).collect();
    let target = match pipeline.target {
        Target::Stage(stage) => format!("stage {stage}"),
        Target::Side(stage) => format!("every task of stage {stage}"),
        Target::Output(output) => {
            explained.outputs[pipeline.statement][output].clone().unwrap_or("standard output".into())
        }
    };
    match &pipeline.sink {
        Sink::Combine { keys, aggregates } => {
            for ((value, expr), aggregate) in values.iter_mut().zip(&pipeline.values).skip(*keys).zip(aggregates) {
                *value = if expr.op == Op::Literal(Value::Null) {
                    String::new()
                } else {
                    format!("{}({value})", aggregate.function)
                };
            }
            let (keys, aggregates) =
                (list(&values[..*keys]), list(values[*keys..].iter().filter(|value| !value.is_empty())));
            text += &row("combine", if aggregates.is_empty() { "distinct rows" } else { &aggregates });
            text += &row(
                "partition",
                if keys.is_empty() { format!("all to {target}") } else { format!("by hash of {keys} to {target}") },
            );
        }
        Sink::Sort { keys, columns, .. } => {
            let key = |key: &weir_spec::SortKey| {
                format!("{}{}", values[key.value], if key.order.descending { " desc" } else { "" })
            };
            text += &row("sort", format!("by {} to {target}", list(keys.iter().map(key))));
            values.truncate(*columns);
        }
        Sink::Partition { by, .. } => {
            text += &row("partition", format!("by hash of {} to {target}", list(&values[..*by])))
        }
        Sink::Head { limit: ALL_ROWS } => text += &row("send", format!("{} to {target}", list(&values))),
        Sink::Head { limit } => text += &row("take", format!("{} to {target}", counted(limit, "row"))),
        Sink::Write(_) | Sink::Insert { .. } | Sink::Survey { .. } => {
            text += &row("write", format!("{} to {target}", list(&values)))
        }
    }
    (text, values)
}

fn step_row(step: &Step, names: &Names) -> String {
    let arguments: Vec<_> = step.arguments.iter().map(|argument| show(argument, names)).collect();
    let call = format!("{}({})", step.name(), list(&arguments));
    match (&step.function, step.kind) {
        (RowFunction::Join(join), _) => {
            let how = match join.method {
                JoinMethod::Shuffle { keys, .. } => format!("shuffling both sides by {}", list(&arguments[..keys])),
                JoinMethod::Lookup { side, by } => {
                    let among = match by {
                        Lookup::Equality => "keys",
                        Lookup::Range => "ranges",
                        Lookup::Network => "networks",
                    };
                    format!("looking up {} among the {among} of stage {side}", list(&arguments))
                }
            };
            row(
                match join.kind {
                    JoinKind::Inner => "join",
                    JoinKind::Left => "left join",
                    JoinKind::Full => "full join",
                },
                how,
            )
        }
        (RowFunction::Window(window), _) => {
            let argument = |at: Option<usize>| at.map_or("", |at| &arguments[at]);
            row(
                "window",
                list(window.calls.iter().map(|call| format!("{}({})", call.function.name(), argument(call.argument)))),
            )
        }
        (RowFunction::Fill(fill), _) => row("fill", &arguments[fill.partition]),
        (_, StepKind::Combine) => row("combine", call),
        (_, StepKind::Reduce) => row("reduce", call),
        _ => row("expand", call),
    }
}
