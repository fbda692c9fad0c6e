//! Sends a script's jobs to Spark.

use super::Session;
use crate::{Result, Spark};
use weir_storage::Location;

impl Session<'_> {
    /// Refuses at once any output that the executors cannot share. Inputs are known only as each job begins.
    pub fn on_spark(mut self, spark: Spark) -> Result<Self> {
        for (index, step) in self.steps.iter().enumerate() {
            let files = step.files().map(|file| Location::resolve(self.folder, &file.path.value));
            let table = self.targets.get(&index).map(|(table, _)| table.location().clone());
            files.chain(table).try_for_each(|place| spark.check_shared(&place)).map_err(|error| error.at(step.span))?;
        }
        self.workers.spark = Some(spark);
        Ok(self)
    }
}
