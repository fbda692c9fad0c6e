//! Gives a finished pipeline its place in the job. Only now is it known which columns its joins need.
//!
//! A right side that is looked up is sent to every task of the pipeline's stage. At one that is shuffled, the pipeline is
//! cut in two, and its second half runs in a new stage that both sides are sent to.

use super::{
    Planner,
    aggregate::always,
    projection,
    relation::{Relation, RightSide},
    shipment::Shipment,
};
use std::{collections::BTreeSet, mem::take, rc::Rc};
use weir_spec::{
    ALL_ROWS, Expr, Join, JoinMethod, Op, Pipeline, RowFunction, Sink, SortKey, SortOrder, Source, Stage, Step,
    StepKind, Target, Type, Value,
};

fn join_of(step: &mut Step) -> Option<&mut Join> {
    if let RowFunction::Join(join) = &mut step.function { Some(join) } else { None }
}

/// How many columns these steps leave.
fn generated(steps: &[Step]) -> usize {
    steps.iter().fold(0, |count, step| step.columns().len() + if step.kind.keeps_columns() { count } else { 0 })
}

/// The expressions that can use the columns which a step adds.
fn users(pipeline: &mut Pipeline, step: usize) -> Vec<&mut Expr> {
    let (own, later) = pipeline.steps[step..].split_first_mut().expect("it is one of them");
    let mut users = Vec::from_iter(&mut own.condition);
    for step in later {
        users.extend(step.filters.iter_mut().chain(&mut step.arguments).chain(&mut step.condition));
        if !step.kind.keeps_columns() {
            return users;
        }
    }
    users.extend(pipeline.filters.iter_mut().chain(&mut pipeline.values));
    users
}

/// Tells a join where each column that is used will stand, as `place` says.
fn place_columns(pipeline: &mut Pipeline, step: usize, side: &RightSide, mut place: impl FnMut(&Expr) -> usize) {
    let (first, mut used) = (generated(&pipeline.steps[..step]), BTreeSet::new());
    for expr in users(pipeline, step) {
        expr.each(&mut |part| used.extend(if let Op::Generated(at) = part.op { Some(at) } else { None }));
    }
    let join = join_of(&mut pipeline.steps[step]).expect("the caller has looked");
    for (at, (column, (_, expr))) in (first..).zip(join.columns.iter_mut().zip(&side.columns)) {
        column.place = used.contains(&at).then(|| place(expr));
    }
}

