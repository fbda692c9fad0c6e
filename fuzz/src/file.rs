//! Sniffs a file and settles its columns, as the engine does for an input of one file.

use crate::{first_line, script};
use weir_kernels::read::{find_record, sniff};
use weir_ql::script::Input;
use weir_spec::{Conventions, Field, Format, Inference, Messages, Origin, SniffRequest, Sniffed};

pub struct File<'a> {
    pub format: Format,
    pub fields: Vec<Field>,
    pub messages: Messages,
    /// The options say how numbers or times are spelled, so a value in another spelling is a bad one.
    pub names_spellings: bool,
    /// What follows any title and header.
    pub body: &'a [u8],
}

impl<'a> File<'a> {
    /// The first line of `data` holds options as in `with (…)`, so only those that a script may give are tried.
    pub fn open(name: &str, data: &'a [u8]) -> Option<File<'a>> {
        let (options, bytes) = first_line(data)?;
        let steps = script::resolve(&format!("Describe '{name}' with ({options})")).ok()?;
        let input = steps.first()?.all_inputs().next()?;
        let request = SniffRequest {
            options: input.options_for(name).ok()?,
            declared: input.declared.clone(),
            messages: input.messages.clone(),
            earlier_header: Vec::new(),
            census: input.messages.0.is_empty(),
        };
        // The head of a longer file may end anywhere.
        let _ = sniff(&request, bytes, false);
        let sniffed = sniff(&request, bytes, true).ok()?.expect("it asked for more of a file that has ended");
        let (mut format, body) = (sniffed.format.clone()?, &bytes[sniffed.data_offset as usize..]);
        let from = body.len() / 2;
        assert!(find_record(&format, body, from).is_none_or(|start| (from..=body.len()).contains(&start)));
        let fields = fields(input, &sniffed)?;
        if let Format::Delimited(layout) = &mut format {
            let width = sniffed.header.as_ref().map_or(layout.width, |header| header.names.len());
            layout.positions = (0..width.min(bytes.len())).map(Some).collect();
        }
        let names_spellings = input.options.decimal.is_some() || input.options.date_format.is_some();
        Some(File { format, fields, messages: request.messages, names_spellings, body })
    }
}

fn fields(input: &Input, sniffed: &Sniffed) -> Option<Vec<Field>> {
    let zone = input.timezone.clone()?;
    let field = |at, name: &str, ty| Field { zone: zone.clone(), ..Field::plain(name, Origin::Column(at), ty) };
    if let Some(record) = input.messages.0.first() {
        let ty = input.messages.record_type();
        let columns = record.fields.iter().zip(ty.children()).enumerate();
        return Some(columns.map(|(at, (own, ty))| field(at, &own.name, ty.clone())).collect());
    }
    let delimiter = sniffed.format.as_ref()?.text().map_or("", |layout| &layout.dialect.delimiter);
    let conventions = Conventions::new(&input.options, delimiter, &sniffed.census);
    let declared = if input.declared.is_empty() { &sniffed.columns } else { &input.declared };
    let declared = declared.iter().map(|column| {
        let spelling = || sniffed.census.get(column.index)?.spelling_of(&column.ty, &conventions).spelling;
        Field {
            format: column.format.clone().or_else(spelling),
            ..field(column.index, &column.name, column.ty.clone())
        }
    });
    let inferred = sniffed.census.iter().enumerate().filter_map(|(at, census)| {
        let Inference { ty, spelling, ambiguity: None, .. } = census.infer(&conventions) else { return None };
        let name = sniffed.header.as_ref().map_or("", |header| &header.names[at]);
        Some(Field { format: spelling, inferred: true, ..field(at, name, ty) })
    });
    Some(if declared.len() > 0 { declared.collect() } else { inferred.collect() })
}
