//! The well-known kinds of log, each as options for the one reader.

use super::{group_names, sample::sample};
use crate::{Result, values::look::look};
use weir_spec::{Cut, Declared, Dialect, Fault, FormatName, Look, Quirks, ReadOptions, Spelling, Type, excerpt};

/// What a format says of a file. The user's own options win, and sniffing finds the rest.
#[derive(Default)]
pub struct Preset {
    pub options: ReadOptions,
    pub quirks: Quirks,
    pub pattern: Option<String>,
    /// The columns of a file without a header. Their types are inferred.
    pub names: Vec<String>,
    /// The columns, where their types are known too.
    pub columns: Vec<Declared>,
    /// The fewest fields that a row has.
    pub width: usize,
    /// A comment that names the columns.
    pub header: Vec<u8>,
}

const VPC_FIELDS: &str = "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes start \
                          end action log-status";

fn unquoted(delimiter: &str, null: Option<&str>, header: Option<bool>) -> ReadOptions {
    let (delimiter, nulls) = (Some(delimiter.into()), null.into_iter().map(String::from).collect());
    ReadOptions {
        delimiter,
        nulls,
        header,
        quote: Some(None),
        escape: Some(None),
        comment: Some(None),
        skip: Some(0),
        ..ReadOptions::default()
    }
}

fn named(name: &str) -> Quirks {
    Quirks { name: Some(name.into()), ..Quirks::default() }
}

impl Preset {
    /// Gives nothing if more of the file is needed.
    pub fn of(given: &ReadOptions, head: &[u8], whole: bool) -> Result<Option<Preset>> {
        let lines = || unquoted("\n", None, Some(false));
        let preset = match &given.format {
            Some(FormatName::Lines) => Preset {
                options: lines(),
                quirks: named("lines"),
                columns: vec![Declared::plain(0, "line", Type::String)],
                ..Preset::default()
            },
            Some(FormatName::Regex(pattern)) => Preset {
                options: lines(),
                names: group_names(pattern)?,
                pattern: Some(pattern.clone()),
                ..Preset::default()
            },
            Some(FormatName::Hive) => Preset {
                options: ReadOptions { keeps_empty_rows: true, ..unquoted("\u{1}", Some("\\N"), Some(false)) },
                quirks: Quirks { empty: Some(String::new()), item_separators: (2..=8).collect(), ..named("hive") },
                ..Preset::default()
            },
            Some(FormatName::Nfdump) => {
                let summary = Some(r"(?-u)^(Summary|No match.*|flows,bytes,.*|\d+(,\d+){5})$".into());
                Preset {
                    options: ReadOptions { trim: Some(true), ..unquoted(",", Some("-"), Some(true)) },
                    quirks: Quirks { summary, ..named("nfdump") },
                    ..Preset::default()
                }
            }
            Some(FormatName::Vpc) => {
                let first = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
                let is_name = |word: &[u8]| look(word) == Look::Word && !word.iter().any(|byte| b",;\t".contains(byte));
                let has_header = first.split(|&byte| byte == b' ').all(is_name);
                let names = VPC_FIELDS.split(' ').map(String::from).collect();
                Preset {
                    options: unquoted(" ", Some("-"), Some(has_header)),
                    quirks: named("vpc"),
                    names,
                    width: 14,
                    ..Preset::default()
                }
            }
            Some(FormatName::Combined) => combined(),
            Some(FormatName::Zeek) => return Ok(zeek(head, whole)?.map(|preset| preset.under(given))),
            None if head.starts_with(b"#separator ") => return Ok(zeek(head, whole)?.map(|preset| preset.under(given))),
            _ => Preset::default(),
        };
        Ok(Some(preset.under(given)))
    }

    fn under(self, given: &ReadOptions) -> Preset {
        let (given, own) = (given.clone(), self.options);
        let options = ReadOptions {
            delimiter: given.delimiter.or(own.delimiter),
            quote: given.quote.or(own.quote),
            escape: given.escape.or(own.escape),
            comment: given.comment.or(own.comment),
            header: given.header.or(own.header),
            skip: given.skip.or(own.skip),
            trim: given.trim.or(own.trim),
            nulls: [own.nulls, given.nulls].concat(),
            keeps_empty_rows: given.keeps_empty_rows || own.keeps_empty_rows,
            ..given
        };
        Preset { options, ..self }
    }
}

