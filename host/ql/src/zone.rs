//! Time zones by name, from the database that is built into weir. The machine's own is never read.

use crate::{Diagnostic, Result, did_you_mean};
use jiff::{
    Timestamp,
    tz::{TimeZone, TimeZoneDatabase},
};
use weir_spec::{Zone, ZoneRules};

/// Takes `Europe/Berlin`, in any case, or an offset such as `+08:00`.
pub fn named(name: &str) -> Result<Zone> {
    let database = TimeZoneDatabase::bundled();
    let offset = || jiff::fmt::strtime::parse("%:z", name).ok()?.offset().map(TimeZone::fixed);
    let Some(zone) = database.get(name).ok().filter(|zone| !zone.is_unknown()).or_else(offset) else {
        let known: Vec<_> = database.available().map(|name| name.to_string()).collect();
        return Err(Diagnostic::new(format!("there is no time zone `{name}`"))
            .hint("name one like 'Europe/Berlin' or 'UTC', or give an offset like '+08:00'")
            .maybe_hint(did_you_mean(name, known.iter().map(String::as_str))));
    };
    let (mut changes, mut offsets) = (Vec::new(), vec![zone.to_offset(Timestamp::MIN).seconds()]);
    for change in zone.following(Timestamp::MIN) {
        let (second, offset) = (change.timestamp().as_second(), change.offset().seconds());
        if second >= ZoneRules::LISTED_UNTIL {
            break;
        } else if offsets.last() != Some(&offset) {
            changes.push(second);
            offsets.push(offset);
        }
    }
    Ok(Zone::new(ZoneRules { name: zone.iana_name().unwrap_or(name).into(), changes, offsets }))
}
