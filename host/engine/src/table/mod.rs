//! Tables, between a script's words and the catalog.

mod change;
mod layout;

pub use change::Change;
pub use layout::{Layout, message_columns};

use crate::{Loader, Result};
use std::collections::HashMap;
use weir_catalog::{Catalog, Table};
use weir_ql::{Located, settings::Settings, suggest};
use weir_storage::Location;

/// The tables as they are, or, while a script is checked, as its statements so far would leave them.
pub struct Tables<'a> {
    loader: Loader<'a>,
    foreseen: HashMap<(Location, String), Option<Table>>,
}

impl<'a> Tables<'a> {
    pub fn new(loader: Loader<'a>) -> Tables<'a> {
        Tables { loader, foreseen: HashMap::new() }
    }

    fn warehouse(&self, settings: &Settings) -> Location {
        Location::resolve(self.loader.folder, settings.warehouse.as_deref().unwrap_or("weir-warehouse"))
    }

    pub fn catalog(&self, settings: &Settings) -> Catalog {
        Catalog::new(self.warehouse(settings))
    }

    pub fn find(&self, name: &str, settings: &Settings) -> Result<Option<Table>> {
        match self.foreseen.get(&(self.warehouse(settings), name.into())) {
            Some(table) => Ok(table.clone()),
            None => Ok(self.catalog(settings).table(name)?),
        }
    }

    pub fn get(&self, name: &Located<String>, settings: &Settings) -> Result<Table> {
        if let Some(table) = self.find(&name.value, settings).map_err(|error| error.at(name.span))? {
            return Ok(table);
        }
        let mut known = self.catalog(settings).tables()?;
        known.extend(self.foreseen.keys().map(|(_, name)| name.clone()));
        known.retain(|known| *known != name.value);
        let hint = format!("a file's name goes in quotes; `create table {} stored as pb` makes a table", name.value);
        let error =
            name.span.error(format!("there is no table `{}` in {}", name.value, self.warehouse(settings))).hint(hint);
        Err(error.maybe_hint(suggest(&name.value, "tables", known.iter().map(String::as_str))).into())
    }

    /// Takes the change as made, without making it.
    pub fn foresee(&mut self, name: &str, change: Change, settings: &Settings) -> Result<()> {
        let table = match change {
            Change::Create(definition)
            | Change::Alter(_, definition)
            | Change::DropPartition { after: definition, .. } => Some(self.catalog(settings).preview(definition)?),
            Change::Drop { .. } => None,
            Change::AddPartition(..) | Change::Nothing => return Ok(()),
        };
        self.foreseen.insert((self.warehouse(settings), name.into()), table);
        Ok(())
    }

    pub fn forget_foreseen(&mut self) {
        self.foreseen.clear();
    }
}
