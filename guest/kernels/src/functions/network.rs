//! Functions of addresses. They take text too, and what is no address, such as a host's name, is then NULL.

use super::{Call, Function, Kernel, Signature, by_row, doc, kernel, map, takes, text_by_row, unary_kernel};
use crate::{
    Result,
    column::Column,
    values::ip::{self, Network},
};
use weir_spec::{Expr, Fault, Type};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "in_cidr",
            "in_cidr(ip, network)",
            "Whether the address is in the network.",
            ("in_cidr('10.1.2.3', '10.0.0.0/8')", "true"),
        ),
        signature: |args| address_and(args, &[Type::String], Type::Bool),
        prepare: in_cidr,
    },
    Function {
        doc: doc(
            "ip_prefix",
            "ip_prefix(ip, bits [, v6_bits])",
            "The network of that many bits that it is in, as text. IPv6 may have a length of its own.",
            ("ip_prefix('10.1.2.3', 24)", "10.1.2.0/24"),
        ),
        signature: |args| address_and(args, &[Type::Long, Type::Long][..args.len().clamp(2, 3) - 1], Type::String),
        prepare: |_| kernel(prefix),
    },
    Function {
        doc: doc(
            "is_private",
            "is_private(ip)",
            "Whether it is in 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16 or fc00::/7.",
            ("is_private('172.20.0.1')", "true"),
        ),
        signature: |args| address_and(args, &[], Type::Bool),
        prepare: |_| unary_kernel(|addresses| Ok(map(addresses, is_private))),
    },
];

fn address_and(args: &[Expr], others: &[Type], returns: Type) -> Option<Signature> {
    let first = if args.first()?.ty == Type::String { Type::String } else { Type::Ip };
    let mut signature = takes(args, &[&[first], others].concat(), 0, returns)?;
    signature.args[0] = Type::Ip;
    Some(signature)
}

fn in_cidr(call: &Call) -> Result<Kernel> {
    if let Some(text) = call.constant_text(1) {
        let network = Network::read(text.as_bytes())?;
        return unary_kernel(move |addresses| Ok(map(addresses, |address| network.contains(address))));
    }
    kernel(|args| {
        by_row(args, |row| Ok(Some(Network::read(args[1].texts().get(row))?.contains(args[0].as_slice()[row]))))
    })
}

#[inline(always)]
fn is_private(address: i128) -> bool {
    let bits = address as u32;
    let is_private_v4 = (bits >> 24 == 10) | (bits >> 20 == 0xAC1) | (bits >> 16 == 0xC0A8);
    (ip::is_v4(address) & is_private_v4) | (address >> 121 == ip::of_v6(0xFC << 120) >> 121)
}

fn prefix(args: super::Args) -> Result<Column> {
    let (addresses, lengths) =
        (args[0].as_slice::<i128>(), [&args[1], &args[args.len() - 1]].map(|arg| arg.as_slice::<i64>()));
    text_by_row(args, |row, out| {
        let length = lengths[usize::from(!ip::is_v4(addresses[row]))][row];
        let bits = u32::try_from(length).ok().filter(|&bits| bits <= 128);
        let bits = bits.ok_or_else(|| Fault::new(format!("a prefix has from 0 to 128 bits, not {length}")))?;
        let (Network { first, prefix, .. }, start) = (Network::around(addresses[row], bits), out.len());
        let room = out.append(ip::LONGEST_TEXT + 4);
        let mut len = ip::write(first, crate::simd::array_mut(room, 0));
        room[len] = b'/';
        for (digit, is_shown) in [(prefix / 100, prefix >= 100), (prefix / 10 % 10, prefix >= 10), (prefix % 10, true)]
        {
            room[len + 1] = b'0' + digit as u8;
            len += usize::from(is_shown);
        }
        out.truncate(start + len + 1);
        Ok(())
    })
}
