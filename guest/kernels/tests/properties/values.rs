//! Parsing and rendering of numbers and times, against the standard library and jiff.

use jiff::{SignedDuration, civil};
use proptest::{collection::vec, prelude::*, sample::select};
use weir_kernels::{
    column::{Column, Scalar, TextsBuilder},
    values::{
        parse::{Mode, Parser},
        render::render,
        time::{DAY, SECOND},
    },
};
use weir_spec::Type;

const EPOCH: civil::DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999.
const DAYS: std::ops::Range<i64> = -719_162..2_932_897;

/// The texts lie side by side, so a parser that reads past the end of one meets the digits of the next.
fn parse_all<T: Scalar>(texts: &[String], ty: &Type, mode: Mode) -> Vec<Option<T>> {
    let mut builder = TextsBuilder::default();
    texts.iter().for_each(|text| builder.push(text.as_bytes()));
    let (column, _) = Parser::plain(ty, mode).column(&builder.finish(), None);
    (0..texts.len()).map(|row| (!column.is_null(row)).then(|| column.as_slice()[row])).collect()
}

/// `None` for each text that does not fit.
fn parsed<T: Scalar>(texts: &[String], ty: &Type) -> Vec<Option<T>> {
    parse_all(texts, ty, Mode::Cast)
}

fn rendered<T: Scalar>(values: &[T], ty: &Type) -> Vec<String> {
    let texts = render(&Column::of(values.to_vec(), None), ty);
    (0..values.len()).map(|row| texts.str(row).into()).collect()
}

fn each<T, R>(items: &[T], f: impl Fn(&T) -> R) -> Vec<R> {
    items.iter().map(f).collect()
}

fn batch<S: Strategy>(item: S) -> impl Strategy<Value = Vec<S::Value>> {
    vec(item, 1..40)
}

/// Of every length, with those beside a power of ten and the extremes.
fn integer() -> impl Strategy<Value = i64> {
    prop_oneof![
        4 => (any::<i64>(), 0..64u32).prop_map(|(value, shift)| value >> shift),
        2 => (0..19u32, -1..2i64).prop_map(|(power, step)| 10i64.pow(power) + step),
        1 => select(vec![i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into(), 1 << 31]),
    ]
}

fn double() -> impl Strategy<Value = f64> {
    let short = (integer(), 0..10i32).prop_map(|(digits, places)| digits as f64 / 10f64.powi(places));
    prop_oneof![short, any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |value| value.is_finite())]
}

fn timestamp() -> impl Strategy<Value = i64> {
    (DAYS, 0..DAY, select(vec![1, 1000, SECOND])).prop_map(|(day, time, unit)| day * DAY + time / unit * unit)
}

fn significant_digits(text: &str) -> usize {
    text.split('e').next().unwrap().replace(['-', '.'], "").trim_matches('0').len()
}

fn civil_time(micros: i64) -> civil::DateTime {
    EPOCH + SignedDuration::from_micros(micros)
}

