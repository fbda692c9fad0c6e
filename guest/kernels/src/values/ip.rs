//! Addresses and networks.
//!
//! An address is a 128-bit number: all of IPv4 first, then IPv6, each in its own order. An IPv4-mapped address such as
//! `::ffff:10.0.0.1` is that IPv4 address, which leaves just enough numbers. A network is thus always a range of them.

use super::{colons, dotted};
use crate::{Result, column::Buffer};
use std::net::IpAddr;
use weir_spec::{Fault, excerpt};

/// The number of `0.0.0.0`. No decimal comes near it.
pub const FIRST: i128 = i128::MIN;
const V4_COUNT: u128 = 1 << 32;
/// Where IPv6 keeps IPv4.
const MAPPED: u128 = 0xFFFF << 32;

#[inline(always)]
pub fn of_v4(bits: u32) -> i128 {
    FIRST | i128::from(bits)
}

#[inline(always)]
pub fn is_v4(address: i128) -> bool {
    address >> 32 == FIRST >> 32
}

/// Whether they are all IPv4.
pub fn all_v4(addresses: &[i128]) -> bool {
    addresses.iter().fold(0, |others, address| others | (address ^ FIRST)) >> 32 == 0
}

pub fn of_v6(bits: u128) -> i128 {
    let place = match bits {
        ..MAPPED => bits + V4_COUNT,
        _ if bits < MAPPED + V4_COUNT => bits - MAPPED,
        _ => bits,
    };
    place as i128 ^ FIRST
}

/// The bits of IPv6, in which IPv4 is mapped.
pub fn to_v6(address: i128) -> u128 {
    match (address ^ FIRST) as u128 {
        place @ ..V4_COUNT => place + MAPPED,
        place if place < MAPPED + V4_COUNT => place - V4_COUNT,
        place => place,
    }
}

/// From 4 or 16 bytes in network order.
pub fn of_bytes(bytes: &[u8]) -> Option<i128> {
    let v4 = bytes.try_into().map(|bytes| of_v4(u32::from_be_bytes(bytes)));
    v4.or_else(|_| bytes.try_into().map(|bytes| of_v6(u128::from_be_bytes(bytes)))).ok()
}

pub fn write_bytes(address: i128, out: &mut Buffer) {
    out.push(&to_v6(address).to_be_bytes()[if is_v4(address) { 12 } else { 0 }..]);
}

pub fn parse(text: &[u8]) -> Option<i128> {
    colons::read(text).map(|(bits, _)| of_v6(bits)).or_else(|| parse_with_dots(text))
}

fn parse_with_dots(text: &[u8]) -> Option<i128> {
    Some(match str::from_utf8(text).ok()?.parse().ok()? {
        IpAddr::V4(address) => of_v4(address.to_bits()),
        IpAddr::V6(address) => of_v6(address.to_bits()),
    })
}

/// Only text that the address would give back.
pub fn parse_canonical(text: &[u8]) -> Option<i128> {
    match colons::read(text) {
        Some((bits, is_shortest)) => Some(of_v6(bits)).filter(|&address| is_shortest && !is_v4(address)),
        None => parse_with_dots(text).filter(|_| !text.contains(&b':')),
    }
}

/// With room for a whole group to be written at its end.
pub const LONGEST_TEXT: usize = 44;

/// Writes an address as RFC 5952 has it, and gives the length.
#[inline(always)]
pub fn write(address: i128, slot: &mut [u8; LONGEST_TEXT]) -> usize {
    if is_v4(address) { dotted::write(address as u32, slot) } else { colons::write(to_v6(address), slot) }
}

/// The addresses from `first` to `last`, which share their first `prefix` bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    pub first: i128,
    pub last: i128,
    pub prefix: u32,
}

impl Network {
    /// The one that an address is in. A prefix longer than the address is all of it.
    #[inline(always)]
    pub fn around(address: i128, prefix: u32) -> Network {
        if is_v4(address) {
            let (bits, rest) = (address as u32, u32::MAX.checked_shr(prefix).unwrap_or(0));
            return Network { first: of_v4(bits & !rest), last: of_v4(bits | rest), prefix: prefix.min(32) };
        }
        let (bits, rest) = (to_v6(address), u128::MAX.checked_shr(prefix).unwrap_or(0));
        // One that would end among the mapped addresses ends just before them.
        let last = if bits | rest == MAPPED + V4_COUNT - 1 { MAPPED - 1 } else { bits | rest };
        Network { first: of_v6(bits & !rest), last: of_v6(last), prefix: prefix.min(128) }
    }

    /// Reads `10.0.0.0/8`, or an address by itself. Bits past the prefix do not count.
    pub fn parse(text: &[u8]) -> Option<Network> {
        let text = str::from_utf8(text).ok()?.trim_ascii();
        let (address, prefix) = text.split_once('/').map_or((text, None), |(address, prefix)| (address, Some(prefix)));
        let most = if address.contains(':') { 128 } else { 32 };
        let prefix = prefix.map_or(Some(most), |digits| digits.parse().ok().filter(|&prefix| prefix <= most))?;
        Some(match parse(address.as_bytes())? {
            address if most == 32 || !is_v4(address) => Network::around(address, prefix),
            mapped if prefix >= 96 => Network::around(mapped, prefix - 96),
            _ => return None,
        })
    }

    pub fn read(text: &[u8]) -> Result<Network> {
        Network::parse(text).ok_or_else(|| {
            Fault::new(format!("'{}' is not a network", excerpt(text)))
                .hint("write one like '10.0.0.0/8' or '2001:db8::/32'")
        })
    }

    #[inline(always)]
    pub fn contains(&self, address: i128) -> bool {
        (self.first <= address) & (address <= self.last)
    }
}
