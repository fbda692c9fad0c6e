//! Cuts each user's clicks into visits.

use weir_udf::{Record, Timestamp};

const MICROSECONDS_A_MINUTE: i64 = 60_000_000;

/// `time` comes first, because values reach a reducer sorted by their first field.
#[derive(Record)]
struct Click<'a> {
    time: Timestamp,
    page: &'a str,
}

/// Each click, keyed by its user.
#[weir_udf::mapper]
fn by_user<'a>(user: &'a str, time: Timestamp, page: &'a str) -> [(&'a str, Click<'a>); 1] {
    [(user, Click { time, page })]
}

#[derive(Record)]
struct Visit {
    user: String,
    began: Timestamp,
    ended: Timestamp,
    clicks: i64,
    first_page: String,
    last_page: String,
}

/// Only the open visit is held, however many clicks a user has.
struct Visits {
    user: String,
    gap: i64,
    open: Option<Visit>,
}

/// A row for each visit. A pause of more than `gap_minutes` ends one.
#[weir_udf::reducer]
impl Visits {
    fn start(user: String, gap_minutes: i64) -> Result<Self, String> {
        if gap_minutes < 0 {
            return Err(format!("the gap cannot be {gap_minutes} minutes"));
        }
        Ok(Visits { user, gap: gap_minutes.saturating_mul(MICROSECONDS_A_MINUTE), open: None })
    }

    fn add(&mut self, click: Click) -> Option<Visit> {
        let closed = self.open.take_if(|visit| click.time.0 - visit.ended.0 > self.gap);
        self.open.get_or_insert_with(|| Visit::beginning(&self.user, &click)).extend_to(&click);
        closed
    }

    fn finish(self) -> Option<Visit> {
        self.open
    }
}

impl Visit {
    fn beginning(user: &str, &Click { time, page }: &Click) -> Visit {
        let (user, first_page) = (user.into(), page.into());
        Visit { user, began: time, ended: time, clicks: 0, first_page, last_page: String::new() }
    }

    fn extend_to(&mut self, click: &Click) {
        self.ended = click.time;
        self.clicks += 1;
        click.page.clone_into(&mut self.last_page);
    }
}

#[test]
fn only_a_pause_longer_than_the_gap_ends_a_visit() {
    let mut visits = Visits::start("ann".into(), 30).unwrap();
    let mut click = |minute, page| visits.add(Click { time: Timestamp(minute * MICROSECONDS_A_MINUTE), page });
    assert!(click(0, "/").is_none() && click(30, "/cart").is_none());
    let first = click(61, "/help").unwrap();
    assert_eq!((first.clicks, &first.first_page[..], &first.last_page[..]), (2, "/", "/cart"));
    assert_eq!(visits.finish().unwrap().first_page, "/help");
}

#[test]
fn a_negative_gap_is_refused() {
    assert!(Visits::start("ann".into(), -1).is_err());
}
