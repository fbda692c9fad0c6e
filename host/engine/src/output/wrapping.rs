//! What comes before a result's rows, and after them.

use super::Columns;
use weir_kernels::write::encode_line;
use weir_ql::script::Output;
use weir_spec::Encoding;

#[derive(Clone, Default)]
pub struct Wrapping {
    pub header: Vec<u8>,
    pub footer: &'static [u8],
    /// The bytes that separate rows, and so must not come before the first.
    separator: usize,
}

impl Wrapping {
    pub fn of(output: &Output, columns: &Columns) -> Wrapping {
        let names = || encode_line(&columns.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>(), &output.encoding);
        let header = match output.encoding {
            _ if columns.is_empty() => Vec::new(),
            Encoding::Json { array: true } => return Wrapping { header: b"[".into(), footer: b"\n]\n", separator: 1 },
            Encoding::Markdown => {
                let rule: String =
                    columns.iter().map(|(_, ty)| if ty.is_number() { " ---: |" } else { " --- |" }).collect();
                [names(), format!("|{rule}\n").into()].concat()
            }
            Encoding::Cells => names(),
            Encoding::Delimited { .. } if output.header => names(),
            _ => Vec::new(),
        };
        Wrapping { header, ..Wrapping::default() }
    }

    /// The next rows as they are to be written.
    pub fn rows<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        if bytes.is_empty() { bytes } else { &bytes[std::mem::take(&mut self.separator)..] }
    }
}
