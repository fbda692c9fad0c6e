//! Where the wanted values of each record stand, and their text as a column.

use super::{Decoded, Misfit};
use crate::{
    column::{Column, Span, Texts, positions},
    simd,
    values::{
        foreign,
        parse::{Mode, Parser},
    },
};
use std::rc::Rc;
use weir_spec::{Field, Spelling, Type};

/// A span for each slot of each row. That of an absent value is the default.
pub struct Cells {
    spans: Vec<Span>,
    width: usize,
    rows: usize,
}

impl Cells {
    pub fn new(width: usize) -> Cells {
        Cells::of_rows(width, 0)
    }

    pub fn of_rows(width: usize, rows: usize) -> Cells {
        Cells { spans: bytemuck::zeroed_vec(width * rows), width, rows }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Span] {
        &mut self.spans[row * self.width..][..self.width]
    }

    /// Sets the span of a row and a slot.
    #[inline(always)]
    pub fn setter(&mut self) -> impl FnMut(u32, usize, Span) {
        let (spans, width) = (&mut self.spans[..], self.width);
        move |row, slot, span| spans[row as usize * width + slot] = span
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [Span]> {
        self.spans.chunks_mut(self.width).take(self.rows)
    }

    #[inline(always)]
    pub fn add_row(&mut self) -> &mut [Span] {
        self.add_rows(1)
    }

    #[inline(always)]
    pub fn add_rows(&mut self, count: usize) -> &mut [Span] {
        self.rows += count;
        if self.spans.len() < self.rows * self.width {
            self.spans.resize(self.rows * 2 * self.width, Span::default());
        }
        &mut self.spans[(self.rows - count) * self.width..self.rows * self.width]
    }

    pub fn truncate(&mut self, rows: usize) {
        self.spans[rows * self.width..self.rows * self.width].fill(Span::default());
        self.rows = rows;
    }

    pub fn take(&self, rows: &[u32]) -> Cells {
        let spans = rows.iter().flat_map(|&row| &self.spans[row as usize * self.width..][..self.width]);
        Cells { spans: spans.copied().collect(), width: self.width, rows: rows.len() }
    }

    #[inline(never)]
    pub fn spans(&self, slot: usize, rows: Option<&[u32]>) -> Vec<Span> {
        let (spans, width) = (&self.spans[..], self.width);
        match rows {
            None => (0..self.rows).map(|row| simd::item(spans, row * width + slot)).collect(),
            Some(rows) => rows.iter().map(|&row| simd::item(spans, row as usize * width + slot)).collect(),
        }
    }

    pub fn column(&self, slot: usize, rows: Option<&[u32]>, bytes: &Rc<Vec<u8>>) -> Texts {
        Texts { bytes: bytes.clone(), spans: self.spans(slot, rows) }
    }

    /// Which of the rows have something in the slot.
    pub fn filled(&self, slot: usize, rows: Option<&[u32]>) -> Vec<u32> {
        positions(&self.spans(slot, rows).iter().map(|span| !span.is_empty()).collect::<Vec<_>>())
    }
}

/// Reads texts as `ty`, which is the field's type or one inside it, in the field's spelling.
pub fn parse_cells(texts: Texts, nulls: Option<Vec<bool>>, ty: &Type, field: &Field) -> Decoded {
    let (respelled, format) = match &field.format {
        _ if *ty == Type::String => return Decoded { column: Column::of_texts(texts, nulls), misfits: Vec::new() },
        &Some(Spelling::Number { mark }) => (Some(foreign::numbers(&texts, mark as u8)), None),
        &Some(Spelling::Calendar { day_first }) => (Some(foreign::times(&texts, day_first)), None),
        format => (None, format.as_ref()),
    };
    let mode = if field.inferred { Mode::Inferred } else { Mode::Declared };
    let parser = Parser { ty, format, mode, zone: &field.zone };
    let (column, misfits) = parser.column(respelled.as_ref().unwrap_or(&texts), nulls);
    Decoded { column, misfits: misfits.into_iter().map(|row| Misfit::value(row, &texts, ty)).collect() }
}
