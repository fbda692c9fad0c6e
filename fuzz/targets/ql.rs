//! Scripts: parsed as a whole and as the shell does, and planned over fixed columns. Every error must be shown at a
//! place in the script, and every job must reach the kernels as it was planned.

#![no_main]

use std::{sync::LazyLock, thread};
use weir_fuzz::script::resolve;
use weir_kernels::{
    task::{Setup, Task},
    udf::Udfs,
};
use weir_ql::{
    column_file, cursor, outline,
    plan::{Offer, Planner, Schema, SchemaColumn},
    script::{Action, Input, Step},
};
use weir_spec::{Declared, Fault, FormatName, Stage, from_wire, to_wire};

/// As much as the threads that plan have in weir.
const STACK: usize = 64 << 20;

static COLUMNS: LazyLock<Vec<Declared>> = LazyLock::new(|| {
    let text = [include_str!("../../examples/traffic/flows.cols"), include_str!("../more.cols")].concat();
    column_file::parse(&text, "").unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    thread::scope(|scope| drop(thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || check(text)).unwrap()));
});

fn check(text: &str) {
    assert!(text.is_char_boundary(cursor::typing(text).0));
    if !outline::is_unfinished(text)
        && let Some((before, line)) = text.rsplit_once('\n')
        && let Some(statement) = outline::open_statement(before)
    {
        outline::continues(statement, line);
    }
    let errors = match resolve(text) {
        Ok(steps) => steps.iter().filter_map(|step| plan(text, step).err()).collect(),
        Err(error) => vec![error],
    };
    for error in errors {
        assert!(error.span.is_none_or(|span| text.get(span.start..span.end).is_some()), "{error:?}");
        error.render("script.ql", text);
    }
}

fn plan(text: &str, step: &Step) -> weir_ql::Result<()> {
    let mut planner = Planner::new(text);
    // A small input is joined in another way.
    let offer = |input: Option<&Input>| Offer {
        schema: input.map(schema),
        is_small: input.is_none() || text.len().is_multiple_of(2),
        tolerance: None,
    };
    let offers: Vec<_> = step.inputs.iter().map(|input| offer(input.as_deref())).collect();
    match &step.action {
        Action::Query(query) => drop(planner.add_query(query, offers, &step.outputs)?),
        Action::Describe(context) => return planner.describe(offers[0].schema.as_ref().unwrap(), context).map(drop),
        Action::SaveLayout(_) | Action::Table(..) => return Ok(()),
    }
    for stage in planner.finish().stages {
        assert_eq!(from_wire::<Stage>(&to_wire(&stage)).as_ref(), Ok(&stage));
        let udfs = Udfs::new(|_, _, _| Err(Fault::new("no function runs here")));
        Task::start(&stage, &Setup::new(&stage, 2, 0, udfs))?;
    }
    Ok(())
}

fn schema(input: &Input) -> Schema {
    let columns = if input.declared.is_empty() { &*COLUMNS } else { &input.declared };
    Schema {
        columns: columns.iter().cloned().map(SchemaColumn::new).collect(),
        inferred: input.declared.is_empty(),
        has_keys: input
            .paths
            .iter()
            .any(|path| input.options_for(&path.value).is_ok_and(|options| options.format == Some(FormatName::Json))),
        is_sample: true,
        zone: input.timezone.clone().unwrap_or_default(),
        ..Schema::default()
    }
}