impl Planner<'_> {
    /// `sides` are those of the pipeline's joins that are not placed yet, which are its last.
    pub(super) fn place(&mut self, stage: usize, mut pipeline: Pipeline, sides: &[Rc<RightSide>]) {
        let joins = pipeline.steps.iter_mut().enumerate().filter_map(|(at, step)| Some((at, join_of(step)?.method)));
        let joins: Vec<_> = joins.rev().take(sides.len()).collect::<Vec<_>>().into_iter().rev().collect();
        if let Some(last) = joins.iter().rposition(|(_, method)| matches!(method, JoinMethod::Shuffle { .. })) {
            let (head, joining) = self.cut(&mut pipeline, joins[last].0, &sides[last]);
            self.place(stage, head, &sides[..last]);
            return self.place(joining, pipeline, &sides[last + 1..]);
        }
        for (&(step, _), side) in joins.iter().zip(sides) {
            let mut shipment = Shipment::new(side.keys.clone());
            place_columns(&mut pipeline, step, side, |column| shipment.add(column));
            // A side table is known by the stage that sends it, so each has one of its own.
            let (sender, all) = (self.add_stage(Source::Head { limit: ALL_ROWS }), Sink::Head { limit: ALL_ROWS });
            self.attach(&Relation::of(sender), shipment.columns(), all.clone(), Target::Side(stage));
            self.attach(&side.rows, shipment.values, all, Target::Stage(sender));
            if let Some(Join { method: JoinMethod::Lookup { side, .. }, .. }) = join_of(&mut pipeline.steps[step]) {
                *side = sender;
            }
        }
        if let Some(scan) = self.scans.iter_mut().find(|scan| scan.stage == stage) {
            projection::project(&mut pipeline, &mut |offered, part| scan.field(offered, part));
        }
        self.stages[stage].pipelines.push(pipeline);
    }

    /// Leaves the pipeline its steps from the join on. Gives what comes before those, and the stage that joins.
    fn cut(&mut self, pipeline: &mut Pipeline, step: usize, side: &RightSide) -> (Pipeline, usize) {
        let (first, keys) = (generated(&pipeline.steps[..step]), side.keys.len());
        let mut left = Shipment::new(take(&mut pipeline.steps[step].arguments));
        left.values.push(always());
        let mut right: Vec<_> = side.keys.iter().cloned().map(Some).collect();
        right.push(Some(Expr::literal(Value::Bool(false), Type::Bool)));

        let own = |expr: &Expr| match expr.op {
            Op::Generated(at) if at >= first => Some(Expr { op: Op::Generated(at - first), ..expr.clone() }),
            _ => None,
        };
        users(pipeline, step).into_iter().for_each(|expr| left.rewrite(expr, &own));
        let steps = pipeline.steps.drain(..step).collect();
        right.resize(left.values.len(), None);
        // The two sides share the columns whose types agree.
        place_columns(pipeline, 0, side, |column| {
            let is_free = |at: &usize| right[*at].is_none() && left.values[*at].ty == column.ty;
            let same = right.iter().position(|known| known.as_ref() == Some(column));
            let at = same.or_else(|| (0..right.len()).find(is_free)).unwrap_or_else(|| {
                left.values.push(Expr::null(column.ty.clone()));
                right.push(None);
                right.len() - 1
            });
            right[at] = Some(column.clone());
            at
        });
        let right = right.into_iter().zip(&left.values).map(|(own, left)| own.unwrap_or(Expr::null(left.ty.clone())));

        let (sink, mut source) = left.sink(vec![SortKey { value: keys, order: SortOrder::default() }], None);
        if let Source::Partitions { for_join, .. } = &mut source {
            *for_join = true;
        }
        let (joining, join) = (self.add_stage(source), &mut pipeline.steps[0]);
        self.attach(&side.rows, right.collect(), sink.clone(), Target::Stage(joining));
        (join.kind, join.arguments) = (StepKind::Walk, left.sorted_columns());
        let (statement, filters, target) = (pipeline.statement, take(&mut join.filters), Target::Stage(joining));
        (Pipeline { statement, steps, filters, values: left.values, sink, target }, joining)
    }
}

/// Puts each stage after all those that send to it, and otherwise keeps their order.
pub fn in_running_order(mut stages: Vec<Stage>) -> Vec<Stage> {
    fn visit(stage: usize, senders: &[Vec<usize>], order: &mut Vec<usize>) {
        if !order.contains(&stage) {
            senders[stage].iter().for_each(|&sender| visit(sender, senders, order));
            order.push(stage);
        }
    }
    let (mut senders, mut order) = (vec![Vec::new(); stages.len()], Vec::new());
    for (sender, stage) in stages.iter().enumerate() {
        for pipeline in &stage.pipelines {
            if let Target::Stage(target) | Target::Side(target) = pipeline.target {
                senders[target].push(sender);
            }
        }
    }
    (0..stages.len()).for_each(|stage| visit(stage, &senders, &mut order));

    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &stage)| places[stage] = place);
    for pipeline in stages.iter_mut().flat_map(|stage| &mut stage.pipelines) {
        if let Target::Stage(target) | Target::Side(target) = &mut pipeline.target {
            *target = places[*target];
        }
        pipeline.steps.iter_mut().filter_map(Step::side_mut).for_each(|side| *side = places[*side]);
    }
    let mut placed: Vec<_> = places.into_iter().zip(stages).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, stage)| stage).collect()
}
