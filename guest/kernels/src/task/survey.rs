//! Takes a census of whole columns, when a sample has proved too little to settle their types.

use super::{Outlet, Piece, Sink};
use crate::{Result, column::Column, json, values::look};
use std::rc::Rc;
use weir_spec::{Census, Spelling, Type, to_wire};

pub struct Survey {
    types: Vec<Type>,
    date_format: Option<Spelling>,
    census: Vec<Census>,
}

impl Survey {
    pub fn new(types: Vec<Type>, date_format: Option<Spelling>) -> Survey {
        Survey { census: vec![Census::default(); types.len()], types, date_format }
    }
}

impl Sink for Survey {
    fn push(&mut self, columns: &[Rc<Column>], _rows: usize, _outlet: &mut Outlet) -> Result<()> {
        for ((column, ty), census) in columns.iter().zip(&self.types).zip(&mut self.census) {
            match ty {
                Type::Json => json::survey(column.texts(), self.date_format.as_ref(), census),
                _ => look::survey(column, self.date_format.as_ref(), census),
            }
        }
        Ok(())
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        outlet.emit(Piece::new(&to_wire(&std::mem::take(&mut self.census)), 0));
        Ok(())
    }
}
