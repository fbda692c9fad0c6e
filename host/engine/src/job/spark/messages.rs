//! What weir and its tasks on Spark tell each other. Both ends are the same binary, so none of it has a version.

use crate::{
    Error, Result,
    input::OpenFile,
    job::{event::Event, launch::Sides, splits::Split},
    output::Share,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use weir_sandbox::{
    Sandbox,
    udf::{BoundUdf, JobUdfs, Limits},
};
use weir_spec::{Buffers, Fault, FileLayout, Stage};
use weir_storage::{Found, InputFile, Location, Reading};

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    weir_spec::from_wire(bytes).map_err(|fault| Error::in_data("", fault))
}

/// What all the tasks of a round have in common.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub round: usize,
    /// Tasks are numbered through the whole job, in the order of their results.
    pub first_task: usize,
    pub duty: Duty,
    pub stage: Stage,
    pub reducers: usize,
    pub udfs: Udfs,
    pub sides: Vec<(usize, ByteBuf)>,
    /// For each pipeline, how tasks write its output themselves, if they do.
    pub shares: Vec<Option<Share>>,
    pub memory_limit: u64,
    pub scratch: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Duty {
    /// Reads the `Splits` that it is given. `again` says that another task has begun there and guessed wrong.
    Map {
        again: bool,
    },
    Reduce,
    /// Cuts sorted blocks at these keys, and sends each range to its own partition of this stage.
    Deal {
        stage: usize,
        bounds: Vec<Vec<u8>>,
    },
}

impl Orders {
    pub fn take_sides(&mut self) -> Sides {
        let blocks: Vec<(_, bytes::Bytes)> =
            self.sides.drain(..).map(|(from, block)| (from, block.into_vec().into())).collect();
        Sides { bytes: blocks.iter().map(|(_, block)| block.len()).sum(), blocks }
    }
}

/// Pieces for one partition of a later stage. Spark delivers them in any order.
#[derive(Serialize, Deserialize)]
pub struct Lot {
    /// The task that sent it, and how many it had sent before.
    pub place: (usize, u32),
    pub pieces: Vec<Event>,
}

/// Some of the events that are for weir itself.
#[derive(Serialize, Deserialize)]
pub struct Mail {
    pub events: Vec<Event>,
    /// In a task's last mail.
    pub end: Option<End>,
}

#[derive(Serialize, Deserialize)]
pub struct End {
    pub bytes_read: u64,
    pub bytes_spilled: u64,
    /// What stopped the task, and in which statement.
    pub fault: Option<(Fault, Option<usize>)>,
}

/// What a task has left with Spark for a later stage. It counts only once weir has taken this.
#[derive(Default, Serialize, Deserialize)]
pub struct Sent {
    pub round: usize,
    pub index: usize,
    pub stage: usize,
    pub rows: u64,
    pub bytes: u64,
    /// Some keys of sorted blocks, taken by chance.
    pub sample: Vec<Vec<u8>>,
}

/// A map task's input. Its splits count files from the first of these, which has the number `first_file` in the stage.
#[derive(Serialize, Deserialize)]
pub struct Splits {
    pub first_file: usize,
    files: Vec<File>,
    pub splits: Vec<Split>,
}

#[derive(Serialize, Deserialize)]
struct File {
    location: OsString,
    size: u64,
    version: String,
    is_plain: bool,
    /// `None` for a binary file; otherwise any encoding.
    text: Option<Option<String>>,
    layout: FileLayout,
    data_offset: u64,
    data_line: u64,
}

impl Splits {
    /// None of the files may be a pipe.
    pub fn new(splits: &[Split], files: &[Arc<OpenFile>]) -> Splits {
        let first_file = splits[0].file;
        let file = |split: &Split| {
            let OpenFile { file, layout, data_offset, data_line } = &*files[split.file];
            let found = file.found().expect("pipes have been refused");
            File {
                location: found.location.real().to_os_string(),
                size: found.size.unwrap_or(0),
                version: found.version.clone(),
                is_plain: file.is_plain(),
                text: match file.reading() {
                    Reading::Text(encoding) => Some(encoding.map(|encoding| encoding.name().into())),
                    Reading::Binary => None,
                },
                layout: layout.clone(),
                data_offset: *data_offset,
                data_line: *data_line,
            }
        };
        let renumbered = splits.iter().map(|&split| Split { file: split.file - first_file, ..split });
        Splits { first_file, files: splits.iter().map(file).collect(), splits: renumbered.collect() }
    }

    pub fn take_files(&mut self) -> Vec<Arc<OpenFile>> {
        let open = |File { location, size, version, is_plain, text, layout, data_offset, data_line }| {
            let location = Location::resolve(Path::new(""), location);
            let found = Found { location, size: Some(size), modified: std::time::UNIX_EPOCH, version };
            let encoding = |label: Option<String>| label.and_then(|label| weir_storage::text_encoding(&label));
            let reading = text.map(encoding).map_or(Reading::Binary, Reading::Text);
            let file = InputFile::new(layout.name.clone(), found, reading).known_to_be(is_plain);
            Arc::new(OpenFile { file, layout, data_offset, data_line })
        };
        self.files.drain(..).map(open).collect()
    }
}

/// Users' functions, with their components. Each executor admits those for itself.
#[derive(Serialize, Deserialize)]
pub struct Udfs {
    components: Vec<ByteBuf>,
    bindings: Vec<Binding>,
    #[serde(with = "LimitsFields")]
    limits: Limits,
}

#[derive(Serialize, Deserialize)]
struct Binding {
    name: String,
    component: usize,
    function: u32,
    constants: Vec<Option<(u32, Vec<ByteBuf>)>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Limits")]
struct LimitsFields {
    memory: u64,
    timeout: Duration,
    stack: u64,
    output: u64,
    log: u64,
}

impl Udfs {
    pub fn new(udfs: &JobUdfs) -> Udfs {
        let mut libraries: Vec<_> = udfs.bindings.iter().map(|udf| &udf.library).collect();
        libraries.sort_by_key(|library| &library.id);
        libraries.dedup_by_key(|library| &library.id);
        let constant = |Buffers { rows, buffers }| (rows, buffers.into_iter().map(ByteBuf::from).collect());
        let binding = |udf: &BoundUdf| Binding {
            name: udf.name.clone(),
            component: libraries.partition_point(|library| library.id < udf.library.id),
            function: udf.function,
            constants: udf.constants.iter().map(|given| given.clone().map(constant)).collect(),
        };
        let components = libraries.iter().map(|library| ByteBuf::from(library.wasm())).collect();
        Udfs { components, bindings: udfs.bindings.iter().map(binding).collect(), limits: udfs.limits }
    }

    pub fn take(&mut self, sandbox: &Sandbox) -> Arc<JobUdfs> {
        let libraries: Vec<_> = self.components.drain(..).map(|wasm| sandbox.add_library(wasm.into_vec())).collect();
        let constant = |(rows, buffers): (u32, Vec<ByteBuf>)| Buffers {
            rows,
            buffers: buffers.into_iter().map(ByteBuf::into_vec).collect(),
        };
        let bound = |Binding { name, component, function, constants }| BoundUdf {
            name,
            library: libraries[component].clone(),
            function,
            constants: constants.into_iter().map(|given| given.map(constant)).collect(),
        };
        Arc::new(JobUdfs { bindings: self.bindings.drain(..).map(bound).collect(), limits: self.limits })
    }
}
