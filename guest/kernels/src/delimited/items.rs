//! Nested values whose items stand between separators, as in Hive's files and Zeek's sets.

use super::fields::are;
use crate::{
    column::{Column, List, Span, Texts, Values},
    read::{Decoded, Misfit, parse_cells},
};
use std::rc::Rc;
use weir_spec::{Field, TextLayout, Type};

pub struct Items<'a> {
    pub layout: &'a TextLayout,
    pub field: &'a Field,
}

impl Items<'_> {
    pub fn decode(&self, texts: Texts, nulls: Option<Vec<bool>>, ty: &Type, level: usize) -> Decoded {
        let Some(&separator) = self.layout.quirks.item_separators.get(level).filter(|_| ty.is_nested()) else {
            return parse_cells(texts, nulls, ty, self.field);
        };
        let (mut items, mut offsets) = (Vec::new(), vec![0]);
        for (row, span) in texts.spans.iter().enumerate() {
            if !span.is_empty() && !nulls.as_ref().is_some_and(|nulls| nulls[row]) {
                let ends = memchr::memchr_iter(separator, span.of(&texts.bytes)).chain([span.len()]);
                ends.fold(0, |start, end| {
                    items.push(Span::new(span.start() + start, end - start));
                    end + 1
                });
            }
            offsets.push(items.len() as u32);
        }
        let Type::Struct(fields) = ty else {
            let items = self.inner(texts.with_spans(items), Vec::new(), &ty.item(), level);
            let misfits = items.misfits.into_iter().map(|misfit| misfit.in_list(&offsets)).collect();
            let mut list = List { offsets, items: Rc::new(items.column) };
            if let Type::Map(_) = ty {
                list = list.into_map();
            }
            return Decoded { column: Column::new(Values::List(list), nulls), misfits };
        };
        let rows = || offsets.windows(2).map(|pair| &items[pair[0] as usize..pair[1] as usize]);
        let too_long = (0..).zip(rows()).filter(|(_, items)| items.len() > fields.len());
        let mut misfits: Vec<_> = too_long.map(|(row, _)| Misfit::value(row, &texts, ty)).collect();
        let mut field = |(at, (name, ty)): (usize, &(String, Type))| {
            let (spans, absent) =
                rows().map(|items| (items.get(at).copied().unwrap_or_default(), at >= items.len())).unzip();
            let decoded = self.inner(texts.with_spans(spans), absent, ty, level);
            misfits.extend(decoded.misfits.into_iter().map(|misfit| misfit.within(name)));
            Rc::new(decoded.column)
        };
        let fields = fields.iter().enumerate().map(&mut field).collect();
        Decoded::blanking(Column::of_fields(texts.spans.len(), fields, nulls), misfits)
    }

    fn inner(&self, texts: Texts, mut nulls: Vec<bool>, ty: &Type, level: usize) -> Decoded {
        nulls.resize(texts.spans.len(), false);
        for word in &self.layout.dialect.nulls {
            nulls.iter_mut().zip(are(&texts, word)).for_each(|(null, is_word)| *null |= is_word);
        }
        self.decode(texts, Some(nulls), ty, level + 1)
    }
}
