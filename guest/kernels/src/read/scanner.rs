//! Feeds a file's records to a task's pipelines, and deals with the bad ones.

use super::{BadRecord, Decoded, Reader, Records, folders::folder_column};
use crate::{
    Result,
    column::{Column, Span, Texts, positions},
    frame::{Batch, Columns, Frame},
    task::{Host, Pipelines, Scanned},
};
use memchr::memmem;
use std::rc::Rc;
use weir_spec::{
    Fault, Field, FileLayout, Format, Messages, Origin, PADDING, RecordPlace, Reject, Scan, Tally, Tolerance,
};

pub struct Scanner {
    fields: Vec<Field>,
    messages: Rc<Messages>,
    tolerance: Option<Tolerance>,
    open: Option<(FileLayout, Reader)>,
    /// Since the split began.
    lines: u64,
    /// The end of the last block, which held no whole record. It leads the next.
    rest: Vec<u8>,
}

impl Scanner {
    pub fn new(Scan { fields, messages, tolerance, .. }: Scan) -> Scanner {
        Scanner { fields, messages: Rc::new(messages), tolerance, open: None, lines: 0, rest: Vec::new() }
    }

    pub fn open(&mut self, layout: FileLayout) -> Result<()> {
        let reader = match (self.open.take(), &layout.format) {
            (Some((earlier, reader)), format) if earlier.format == *format => reader,
            (_, format) => Reader::new(format, &self.fields, &self.messages)?,
        };
        (self.open, self.lines, self.rest) = (Some((layout, reader)), 0, Vec::new());
        Ok(())
    }

    pub fn scan(
        &mut self,
        (mut block, offset): (Vec<u8>, u64),
        stop: usize,
        last: bool,
        pipelines: &mut Pipelines,
        host: &mut dyn Host,
    ) -> Scanned {
        let (layout, reader) = self.open.as_mut().expect("a file is open");
        block[..self.rest.len()].copy_from_slice(&self.rest);
        let given = block.len() - PADDING;
        let extent = reader.read(block, stop, last, |records, mut extent| {
            records.bytes()[extent.len..given].clone_into(&mut self.rest);
            extent.bad.sort_by_key(|bad| bad.span.start());
            let block = Block { records, layout, fields: &self.fields, offset, first_line: self.lines };
            let mut tally =
                Tally { comments: extent.comments as u64, empty_rows: extent.empty_rows as u64, ..Tally::default() };
            let failure = match &self.tolerance {
                Some(tolerance) => block.feed_tolerantly(&extent.bad, tolerance, &mut tally, pipelines, host).err(),
                None => block.feed(&extent.bad, pipelines, host).err(),
            };
            if tally != Tally::default() {
                host.tally(&tally);
            }
            failure
                .into_iter()
                .for_each(|(fault, start)| pipelines.fail(&fault, Some(block.place(start, &extent.bad)), host));
            extent
        });
        self.lines += extent.lines as u64;
        Scanned { bytes: extent.len, lines: self.lines, wants_more: pipelines.wants_more() }
    }
}

/// A block's records as the columns that a scan asks for.
struct Block<'a> {
    records: &'a dyn Records,
    layout: &'a FileLayout,
    fields: &'a [Field],
    /// Where the block begins, in its file and in its split.
    offset: u64,
    first_line: u64,
}

/// What ends a scan, and where in the block its record begins.
type Stop = (Fault, usize);

impl Batch for Block<'_> {
    fn rows(&self) -> usize {
        self.records.rows()
    }

    fn width(&self) -> usize {
        self.fields.len()
    }

    fn decode(&self, column: usize, rows: Option<&[u32]>) -> Result<Rc<Column>> {
        let Decoded { column: values, misfits } = self.column(&self.fields[column], rows);
        misfits.first().map_or(Ok(Rc::new(values)), |misfit| Err(misfit.fault(&self.fields[column])))
    }
}

