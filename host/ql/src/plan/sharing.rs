//! Makes one job of the jobs of queries that read the same input.

use super::place_in;
use weir_spec::{
    Aggregate, Expr, Fill, Job, Op, Pipeline, RowFunction, Scan, Sink, Source, Stage, Step, Target, WindowFunction,
};

/// Each job has one input, which its first stage scans. Those stages become one, which decodes each field once. All
/// else stays apart, so that statements never share an instance of a user's function.
pub fn share_scan<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Job {
    let mut jobs = jobs.into_iter().cloned();
    let mut shared = jobs.next().expect("a scan is for some query");
    for (statement, Job { mut stages, udfs }) in (1..).zip(jobs) {
        let shift = Shift { statement, stages: shared.stages.len() - 1, udfs: shared.udfs.len() };
        stages.iter_mut().for_each(|stage| shift.stage(stage));
        add_scan(&mut shared.stages[0], stages.remove(0));
        shared.stages.extend(stages);
        shared.udfs.extend(udfs);
    }
    shared
}

fn add_scan(shared: &mut Stage, Stage { source, mut pipelines }: Stage) {
    let (Source::Scan(all), Source::Scan(Scan { fields, .. })) = (&mut shared.source, source) else {
        unreachable!("a job begins with its scan")
    };
    let places: Vec<_> = fields.into_iter().map(|field| place_in(&mut all.fields, field)).collect();
    pipelines.iter_mut().flat_map(over_rows).for_each(|expr| expr.renumber_columns(&mut |column| places[column]));
    shared.pipelines.extend(pipelines);
}

/// The expressions whose columns are those of the pipeline's stage.
fn over_rows(Pipeline { steps, filters, values, .. }: &mut Pipeline) -> impl Iterator<Item = &mut Expr> {
    let of_steps = steps
        .iter_mut()
        .flat_map(|Step { filters, arguments, condition, .. }| filters.iter_mut().chain(arguments).chain(condition));
    of_steps.chain(filters).chain(values)
}

/// Moves a job's numbers past those of the jobs before it. Its matches name every case, so that a new one is not missed.
struct Shift {
    statement: usize,
    stages: usize,
    udfs: usize,
}

impl Shift {
    fn stage(&self, Stage { source, pipelines }: &mut Stage) {
        match source {
            Source::Groups { aggregates, .. } => aggregates.iter_mut().for_each(|it| self.aggregate(it)),
            Source::OneRow
            | Source::Scan(_)
            | Source::Sorted { .. }
            | Source::Partitions { .. }
            | Source::Head { .. } => {}
        }
        pipelines.iter_mut().for_each(|pipeline| self.pipeline(pipeline));
    }

    fn pipeline(&self, pipeline: &mut Pipeline) {
        pipeline.statement = self.statement;
        over_rows(pipeline).for_each(|expr| self.expr(expr));
        pipeline.steps.iter_mut().for_each(|step| self.step(step));
        match &mut pipeline.sink {
            Sink::Combine { aggregates, .. } => aggregates.iter_mut().for_each(|it| self.aggregate(it)),
            Sink::Sort { .. } | Sink::Partition { .. } | Sink::Head { .. } => {}
            Sink::Write(_) | Sink::Insert { .. } | Sink::Survey { .. } => {}
        }
        match &mut pipeline.target {
            Target::Stage(stage) | Target::Side(stage) => *stage += self.stages,
            Target::Output(_) => {}
        }
    }

    fn step(&self, step: &mut Step) {
        step.side_mut().into_iter().for_each(|side| *side += self.stages);
        match &mut step.function {
            RowFunction::Udf(call) => call.binding += self.udfs,
            RowFunction::Spread(bucket) => self.expr(bucket),
            RowFunction::Fill(Fill { bucket, .. }) => bucket.iter_mut().for_each(|bucket| self.expr(bucket)),
            RowFunction::Window(window) => {
                for call in &mut window.calls {
                    if let WindowFunction::Aggregate(aggregate, _) = &mut call.function {
                        self.aggregate(aggregate);
                    }
                }
            }
            RowFunction::Explode { .. } | RowFunction::Join(_) => {}
        }
    }

    fn aggregate(&self, aggregate: &mut Aggregate) {
        aggregate.udf.iter_mut().for_each(|call| call.binding += self.udfs);
    }

    fn expr(&self, expr: &mut Expr) {
        if let Op::Udf(call) = &mut expr.op {
            call.binding += self.udfs;
        }
        expr.args.iter_mut().for_each(|arg| self.expr(arg));
    }
}
