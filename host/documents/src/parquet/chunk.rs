//! One leaf column of a row group: a page of values, after a dictionary if they repeat enough.
//!
//! The library writes the pages' headers and the footer. Its column writer is not used, since it counts a reference for
//! each string and fills a dictionary for each column, which is much slower.

use super::{bits, levels::Levels, plain::Plain};
use crate::{Error, Result};
use bytes::Bytes;
use foldhash::fast::RandomState;
use parquet::{
    basic::{Compression, Encoding},
    column::{
        page::{CompressedPage, Page, PageWriteSpec, PageWriter},
        writer::ColumnCloseResult,
    },
    file::{
        metadata::ColumnChunkMetaData,
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};
use std::collections::HashMap;

/// If nearly all of the first so many values differ, no dictionary is tried for the rest.
const TRIAL: usize = 4096;

pub struct Chunk {
    pub pages: Bytes,
    pub summary: ColumnCloseResult,
}

impl Chunk {
    /// `values` has one for each of `levels.rows`.
    pub fn new<T: Plain>(leaf: &ColumnDescPtr, levels: &Levels, values: &[T]) -> Result<Chunk> {
        let entries = levels.definitions.len();
        let (mut sink, mut data) = (TrackedWrite::new(Vec::new()), Vec::new());
        write_levels(&levels.repetitions, leaf.max_rep_level(), &mut data);
        write_levels(&levels.definitions, leaf.max_def_level(), &mut data);

        let dictionary = Dictionary::of(values);
        let (encoding, first_page) = if let Some(Dictionary { distinct, indices }) = &dictionary {
            let (width, mut plain) = (bits::width(distinct.len() - 1), Vec::new());
            data.push(width as u8);
            bits::write_runs(indices, width, &mut data);
            T::write(distinct, &mut plain);
            let num_values = distinct.len() as u32;
            let page = |buf| Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            (Encoding::RLE_DICTIONARY, Some(write_page(&plain, page, &mut sink)?))
        } else {
            T::write(values, &mut data);
            (Encoding::PLAIN, None)
        };
        let page = |buf| Page::DataPage {
            buf,
            num_values: entries as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let page = write_page(&data, page, &mut sink)?;

        let pages = Bytes::from(sink.into_inner()?);
        let uncompressed = page.uncompressed_size + first_page.as_ref().map_or(0, |page| page.uncompressed_size);
        let candidates = dictionary.as_ref().map_or(values, |dictionary| &dictionary.distinct);
        let metadata = ColumnChunkMetaData::builder(leaf.clone())
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(entries as i64)
            .set_total_compressed_size(pages.len() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_dictionary_page_offset(first_page.map(|page| page.offset as i64))
            .set_data_page_offset(page.offset as i64)
            .set_statistics(T::statistics(candidates, (entries - values.len()) as u64));
        let summary = ColumnCloseResult {
            bytes_written: pages.len() as u64,
            rows_written: (entries - levels.repetitions.iter().filter(|&&level| level > 0).count()) as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(Chunk { pages, summary })
    }
}

/// Levels follow their length in bytes. Those that can only be zero are left out.
fn write_levels(levels: &[u16], highest: i16, out: &mut Vec<u8>) {
    if highest > 0 {
        let mut runs = Vec::new();
        bits::write_runs(levels, bits::width(highest as usize), &mut runs);
        out.extend((runs.len() as u32).to_le_bytes());
        out.extend(runs);
    }
}

fn write_page(
    data: &[u8],
    page: impl FnOnce(Bytes) -> Page,
    sink: &mut TrackedWrite<Vec<u8>>,
) -> Result<PageWriteSpec> {
    // A page's sizes are 32-bit and signed, and compression can add a little.
    if data.len() > 1 << 30 {
        return Err(Error::unfit("a column has over 1 GiB in one batch of rows, which is too much for Parquet"));
    }
    let compressed = snap::raw::Encoder::new().compress_vec(data).expect("Snappy takes up to 4 GiB");
    Ok(SerializedPageWriter::new(sink).write_page(CompressedPage::new(page(compressed.into()), data.len()))?)
}

struct Dictionary<T> {
    /// In the order in which they first come.
    distinct: Vec<T>,
    indices: Vec<u16>,
}

impl<T: Plain> Dictionary<T> {
    /// There is none unless values come four times each, on average.
    fn of(values: &[T]) -> Option<Dictionary<T>> {
        let most = (values.len() / 4).min(1 << u16::BITS);
        if most == 0 || !T::HAS_DICTIONARY {
            return None;
        }
        let mut known = HashMap::with_capacity_and_hasher(most.min(TRIAL), RandomState::default());
        let (mut distinct, mut indices) = (Vec::new(), Vec::with_capacity(values.len()));
        for values in values.chunks(TRIAL) {
            indices.extend(values.iter().map(|&value| {
                *known.entry(value).or_insert_with(|| {
                    distinct.push(value);
                    (distinct.len() - 1) as u16
                })
            }));
            if distinct.len() > most.min(indices.len() - indices.len() / 16) {
                return None;
            }
        }
        Some(Dictionary { distinct, indices })
    }
}