impl Block<'_> {
    fn column(&self, field: &Field, rows: Option<&[u32]>) -> Decoded {
        let count = rows.map_or(self.rows(), <[u32]>::len);
        let spans = (0..count).map(|at| self.records.span(rows.map_or(at, |rows| rows[at] as usize)));
        let column = match (&field.origin, self.layout.folders.iter().find(|(name, _)| *name == field.name)) {
            (Origin::File, _) => Column::of_texts(Texts::repeat(self.layout.name.as_bytes(), count), None),
            (Origin::Offset, _) => {
                Column::of(spans.map(|span| self.offset as i64 + span.start() as i64).collect(), None)
            }
            (Origin::Record, _) => {
                Column::of_texts(Texts { bytes: self.records.bytes().clone(), spans: spans.collect() }, None)
            }
            (Origin::Column(_), Some((_, value))) => {
                let Decoded { column, mut misfits } = folder_column([value.as_deref()], field);
                misfits.truncate(count);
                return Decoded { column: column.take(&vec![0; count]), misfits };
            }
            _ => return self.records.decode(field, rows),
        };
        Decoded { column, misfits: Vec::new() }
    }

    fn rows_before(&self, start: usize) -> usize {
        let (mut low, mut high) = (0, self.rows());
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if self.records.span(middle).start() < start { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The lines, or the protobuf records, that begin in a stretch of the block.
    fn lines_in(&self, stretch: std::ops::Range<usize>, bad: &[BadRecord]) -> u64 {
        let records_before = |at| self.rows_before(at) + bad.partition_point(|bad| bad.span.start() < at);
        (match &self.layout.format {
            Format::Protobuf(_) => records_before(stretch.end) - records_before(stretch.start),
            format => {
                let terminator = format.text().map_or(&b"\n"[..], |text| text.dialect.terminator());
                memmem::find_iter(&self.records.bytes()[stretch], terminator).count()
            }
        }) as u64
    }

    fn place(&self, start: usize, bad: &[BadRecord]) -> RecordPlace {
        RecordPlace { line: self.first_line + self.lines_in(0..start, bad), offset: self.offset + start as u64 }
    }

    /// The rows before the first bad record, which a `limit` may be content with.
    fn feed(&self, bad: &[BadRecord], pipelines: &mut Pipelines, host: &mut dyn Host) -> Result<(), Stop> {
        let mut frame = Frame::new(self);
        if let Some(first) = bad.first() {
            frame = frame.select(&(0..self.rows_before(first.span.start()) as u32).collect::<Vec<_>>());
        }
        pipelines.push(&frame, |row| Some(self.place(self.records.span(row).start(), bad)), host);
        bad.first().map_or(Ok(()), |first| Err((first.fault.clone(), first.span.start())))
    }

    /// Decodes every field, so that which rows are bad does not depend on the query.
    fn feed_tolerantly(
        &self,
        bad: &[BadRecord],
        tolerance: &Tolerance,
        tally: &mut Tally,
        pipelines: &mut Pipelines,
        host: &mut dyn Host,
    ) -> Result<(), Stop> {
        if let Some(fatal) = bad.iter().find(|bad| bad.fatal) {
            return Err((fatal.fault.clone(), fatal.span.start()));
        }
        let decoded: Vec<_> = self.fields.iter().map(|field| self.column(field, None)).collect();
        let misfits =
            self.fields.iter().zip(&decoded).flat_map(|(field, all)| all.misfits.iter().map(move |one| (one, field)));
        let mut misfits: Vec<_> = misfits.collect();
        misfits.sort_by_key(|(misfit, _)| misfit.row);
        if let Some((misfit, field)) = misfits.iter().find(|(misfit, field)| misfit.is_in_doubt(field, tolerance.doubt))
        {
            return Err((misfit.fault(field), self.records.span(misfit.row as usize).start()));
        }
        misfits.dedup_by_key(|(misfit, _)| misfit.row);

        let wanted = if tolerance.keeps_rejects { usize::MAX } else { 1 };
        let values = misfits
            .iter()
            .take(wanted)
            .map(|(misfit, field)| (self.records.span(misfit.row as usize), misfit.fault(field)));
        let mut rejects: Vec<_> =
            values.chain(bad.iter().take(wanted).map(|bad| (bad.span, bad.fault.clone()))).collect();
        rejects.sort_by_key(|(span, _)| span.start());
        tally.rejects = self.rejects(rejects, bad);
        (tally.records, tally.dropped) = ((self.rows() + bad.len()) as u64, bad.len() as u64);
        *(if tolerance.blanks { &mut tally.blanked } else { &mut tally.dropped }) += misfits.len() as u64;

        let mut is_kept = vec![true; self.rows()];
        misfits.iter().for_each(|(misfit, _)| is_kept[misfit.row as usize] = tolerance.blanks);
        let (kept, columns) =
            (positions(&is_kept), decoded.into_iter().map(|all| Rc::new(all.column)).collect::<Vec<_>>());
        let place = |row: usize| Some(self.place(self.records.span(kept[row] as usize).start(), bad));
        pipelines.push(&Frame::new(&Columns { columns: &columns, rows: self.rows() }).select(&kept), place, host);
        Ok(())
    }

    fn rejects(&self, rejects: Vec<(Span, Fault)>, bad: &[BadRecord]) -> Vec<Reject> {
        let (mut line, mut counted) = (self.first_line, 0);
        let reject = |(span, fault): (Span, Fault)| {
            line += self.lines_in(std::mem::replace(&mut counted, span.start())..span.start(), bad);
            let record = match (span.of(self.records.bytes()), &self.layout.format) {
                (bytes, Format::Protobuf(_)) => hex::encode_upper(bytes),
                (bytes, _) => bytes
                    .utf8_chunks()
                    .map(|part| format!("{}{}", part.valid(), part.invalid().escape_ascii()))
                    .collect(),
            };
            Reject { line, error: fault.message, record }
        };
        rejects.into_iter().map(reject).collect()
    }
}
