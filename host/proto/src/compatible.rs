//! Whether data written with one schema reads the same with another.

use crate::Result;
use std::collections::HashSet;
use weir_spec::{Fault, Kind, Label, MessageField, Messages};

/// Fields may be added, dropped, renamed and widened.
pub fn check_reads_alike(old: &Messages, new: &Messages) -> Result<()> {
    let (mut waiting, mut seen) = (vec![(0, 0)], HashSet::from([(0, 0)]));
    while let Some((was, is)) = waiting.pop() {
        let (was, is) = (&old.0[was], &new.0[is]);
        let successor = |field: &MessageField| is.fields.iter().find(|other| other.number == field.number);
        for field in &was.fields {
            let refuse = |change: &str| {
                Err(Fault::new(format!(
                    "`{}.{}` {change}, so the data already written would read differently",
                    was.name, field.name
                ))
                .hint("keep the field as it is, and add another with a new number"))
            };
            if is.fields.iter().any(|other| other.name == field.name && other.number != field.number) {
                return refuse("has another number");
            }
            let Some(other) = successor(field) else { continue };
            let joins_oneof = |peer: &MessageField| {
                let was_apart = peer.number != field.number && (peer.oneof.is_none() || peer.oneof != field.oneof);
                was_apart && other.oneof.is_some() && successor(peer).is_some_and(|peer| peer.oneof == other.oneof)
            };
            if !holds_the_same(&field.kind, &other.kind) {
                return refuse("has another type");
            } else if !counts_alike(field.label, other.label, &field.kind) {
                return refuse("has another label");
            } else if field.default != other.default {
                return refuse("has another default");
            } else if was.fields.iter().any(joins_oneof) {
                return refuse("has joined another field in a `oneof`");
            }
            waiting.extend(field.kind.message().zip(other.kind.message()).filter(|&pair| seen.insert(pair)));
        }
    }
    Ok(())
}

fn holds_the_same(old: &Kind, new: &Kind) -> bool {
    match (old, new) {
        (&Kind::Integer { bits, signed, coding }, &Kind::Integer { bits: wider, signed: is_signed, coding: same }) => {
            let keeps_sign = signed == is_signed || (is_signed && wider > bits);
            coding == same && keeps_sign && (bits == wider || (bits < wider && coding != weir_spec::Coding::Fixed))
        }
        (Kind::Enum(old), Kind::Enum(new)) => {
            let is_moved =
                |(number, label): &(i32, String)| new.iter().any(|(other, same)| same == label && other != number);
            !old.iter().any(is_moved)
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

/// An absent number is NULL with presence, and zero without.
fn counts_alike(old: Label, new: Label, kind: &Kind) -> bool {
    match (old, new) {
        (Label::Repeated { .. }, Label::Repeated { .. }) => true,
        (Label::Optional | Label::Required, Label::Optional | Label::Required) => true,
        (Label::Required, Label::Implicit) => kind.message().is_none(),
        _ => old == new,
    }
}
