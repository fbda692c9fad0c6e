//! Lays out a result as a table that fits the terminal.

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use weir_spec::Type;

/// A table shows this many rows, and counts the rest.
const TABLE_ROWS: usize = 100;
/// A column may be wrapped down to this width, which a timestamp or a long still fits.
const NARROWEST_WRAP: u16 = 20;

pub struct Cells {
    types: Vec<Type>,
    text: Vec<u8>,
    /// The header is one.
    lines: usize,
}

impl Cells {
    pub fn new(columns: &[(String, Type)]) -> Cells {
        Cells { types: columns.iter().map(|(_, ty)| ty.clone()).collect(), text: Vec::new(), lines: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.lines <= TABLE_ROWS {
            self.text.extend_from_slice(bytes);
        }
        self.lines += bytes.iter().filter(|&&byte| byte == b'\n').count();
    }

    pub fn table(&self) -> String {
        let (rows, columns) = (self.lines.saturating_sub(1), self.types.len());
        let shown = fitting_columns(&self.first_columns(columns));
        let cut =
            [(TABLE_ROWS, rows, "rows"), (shown, columns, "columns")].into_iter().filter(|(shown, all, _)| shown < all);
        let cut: Vec<_> = cut.map(|(shown, all, what)| format!("first {shown} of {all} {what}")).collect();
        match (self.first_columns(shown), cut.join(" and the ")) {
            (table, cut) if cut.is_empty() => format!("{table}\n"),
            (table, cut) => format!("{table}\nThe {cut}. For all of them, use `tofile` or a pipe.\n"),
        }
    }

    fn first_columns(&self, count: usize) -> Table {
        let cells = String::from_utf8_lossy(&self.text);
        let mut lines = cells.lines().map(|line| line.split('\t').take(count));
        let mut table = Table::new();
        table
            .load_style(presets::UTF8_FULL_CONDENSED)
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_header(lines.next().into_iter().flatten())
            .add_rows(lines.take(TABLE_ROWS));
        for (column, _) in table.column_iter_mut().zip(&self.types).filter(|(_, ty)| ty.is_number()) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table
    }
}

/// How many of a table's columns the terminal has room for.
fn fitting_columns(table: &Table) -> usize {
    const BORDER_AND_PADDING: u16 = 3;
    let mut room = table.width().unwrap_or(u16::MAX).checked_sub(1);
    let fits = |width: &u16| {
        room = room.and_then(|room| room.checked_sub(NARROWEST_WRAP.min(*width) + BORDER_AND_PADDING));
        room.is_some()
    };
    table.column_max_content_widths().into_iter().take_while(fits).count().max(1)
}
