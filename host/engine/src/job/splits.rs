//! Divides a job's input into map tasks, and chooses the number of reducers.

use crate::input::OpenFile;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use weir_ql::settings::Settings;
use weir_spec::{Format, Framing, Job, Sink, Source, Stage};

const MIB: u64 = 1 << 20;

/// Tiny splits of a large input would take more memory to list than to read.
const MOST_TASKS: u64 = 1 << 22;

/// The records of one file that begin in `start..end`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Split {
    pub file: usize,
    pub start: u64,
    pub end: u64,
    /// Whether a record is known to begin at `start`.
    pub is_aligned: bool,
}

/// The files of each stage, by its number. One that is not a scan has none, and need not be listed.
pub type Files = [Vec<Arc<OpenFile>>];

pub struct Division {
    threads: u64,
    split_size: Option<u64>,
    pub reducers: usize,
    /// How many ranges a sort is divided into at least, if the user has said.
    pub ranges: Option<usize>,
}

pub struct MapTasks {
    /// Each is part of one file, or some whole files.
    pub tasks: Vec<Vec<Split>>,
    pub split_size: u64,
}

impl Division {
    pub fn new(job: &Job, files: &Files, settings: &Settings, threads: usize) -> Division {
        let (total, threads) = (files.iter().flatten().map(|open| open.weight()).sum::<u64>(), threads as u64);
        // Enough reducers that each one's groups are likely to stay in cache. Rows, which do not combine, need more.
        let sorts_rows = job.stages.iter().any(|stage| matches!(stage.source, Source::Partitions { .. }));
        let (share, most) = if sorts_rows { (12 * MIB, 256) } else { (16 * MIB, 32) };
        let reducers = settings.reducers.unwrap_or((total / share).clamp(1, (4 * threads).max(most)) as usize);
        Division { threads, split_size: settings.split_size, reducers, ranges: settings.reducers }
    }

    /// A task on Spark costs a process, so there are fewer of them. `slots` run at once.
    pub fn on_spark(job: &Job, files: &Files, settings: &Settings, slots: usize) -> Division {
        let total = files.iter().flatten().map(|open| open.weight()).sum::<u64>();
        // A cluster may add executors as the work comes.
        let reducers = (total / (64 * MIB)).min(slots as u64).max(total / (16 << 30)).clamp(1, 4096) as usize;
        Division { reducers: settings.reducers.unwrap_or(reducers), ..Division::new(job, files, settings, slots) }
    }

    /// Tasks are `small` if their rows are fetched one task at a time, or few of them may be needed.
    pub fn spark_tasks(&self, files: &[Arc<OpenFile>], small: bool) -> MapTasks {
        let total = files.iter().map(|open| open.weight()).sum::<u64>();
        self.divide(files, total.div_ceil(self.threads * 2).clamp(16 * MIB, if small { 64 * MIB } else { 1024 * MIB }))
    }

    /// Each task must first take in `side_bytes` of side tables.
    pub fn map_tasks(&self, stage: &Stage, files: &[Arc<OpenFile>], side_bytes: usize) -> MapTasks {
        let total = files.iter().map(|open| open.weight()).sum::<u64>();
        // A task's rows wait in memory for the tasks before it, so tasks that write are small. Others are larger, which
        // lets their combiners do more.
        let writes = stage
            .pipelines
            .iter()
            .any(|pipeline| matches!(pipeline.sink, Sink::Write(_) | Sink::Insert { .. } | Sink::Head { .. }));
        // Each task sends all its groups, so those that only combine are fewer still.
        let combines = stage.pipelines.iter().all(|pipeline| matches!(pipeline.sink, Sink::Combine { .. }));
        let usual = total
            .div_ceil(self.threads * if combines { 6 } else { 12 })
            .clamp(MIB / 2, if writes { 4 * MIB } else { 128 * MIB });
        let worth_the_sides = (side_bytes as u64 * 64).min(total.div_ceil(self.threads));
        self.divide(files, usual.max(worth_the_sides))
    }

    fn divide(&self, files: &[Arc<OpenFile>], usual_size: u64) -> MapTasks {
        let split_size =
            self.split_size.unwrap_or(usual_size).max(files.iter().map(|open| open.weight()).sum::<u64>() / MOST_TASKS);
        let (mut tasks, mut room) = (Vec::<Vec<Split>>::new(), 0);
        for (file, open) in files.iter().enumerate() {
            let whole = Split { file, start: open.data_offset, end: u64::MAX, is_aligned: true };
            let len = open.weight().saturating_sub(open.data_offset);
            if open.file.is_plain() && open.layout.format != Format::Protobuf(Framing::Single) && len > split_size {
                let step = len.div_ceil(len.div_ceil(split_size));
                let part = |at| Split {
                    start: whole.start + at,
                    end: whole.start + len.min(at + step),
                    is_aligned: at == 0,
                    ..whole
                };
                tasks.extend((0..len).step_by(step as usize).map(|at| vec![part(at)]));
                room = 0;
            } else if let Some(task) = tasks.last_mut().filter(|_| len < room) {
                task.push(whole);
                room -= len;
            } else {
                tasks.push(vec![whole]);
                room = split_size.saturating_sub(len);
            }
        }
        MapTasks { tasks, split_size }
    }
}