/// `client - user [time zone] "method path protocol" status bytes "referer" "agent"`, and any fields after those.
fn combined() -> Preset {
    let columns = [
        ("client", 0, Cut::Whole, Type::String),
        ("user", 2, Cut::Whole, Type::String),
        ("time", 3, Cut::Bracketed, Type::Timestamp),
        ("method", 5, Cut::FirstWord, Type::String),
        ("path", 5, Cut::Middle, Type::String),
        ("protocol", 5, Cut::LastWord, Type::String),
        ("status", 6, Cut::Whole, Type::Int),
        ("bytes", 7, Cut::Whole, Type::Long),
        ("referer", 8, Cut::Whole, Type::String),
        ("agent", 9, Cut::Whole, Type::String),
    ];
    let declared = |(at, (name, .., ty)): (usize, &(&str, usize, Cut, Type))| Declared {
        format: ty.is_time().then_some(Spelling::Calendar { day_first: true }),
        ..Declared::plain(at, name, ty.clone())
    };
    Preset {
        options: ReadOptions {
            quote: Some(Some(b'"')),
            escape: Some(Some(b'\\')),
            ..unquoted(" ", Some("-"), Some(false))
        },
        quirks: Quirks {
            quoted_nulls: true,
            cuts: columns.iter().map(|&(_, at, cut, _)| (at, cut)).collect(),
            ..named("combined")
        },
        columns: columns.iter().enumerate().map(declared).collect(),
        width: 10,
        ..Preset::default()
    }
}

/// A Zeek log describes itself, in the comments that it begins with.
fn zeek(head: &[u8], whole: bool) -> Result<Option<Preset>> {
    let lines = sample(head, &Dialect { quote: None, ..Dialect::default() }, whole, 32).records;
    let comments: Vec<_> =
        lines.iter().map(|line| String::from_utf8_lossy(line.text)).take_while(|line| line.starts_with('#')).collect();
    let directive = |name: &str| comments.iter().find_map(|line| line.strip_prefix(name)?.get(1..));
    let separator = directive("#separator").map_or(Some('\t'), |text| match text.strip_prefix("\\x") {
        Some(code) => u8::from_str_radix(code, 16).ok().filter(u8::is_ascii).map(char::from),
        None => text.parse().ok(),
    });
    let (Some(separator), Some(names), Some(types)) = (separator, directive("#fields"), directive("#types")) else {
        return match lines.first() {
            _ if comments.len() == lines.len() && lines.len() < 32 && !whole => Ok(None),
            None => Ok(Some(Preset::default())),
            Some(first) => Err(Fault::new(format!(
                "a Zeek log begins with #fields and #types, but this has: {}",
                excerpt(first.text)
            ))),
        };
    };
    let column = |(at, (name, ty)): (usize, (&str, &str))| {
        let (ty, format) = zeek_type(ty);
        Declared { format, ..Declared::plain(at, name, ty) }
    };
    let columns: Vec<_> = names.split(separator).zip(types.split(separator)).enumerate().map(column).collect();
    let options = unquoted(&separator.to_string(), directive("#unset_field").or(Some("-")), Some(false));
    Ok(Some(Preset {
        options: ReadOptions { comment: Some(Some("#".into())), ..options },
        quirks: Quirks {
            empty: Some(directive("#empty_field").unwrap_or("(empty)").into()),
            item_separators: directive("#set_separator").unwrap_or(",").bytes().take(1).collect(),
            ..named("zeek")
        },
        header: format!("#fields{separator}{names}").into(),
        width: columns.len(),
        columns,
        ..Preset::default()
    }))
}

fn zeek_type(name: &str) -> (Type, Option<Spelling>) {
    let ty = match name {
        "time" => return (Type::Timestamp, Some(Spelling::Epoch { digits: 0 })),
        "bool" => Type::Bool,
        "addr" => Type::Ip,
        "port" => Type::Int,
        "count" | "int" => Type::Long,
        "double" | "interval" => Type::Double,
        _ => match name
            .split_once('[')
            .map(|(_, item)| zeek_type(item.trim_end_matches(']').split('[').next().unwrap_or_default()))
        {
            Some((item, format)) => return (Type::Array(Box::new(item)), format),
            None => Type::String,
        },
    };
    (ty, None)
}
