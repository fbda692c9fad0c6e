//! The instances of users' functions that one task has. They end with it, so nothing is left for the next.

use super::{Library, Limits, guard::Stop, instance::UdfInstance, library::Unfit};
use crate::{
    Interrupter,
    bindings::weir::kernel::host::{Reply, Request},
};
use std::{collections::HashMap, sync::Arc};
use weir_spec::{Buffers, Fault};

pub struct BoundUdf {
    pub name: String,
    pub library: Arc<Library>,
    pub function: u32,
    pub constants: Vec<Option<Buffers>>,
}

#[derive(Default)]
pub struct JobUdfs {
    pub bindings: Vec<BoundUdf>,
    pub limits: Limits,
}

impl JobUdfs {
    /// The fault of a job whose tasks have together logged too much.
    pub fn too_much_log(&self, function: &str) -> Fault {
        Stop::Log.explain(&format!("the function `{function}`"), self.limits)
    }
}

pub(crate) struct TaskUdfs {
    job: Arc<JobUdfs>,
    interrupter: Interrupter,
    /// By binding and number. One that has crashed is dropped, and only the reason kept.
    instances: HashMap<(u32, u32), Result<UdfInstance, Stop>>,
    /// Lines that have not been passed on, each with its function.
    pub log: Vec<(String, String)>,
}

impl TaskUdfs {
    pub fn new(job: Arc<JobUdfs>, interrupter: Interrupter) -> TaskUdfs {
        TaskUdfs { job, interrupter, instances: HashMap::new(), log: Vec::new() }
    }

    pub fn serve(&mut self, binding: u32, number: u32, request: Request) -> Result<Reply, Fault> {
        let (udf, limits) = (&self.job.bindings[binding as usize], self.job.limits);
        let mut is_new = false;
        let slot = self.instances.entry((binding, number)).or_insert_with(|| {
            is_new = true;
            let pre =
                udf.library.linked(limits.stack, &self.interrupter).map_err(|Unfit(cause)| Stop::Crashed(cause))?;
            UdfInstance::new(&pre, limits, &self.interrupter)
        });
        let mut is_open = !is_new;
        let outcome = slot.as_mut().map_err(|stop| stop.clone()).and_then(|instance| {
            let opened = if is_open { Ok(()) } else { instance.open(udf.function, &udf.constants) };
            is_open = opened.is_ok();
            let outcome = opened.and_then(|()| instance.serve(request));
            self.log.extend(instance.take_log().into_iter().map(|line| (udf.name.clone(), line)));
            outcome
        });
        outcome.map_err(|stop| {
            let fault = stop.explain(&format!("the function `{}`", udf.name), limits);
            let repeatable = fault.repeatable && is_open;
            if !repeatable {
                *slot = Err(stop);
            }
            Fault { repeatable, ..fault }
        })
    }
}
