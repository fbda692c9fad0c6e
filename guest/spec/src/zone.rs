//! A time zone's rules. They travel with the job, since the kernels hold no database of zones.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{fmt, sync::Arc};

/// The default is UTC.
#[derive(Clone, Default)]
pub struct Zone(Option<Arc<ZoneRules>>);

pub static UTC: Zone = Zone(None);

#[derive(Serialize, Deserialize)]
pub struct ZoneRules {
    pub name: String,
    /// When the offset changes, in seconds since 1970, up to `LISTED_UNTIL`.
    pub changes: Vec<i64>,
    /// Seconds ahead of UTC: before the first change, and then after each.
    pub offsets: Vec<i32>,
}

impl ZoneRules {
    /// The calendar repeats after 400 years, weekdays and all, and so does any rule that has no end.
    pub const CYCLE: i64 = 146_097 * 86_400;
    /// The start of the year 2100. No zone has a change of its own, outside a yearly rule, that late.
    pub const REPEATS_FROM: i64 = 4_102_444_800;
    pub const LISTED_UNTIL: i64 = Self::REPEATS_FROM + Self::CYCLE;
}

impl Zone {
    pub fn new(rules: ZoneRules) -> Zone {
        Zone((rules.offsets != [0]).then(|| Arc::new(rules)))
    }

    /// UTC has none.
    pub fn rules(&self) -> Option<&ZoneRules> {
        self.0.as_deref()
    }

    pub fn is_utc(&self) -> bool {
        self.0.is_none()
    }

    pub fn name(&self) -> &str {
        self.rules().map_or("UTC", |rules| &rules.name)
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Zone) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// People are shown only the name.
impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.rules().map(|rules| &rules.name).serialize(serializer),
            false => self.rules().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Zone, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(Zone::new).unwrap_or_default())
    }
}
