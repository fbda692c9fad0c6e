//! Merges one partition's groups in a task of fixed size, dividing them again for as long as they are too many.

use super::{
    memory::Memory,
    scratch::{Pile, Scratch},
};
use crate::Result;
use std::sync::Arc;
use weir_sandbox::{Instance, Task};

/// Each round divides by 32, so only groups that are huge in themselves are still together after these.
const MOST_ROUNDS: u32 = 6;

/// Calls `merged` each time the task holds all there is of some groups, which it must then be rid of.
pub fn merge(
    pile: Pile,
    (instance, task): (&mut Instance, &Task),
    memory: &Arc<Memory>,
    merged: &mut dyn FnMut(&mut Instance) -> Result<()>,
) -> Result<()> {
    let mut waiting = vec![(pile, 0)];
    while let Some((pile, round)) = waiting.pop() {
        let (scratch, mut divisions) = (Scratch::new(memory), None::<Vec<Pile>>);
        pile.for_each(|block| {
            if instance.absorb(task, block, &[], None)? && round < MOST_ROUNDS {
                instance.divide(task, round)?;
                divisions = Some(Vec::new());
            }
            divisions.as_mut().map_or(Ok(()), |divisions| share_out(instance, divisions, &scratch))
        })?;
        let Some(mut divisions) = divisions else {
            merged(instance)?;
            continue;
        };
        instance.hand_back(task)?;
        share_out(instance, &mut divisions, &scratch)?;
        waiting.extend(divisions.into_iter().rev().filter(|pile| pile.bytes > 0).map(|pile| (pile, round + 1)));
    }
    Ok(())
}

fn share_out(instance: &mut Instance, divisions: &mut Vec<Pile>, scratch: &Scratch) -> Result<()> {
    for piece in instance.handed_back() {
        let division = piece.partition as usize;
        divisions.resize_with(divisions.len().max(division + 1), Pile::default);
        divisions[division].push(piece.bytes, scratch)?;
    }
    Ok(())
}

/// The same groups, each in one block.
pub fn compact(pile: Pile, (instance, task): (&mut Instance, &Task), scratch: &Scratch) -> Result<Pile> {
    let mut compacted = Pile::default();
    merge(pile, (instance, task), &scratch.memory, &mut |instance| {
        instance.hand_back(task)?;
        instance.handed_back().into_iter().try_for_each(|piece| compacted.push(piece.bytes, scratch))
    })?;
    Ok(compacted)
}
