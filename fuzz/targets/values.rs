//! Text to values: a type as a column file spells it, then a text on each line. The quick parsers must agree with the
//! general ones, and those with std and jiff.

#![no_main]

use std::{net::IpAddr, sync::LazyLock};
use weir_fuzz::{
    columns::{checked, shown, texts},
    first_line,
};
use weir_kernels::{
    read::parse_cells,
    values::{
        ip::{self, Network},
        look::look_as,
        parse::{Mode, Parser, literal},
        render::render,
    },
};
use weir_spec::{Field, Origin, Type, UTC, Value, Zone, ZoneRules};

/// Its clocks go forward in March 2027, and back in October.
static ZONE: LazyLock<Zone> = LazyLock::new(|| {
    let (changes, offsets) = (vec![1_806_195_600, 1_824_944_400], vec![3600, 7200, 3600]);
    Zone::new(ZoneRules { name: "Summer".into(), changes, offsets })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((ty, Ok(lines))) = first_line(data).map(|(line, rest)| (line, str::from_utf8(rest))) else { return };
    let Ok((ty, format)) = weir_ql::parse_type(ty) else { return };
    let lines: Vec<_> = lines.split('\n').collect();
    let field = Field { format, ..Field::plain("", Origin::Record, ty) };
    for (inferred, zone) in [(false, &UTC), (true, &UTC), (false, &ZONE)] {
        compare_quick_with_general(&lines, &Field { inferred, zone: zone.clone(), ..field.clone() });
    }
    check_reads_back(&lines, &field.ty);
    for text in lines {
        look_as(text.as_bytes(), field.format.as_ref());
        Network::parse(text.as_bytes());
        if let Some(expected) = reference(text, &field.ty) {
            assert_eq!(literal(text, &field.ty), Some(expected), "{text}");
        }
    }
});

/// No quick parser takes text that begins with a space.
fn compare_quick_with_general(lines: &[&str], field: &Field) {
    let read = |lines: &[&str]| {
        let decoded = parse_cells(texts(lines.iter().copied()), None, &field.ty, field);
        (checked(decoded.column, &field.ty), Vec::from_iter(decoded.misfits.iter().map(|misfit| misfit.row)))
    };
    let (quick, spaced) = (read(lines), Vec::from_iter(lines.iter().map(|line| format!(" {line}"))));
    if !matches!(field.ty, Type::String | Type::Binary) {
        assert_eq!(quick, read(&Vec::from_iter(spaced.iter().map(String::as_str))), "{field:?}");
    }
}

fn check_reads_back(lines: &[&str], ty: &Type) {
    let (column, _) = Parser::plain(ty, Mode::Cast).column(&texts(lines.iter().copied()), None);
    let (again, _) = Parser::plain(ty, Mode::Declared).column(&render(&column, ty), column.nulls.clone());
    assert_eq!(shown(&again, ty), shown(&column, ty), "it does not read back");
}

/// The value, if another parser finds one in a spelling that weir reads too.
fn reference(text: &str, ty: &Type) -> Option<Value> {
    Some(match ty {
        Type::Int => Value::Int(text.parse::<i32>().ok()?.into()),
        Type::Long => Value::Int(text.parse().ok()?),
        Type::Double => Value::Float(text.parse::<f64>().ok()?.to_bits()),
        Type::Decimal { precision: 38, scale: 0 } if text.len() <= 38 => Value::Wide(text.parse().ok()?),
        Type::Ip => Value::Wide(ip::of_v6(match text.parse().ok()? {
            IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
            IpAddr::V6(address) => address.to_bits(),
        })),
        // jiff reads many spellings that weir does not.
        Type::Timestamp if literal(text, ty).is_some() => {
            Value::Int(text.parse::<jiff::Timestamp>().ok()?.as_nanosecond().div_euclid(1000) as i64)
        }
        _ => return None,
    })
}
