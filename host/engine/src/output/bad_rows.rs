//! Counts what a scan did not read as it stood, keeps the rejects, and stops the scan when they are too many.

use super::{Columns, Console, Output};
use crate::{Error, Result, input::OpenFile};
use weir_ql::{
    counted,
    script::{MostErrors, OnError},
};
use weir_spec::{Encoding, Reject, Tally, Type};

#[derive(Default)]
pub struct BadRows<'a> {
    most: Option<MostErrors>,
    total: Tally,
    /// The first bad row's place and fault.
    first: Option<String>,
    pub rejects: Option<(Output<'a>, Encoding)>,
}

impl<'a> BadRows<'a> {
    pub fn new(on_error: &OnError, rejects: Option<(Output<'a>, Encoding)>) -> BadRows<'a> {
        BadRows { most: Some(on_error.most.unwrap_or(MostErrors::Percent(50.0))), rejects, ..BadRows::default() }
    }

    pub fn columns() -> Columns {
        [("file", Type::String), ("line", Type::Long), ("error", Type::String), ("record", Type::String)]
            .map(|(name, ty)| (name.into(), ty))
            .into()
    }

    pub fn add(&mut self, file: &OpenFile, first_line: u64, tally: Tally) -> Result<()> {
        let total = &mut self.total;
        (total.records, total.dropped, total.blanked) =
            (total.records + tally.records, total.dropped + tally.dropped, total.blanked + tally.blanked);
        (total.comments, total.empty_rows) = (total.comments + tally.comments, total.empty_rows + tally.empty_rows);
        if let (None, Some(first)) = (&self.first, tally.rejects.first()) {
            self.first = Some(format!("{}: {}", file.place(first_line + first.line, None), first.error));
        }
        if let Some((output, encoding)) = &mut self.rejects {
            let row = |Reject { line, error, record }| {
                vec![file.file.name.clone(), (first_line + line + 1).to_string(), error, record]
            };
            output.write_words(&Self::columns(), &tally.rejects.into_iter().map(row).collect::<Vec<_>>(), encoding)?;
        }
        match self.most {
            Some(MostErrors::Rows(most)) if self.bad() > most => {
                Err(self.too_many(format!("there are more bad rows than the {most} that `max_errors` allows")))
            }
            _ => Ok(()),
        }
    }

    fn bad(&self) -> u64 {
        self.total.dropped + self.total.blanked
    }

    fn too_many(&self, message: String) -> Error {
        let mut error = Error::failed(message)
            .hint("see that the options suit the file; `max_errors` allows more, as a count or a share");
        error.diagnostic.notes.extend(self.first.iter().map(|first| format!("the first is {first}")));
        error
    }

    /// Once the scan has ended.
    pub fn report(&self, console: &dyn Console) -> Result<()> {
        let Tally { records, dropped, blanked, comments, empty_rows, .. } = self.total;
        if let Some(MostErrors::Percent(most)) = self.most
            && self.bad() as f64 * 100.0 > most * records as f64
        {
            return Err(self.too_many(format!(
                "{} of {} are bad, which is more than {most}%",
                self.bad(),
                counted(records, "row")
            )));
        }
        if let Some(first) = &self.first {
            let dropped = (dropped > 0).then(|| format!("skipped {}", counted(dropped, "bad row")));
            let blanked = (blanked > 0).then(|| format!("read bad values as NULL in {}", counted(blanked, "row")));
            // Unlike a note, this is not silenced by `--quiet`.
            console.warn(&format!(
                "{} of {records}; the first is {first}",
                dropped.into_iter().chain(blanked).collect::<Vec<_>>().join(", and ")
            ));
        }
        if comments > 0 {
            console.note(&format!(
                "passed over {}; `with (comment = '')` reads them as rows",
                counted(comments, "comment line")
            ));
        }
        if empty_rows > 0 {
            console.note(&format!(
                "passed over {} of nothing but delimiters; `with (empty_rows = 'keep')` reads them as NULLs",
                counted(empty_rows, "row")
            ));
        }
        Ok(())
    }
}