fn micros(time: civil::DateTime) -> i64 {
    time.duration_since(EPOCH).as_micros() as i64
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn integers_parse_as_std_parses_them(
        texts in batch(prop_oneof![integer().prop_map(|n| n.to_string()), "[-+]?[0-9]{0,21}", "[-0-9/:a]{0,10}"]),
    ) {
        prop_assert_eq!(parsed(&texts, &Type::Long), each(&texts, |text| text.parse::<i64>().ok()));
        prop_assert_eq!(parsed(&texts, &Type::Int), each(&texts, |text| text.parse::<i32>().ok().map(i64::from)));
    }

    #[test]
    fn ids_parse_as_std_parses_them(texts in batch(prop_oneof![4 => "[0-9]{9,18}", 1 => "[0-9/:]{0,17}"])) {
        prop_assert_eq!(parsed(&texts, &Type::Long), each(&texts, |text| text.parse::<i64>().ok()));
    }

    #[test]
    fn integers_render_as_std_renders_them(values in batch(integer())) {
        prop_assert_eq!(rendered(&values, &Type::Long), each(&values, i64::to_string));
    }

    #[test]
    fn an_inferred_integer_fits_only_if_it_would_be_written_back_the_same(
        text in "(-[1-9]|-0[0-9]|\\+?[0-9])[0-9]{0,19}",
    ) {
        let exact = text.parse::<i64>().ok().filter(|value| value.to_string() == text);
        prop_assert_eq!(parse_all(&[text], &Type::Long, Mode::Inferred), [exact]);
    }

    #[test]
    fn doubles_parse_to_the_bits_that_std_gives(
        texts in batch(prop_oneof![
            "-?[0-9]{0,10}\\.?[0-9]{0,10}",
            "[-+]?[0-9]{1,20}(\\.[0-9]{1,20})?([eE]-?[0-9]{1,3})?",
            "[-0-9./:e]{0,8}",
        ]),
    ) {
        let bits = each(&parsed(&texts, &Type::Double), |value| value.map(f64::to_bits));
        prop_assert_eq!(bits, each(&texts, |text| text.parse().ok().map(f64::to_bits)));
    }

    #[test]
    fn long_doubles_parse_to_the_bits_that_std_gives(
        texts in batch(prop_oneof![
            "-?(0|[1-9][0-9]{0,3})\\.0{0,6}[0-9]{12,18}",
            "-?0\\.0{15,21}[0-9]",
            (1e-5..1e9f64).prop_map(|value| value.to_string()),
            // Nearly halfway between two doubles.
            (1u64 << 48..1 << 49, 0..16u64, 312..314u64)
                .prop_map(|(whole, sixteenths, half)| format!("{whole}.{:04}", sixteenths * 625 + half)),
            // Just halfway.
            (1u64 << 49..999_999_999_999_999, 0..8u64)
                .prop_map(|(whole, eighths)| format!("{whole}.{:04}", eighths * 1250 + 625)),
        ]),
    ) {
        let bits = each(&parsed(&texts, &Type::Double), |value| value.map(f64::to_bits));
        prop_assert_eq!(bits, each(&texts, |text| text.parse().ok().map(f64::to_bits)));
    }

    #[test]
    fn doubles_render_in_the_fewest_digits_that_read_back(values in batch(double())) {
        let texts = rendered(&values, &Type::Double);
        for (text, value) in texts.iter().zip(&values) {
            prop_assert_eq!(text.parse().map(f64::to_bits), Ok(value.to_bits()));
            prop_assert_eq!(significant_digits(text), significant_digits(&format!("{value:e}")));
        }
        prop_assert_eq!(parsed(&texts, &Type::Double), each(&values, |&value| Some(value)));
    }

    #[test]
    fn decimals_render_with_all_their_places_and_read_back(
        values in batch((any::<i128>(), 1..128u32).prop_map(|(digits, shift)| digits >> shift)),
        scale in 0..=38u8,
    ) {
        let spelled = |&value: &i128| {
            let digits = format!("{:01$}", value.abs(), usize::from(scale) + 1);
            let (whole, places) = digits.split_at(digits.len() - usize::from(scale));
            [if value < 0 { "-" } else { "" }, whole, if scale > 0 { "." } else { "" }, places].concat()
        };
        let texts = rendered(&values, &Type::wide(scale));
        prop_assert_eq!(&texts, &each(&values, spelled));
        prop_assert_eq!(parsed(&texts, &Type::wide(scale)), each(&values, |&value| Some(value)));
    }

    #[test]
    fn dates_render_as_jiff_renders_them_and_read_back(days in batch(DAYS)) {
        let texts = rendered(&days, &Type::Date);
        prop_assert_eq!(&texts, &each(&days, |day| civil_time(day * DAY).date().to_string()));
        prop_assert_eq!(parsed(&texts, &Type::Date), each(&days, |&day| Some(day)));
    }

    #[test]
    fn timestamps_render_as_jiff_renders_them_and_read_back(times in batch(timestamp())) {
        let format = |time: i64| if time % SECOND == 0 { "%F %T" } else { "%F %T%.6f" };
        let spelled = |&time: &i64| civil_time(time).strftime(format(time)).to_string();
        let texts = rendered(&times, &Type::Timestamp);
        prop_assert_eq!(&texts, &each(&times, spelled));
        prop_assert_eq!(parsed(&texts, &Type::Timestamp), each(&times, |&time| Some(time)));
    }

    #[test]
    fn a_date_fits_only_if_jiff_knows_it(texts in batch("[1-9][0-9](00|[0-9]{2})-(02|[01][0-9])-(29|[0-3][0-9])")) {
        let days = |text: &String| Some(micros(text.parse::<civil::Date>().ok()?.into()) / DAY);
        prop_assert_eq!(parsed(&texts, &Type::Date), each(&texts, days));
    }

    #[test]
    fn timestamps_with_offsets_parse_as_jiff_parses_them(
        texts in batch(concat!(
            "2[0-9]{3}-[01][0-9]-[0-3][0-9][ T][0-2][0-9]:[0-6][0-9]:[0-5][0-9]",
            "(\\.[0-9]{1,9})?(Z|[-+][01][0-9](:?[03]0)?)",
        )),
    ) {
        let instant = |text: &String| Some(text.parse::<jiff::Timestamp>().ok()?.as_microsecond());
        prop_assert_eq!(parsed(&texts, &Type::Timestamp), each(&texts, instant));
    }
}
