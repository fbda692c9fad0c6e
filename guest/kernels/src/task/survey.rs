//! Takes a census of whole columns, when a sample has proved too little to settle their types.

use super::{Outlet, Piece, Sink};
use crate::{Result, column::Column, values::look::survey};
use std::rc::Rc;
use weir_spec::{Census, to_wire};

#[derive(Default)]
pub struct Survey(Vec<Census>);

impl Sink for Survey {
    fn push(&mut self, columns: &[Rc<Column>], _rows: usize, _outlet: &mut Outlet) -> Result<()> {
        self.0.resize(columns.len(), Census::default());
        columns.iter().zip(&mut self.0).for_each(|(column, census)| survey(column, census));
        Ok(())
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        outlet.emit(Piece::new(&to_wire(&std::mem::take(&mut self.0)), 0));
        Ok(())
    }
}
