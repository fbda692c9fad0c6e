//! What Prometheus is told.

use crate::{Tenant, job::Summary, server::Server};
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use std::{sync::atomic::AtomicU64, time::Duration};

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    names_tenants: bool,
    requests: Family<Labels, Counter>,
    jobs_ended: Family<Labels, Counter>,
    job_seconds: Histogram,
    cpu_seconds: Family<Labels, Counter<f64, AtomicU64>>,
    read_bytes: Family<Labels, Counter>,
    jobs: parking_lot::Mutex<Family<Labels, Gauge>>,
    memory: Gauge,
}

impl Metrics {
    pub fn new(names_tenants: bool) -> Metrics {
        let (requests, jobs_ended, cpu_seconds, read_bytes, jobs, memory) = Default::default();
        let (registry, job_seconds) =
            (Registry::with_prefix("weir"), Histogram::new(exponential_buckets(0.025, 4.0, 10)));
        let mut all = Metrics {
            registry,
            names_tenants,
            requests,
            jobs_ended,
            job_seconds,
            cpu_seconds,
            read_bytes,
            jobs,
            memory,
        };
        all.registry.register("requests", "Requests to the API", all.requests.clone());
        all.registry.register("jobs", "Jobs that are queued or running", all.jobs.lock().clone());
        all.registry.register("jobs_ended", "Jobs that have ended", all.jobs_ended.clone());
        all.registry.register("job_seconds", "How long jobs ran", all.job_seconds.clone());
        all.registry.register("cpu_seconds", "CPU time of jobs, checks and downloads", all.cpu_seconds.clone());
        all.registry.register("read_bytes", "Input that jobs have read", all.read_bytes.clone());
        all.registry.register("memory_lent_bytes", "Memory that workers hold", all.memory.clone());
        all
    }

    fn labels(&self, tenant: &Tenant, state: Option<&str>) -> Labels {
        let tenant = self.names_tenants.then(|| ("tenant", tenant.name.clone()));
        tenant.into_iter().chain(state.map(|state| ("state", state.into()))).collect()
    }

    pub fn answered(&self, route: &str, status: u16) {
        self.requests.get_or_create(&vec![("route", route.into()), ("status", status.to_string())]).inc();
    }

    pub fn used_cpu(&self, tenant: &Tenant, seconds: f64) {
        self.cpu_seconds.get_or_create(&self.labels(tenant, None)).inc_by(seconds);
    }

    pub fn job_ended(&self, tenant: &Tenant, summary: &Summary, time: Duration) {
        self.jobs_ended.get_or_create(&self.labels(tenant, Some(summary.state().name()))).inc();
        self.read_bytes.get_or_create(&self.labels(tenant, None)).inc_by(summary.bytes_read);
        self.job_seconds.observe(time.as_secs_f64());
    }

    /// In the OpenMetrics text format.
    pub fn text(&self, server: &Server) -> String {
        let (jobs, mut text) = (self.jobs.lock(), String::new());
        jobs.clear();
        for account in server.accounts() {
            let (queued, running) = account.load();
            for (state, count) in [("queued", queued), ("running", running)] {
                jobs.get_or_create(&self.labels(&account.tenant(), Some(state))).inc_by(count as i64);
            }
        }
        self.memory.set(server.scheduler.memory_lent() as i64);
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
