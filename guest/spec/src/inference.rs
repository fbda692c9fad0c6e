//! From a column's census to its type and its spelling.

use crate::{Census, Fault, Look, Look::*, ReadOptions, Spelling, Type};

const INTEGERS: [Look; 3] = [Integer, LongInteger, HugeInteger];
const SURELY_POINT: [Look; 4] = [Fraction, LongFraction, GroupedFraction, GroupedByCommas];
const SURELY_COMMA: [Look; 2] = [DecimalComma, GroupedByPoints];
const EITHER_MARK: [Look; 3] = [PointOrThousands, CommaOrThousands, Grouped];
const OTHER_TIMES: [Look; 4] = [DayFirst, MonthFirst, EitherFirst, NamedMonth];

/// What holds for a whole input: the user's options, or else what its columns agree on.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    decimal: Option<char>,
    day_first: Option<bool>,
    date_format: Option<Spelling>,
    /// Whether the user named the decimal mark, and the order of day and month.
    is_named: (bool, bool),
    /// Those who write `1,5` separate fields so, and write a thousand as `1.000`.
    semicolons: bool,
}

impl Conventions {
    pub fn new(options: &ReadOptions, delimiter: &str, columns: &[Census]) -> Conventions {
        let shown = |family: &[&[Look]], looks: &[Look]| {
            columns.iter().any(|census| census.is_mostly(&family.concat()) && census.of(looks) > 0)
        };
        let only = |family: &[&[Look]], first: &[Look], second: &[Look]| {
            Some(shown(family, first)).filter(|&has| has != shown(family, second))
        };
        let is_comma = only(&[&INTEGERS, &SURELY_POINT, &SURELY_COMMA, &EITHER_MARK], &SURELY_COMMA, &SURELY_POINT);
        let named_order = match &options.date_format {
            Some(Spelling::Calendar { day_first }) => Some(*day_first),
            Some(Spelling::Pattern(pattern)) => {
                pattern.find('d').zip(pattern.find('m')).map(|(day, month)| day < month)
            }
            _ => None,
        };
        Conventions {
            decimal: options.decimal.or(is_comma.map(|is_comma| if is_comma { ',' } else { '.' })),
            day_first: named_order.or(only(&[&OTHER_TIMES, &[Date, Timestamp]], &[DayFirst], &[MonthFirst])),
            date_format: options.date_format.clone(),
            is_named: (options.decimal.is_some(), named_order.is_some()),
            semicolons: delimiter.starts_with(';'),
        }
    }
}

/// What a census shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Inference {
    pub ty: Type,
    pub spelling: Option<Spelling>,
    /// The values read in two ways, so the column cannot be used.
    pub ambiguity: Option<Fault>,
    pub text_cause: Option<TextCause>,
}

/// Why an inferred column is text.
#[derive(Clone, Debug, PartialEq)]
pub struct TextCause {
    pub example: String,
    /// Most values look like numbers or times, so their order as text would mislead.
    pub misleads: bool,
}

impl Inference {
    pub fn plain(ty: Type) -> Inference {
        Inference { ty, spelling: None, ambiguity: None, text_cause: None }
    }
}

impl Census {
    /// Strays, under 1% of the values, are bad values and do not decide the type.
    fn is_mostly(&self, looks: &[Look]) -> bool {
        (self.values() - self.of(looks)) * 100 < self.values()
    }

    fn has(&self, looks: &[Look]) -> bool {
        self.of(looks) > 0
    }

    /// The type of a value inside another, which has no spelling of its own.
    pub(crate) fn best_type(&self) -> Type {
        let inference = self.infer(&Conventions::default());
        if inference.spelling.is_none() { inference.ty } else { Type::String }
    }

    /// The narrowest type that misreads nothing.
    pub fn infer(&self, conventions: &Conventions) -> Inference {
        let only_strings = self.quoted > 0 && self.bare == 0;
        let found = match &self.contents {
            Some(contents) if self.quoted + self.bare == 0 => Some(Inference::plain(contents.best_type())),
            Some(_) => Some(Inference::plain(Type::Json)),
            None if self.values() == 0 => {
                Some(Inference::plain(if self.has(&[Marker]) { Type::String } else { Type::Null }))
            }
            // One number does not outweigh one empty text.
            None if self.values() == 1 && self.of(&[Marker]) == 1 && self.example(Marker).is_empty() => None,
            // A word among addresses is a host's name or the like, and no stray.
            None if self.of(&[Address]) == self.values() => Some(Inference::plain(Type::Ip)),
            None if only_strings => self.times(conventions).filter(|found| found.ambiguity.is_none()),
            None if self.is_mostly(&[Bool]) => Some(Inference::plain(Type::Bool)),
            None => self.times(conventions).or_else(|| self.numbers(conventions)),
        };
        found.unwrap_or_else(|| Inference { text_cause: self.text_cause(), ..Inference::plain(Type::String) })
    }

    /// How a column that is declared to be of this type is spelled.
    pub fn spelling_of(&self, ty: &Type, conventions: &Conventions) -> Inference {
        let (spelling, ambiguity) = match ty {
            _ if ty.is_number() => self.number_spelling(conventions, ty.is_integer()),
            _ if ty.is_time() => self.time_spelling(conventions),
            _ => (None, None),
        };
        Inference { spelling, ambiguity, ..Inference::plain(ty.clone()) }
    }

    fn numbers(&self, conventions: &Conventions) -> Option<Inference> {
        // Digits that a number would not give back, or two decimal marks, are not strays.
        let is_mixed = self.has(&SURELY_POINT) && self.has(&SURELY_COMMA) && !conventions.is_named.0;
        if self.has(&[Code, LongFraction])
            || is_mixed
            || !self.is_mostly(&[&INTEGERS[..], &SURELY_POINT, &SURELY_COMMA, &EITHER_MARK].concat())
        {
            return None;
        }
        let found = self.spelling_of(&Type::Double, conventions);
        let fractions: &[Look] = match found.spelling {
            Some(Spelling::Number { mark: ',' }) => &[DecimalComma, CommaOrThousands],
            _ => &[Fraction, GroupedFraction, PointOrThousands],
        };
        let ty = match (self.has(fractions), self.has(&[HugeInteger])) {
            (true, _) if self.has(&[LongInteger, HugeInteger]) => return None,
            (true, _) => Type::Double,
            (false, true) => Type::wide(0),
            (false, false) => Type::Long,
        };
        Some(Inference { ty, ..found })
    }

    fn number_spelling(&self, conventions: &Conventions, is_integer: bool) -> (Option<Spelling>, Option<Fault>) {
        let own = [(&SURELY_POINT[..], '.'), (&SURELY_COMMA, ',')].into_iter().find(|(looks, _)| self.has(looks));
        // A whole number has no decimal mark.
        let implied = [(CommaOrThousands, '.'), (PointOrThousands, ',')]
            .into_iter()
            .find(|(look, _)| is_integer && self.has(&[*look]));
        let mark = conventions
            .decimal
            .filter(|_| conventions.is_named.0)
            .or(own.map(|(_, mark)| mark))
            .or(conventions.decimal);
        let mark = mark.or(implied.map(|(_, mark)| mark).filter(|&mark| mark == '.' || conventions.semicolons));
        let unclear = [CommaOrThousands, PointOrThousands]
            .into_iter()
            .take(1 + usize::from(conventions.semicolons))
            .find(|&look| self.has(&[look]));
        let ambiguity = unclear.filter(|_| mark.is_none()).map(|look| {
            Fault::new(format!("\"{}\" could have a decimal mark or a thousands separator", self.example(look)))
                .hint("name the decimal mark: with (decimal = ',') or (decimal = '.')")
        });
        let is_plain = mark != Some(',') && !self.has(&[CommaOrThousands, GroupedFraction, GroupedByCommas, Grouped]);
        ((!is_plain).then_some(Spelling::Number { mark: mark.unwrap_or('.') }), ambiguity)
    }

    fn times(&self, conventions: &Conventions) -> Option<Inference> {
        let has_clock = match &conventions.date_format {
            Some(Spelling::Pattern(pattern)) if self.is_mostly(&[Patterned]) => {
                pattern.contains(['H', 'I', 'T', 'R', 's', 'k', 'l'])
            }
            _ if self.has(&[DayFirst]) && self.has(&[MonthFirst]) && !conventions.is_named.1 => return None,
            _ if self.is_mostly(&[&OTHER_TIMES[..], &[Date, Timestamp, Patterned]].concat()) => {
                self.has_clock || self.has(&[Timestamp])
            }
            _ => return None,
        };
        Some(self.spelling_of(if has_clock { &Type::Timestamp } else { &Type::Date }, conventions))
    }

    fn time_spelling(&self, conventions: &Conventions) -> (Option<Spelling>, Option<Fault>) {
        let is_epoch = matches!(conventions.date_format, Some(Spelling::Epoch { .. })) && !self.has(&[Date, Timestamp]);
        if is_epoch || self.is_mostly(&[Patterned]) {
            return (conventions.date_format.clone(), None);
        }
        let own = [(DayFirst, true), (MonthFirst, false)].into_iter().find(|(look, _)| self.has(&[*look]));
        let day_first = conventions
            .day_first
            .filter(|_| conventions.is_named.1)
            .or(own.map(|(_, first)| first))
            .or(conventions.day_first);
        let ambiguity = (day_first.is_none() && self.has(&[EitherFirst])).then(|| {
            Fault::new(format!("\"{}\" could begin with the day or with the month", self.example(EitherFirst)))
                .hint("say which: with (date_format = 'day_first') or (date_format = 'month_first'), or give a format such as '%d/%m/%Y'")
        });
        let spelling = Spelling::Calendar { day_first: day_first.unwrap_or(true) };
        ((self.has(&OTHER_TIMES) || self.has(&[Patterned])).then_some(spelling), ambiguity)
    }

    fn text_cause(&self) -> Option<TextCause> {
        let culprits = [
            Code,
            Quantity,
            LongFraction,
            Word,
            Address,
            Bool,
            DecimalComma,
            MonthFirst,
            EitherFirst,
            HugeInteger,
            LongInteger,
            Date,
            Timestamp,
            Integer,
            Fraction,
        ];
        let culprit = culprits.into_iter().find(|&look| self.has(&[look]))?;
        let example = if self.bare == 0 && self.quoted > 0 {
            format!("\"{}\" in quotes", self.example(culprit))
        } else {
            format!("\"{}\"", self.example(culprit))
        };
        Some(TextCause { example, misleads: culprit != Code && self.of(&[Word, Address, Bool]) * 2 < self.values() })
    }
}
