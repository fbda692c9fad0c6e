//! A regular expression as the steps that a shortcut takes. They hold only for lines of ASCII.

use crate::{column::padded, simd};
use bytemuck::cast;
use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind, Look, Repetition},
};
use wide::{u8x16, u16x8};

const MOST_STEPS: usize = 1024;

/// ASCII bytes: for each low half of a byte, a bit for each high half.
#[derive(Clone, Copy)]
pub struct Set([u8; 16]);

pub enum Step {
    /// Padded, and its length.
    Literal(Vec<u8>, usize),
    /// `next` is the byte that must follow, where that is known.
    Run {
        set: Set,
        min: usize,
        max: usize,
        greedy: bool,
        next: Option<u8>,
    },
    Look(Look),
    /// Notes where a group begins or ends.
    Mark(usize),
    /// Goes to the first step, and on failure to the second.
    Fork(usize, usize),
    Jump(usize),
}

impl Set {
    fn of(class: &Class) -> Set {
        let ranges: Vec<_> = match class {
            Class::Unicode(class) => class.iter().map(|range| u32::from(range.start())..=range.end().into()).collect(),
            Class::Bytes(class) => class.iter().map(|range| u32::from(range.start())..=range.end().into()).collect(),
        };
        Set::holding((0..128).filter(|&byte| ranges.iter().any(|range| range.contains(&u32::from(byte)))))
    }

    fn holding(bytes: impl IntoIterator<Item = u8>) -> Set {
        let mut set = Set([0; 16]);
        bytes.into_iter().for_each(|byte| set.0[usize::from(byte & 15)] |= 1 << (byte >> 4));
        set
    }

    pub fn holds(self, byte: u8) -> bool {
        byte.is_ascii() && self.0[usize::from(byte & 15)] >> (byte >> 4) & 1 == 1
    }

    /// Where the run that begins at `at` ends, or else `end`.
    #[inline(always)]
    pub fn run_end(self, bytes: &[u8], mut at: usize, end: usize) -> usize {
        let (bits, half) = (u8x16::from_array([1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]), u8x16::splat(15));
        loop {
            let chunk = simd::load(bytes, at);
            let high = cast::<_, u8x16>(cast::<_, u16x8>(chunk) >> 4) & half;
            let others = simd::matches(u8x16::from_array(self.0).shuffle(chunk & half) & bits.shuffle(high), 0);
            at += (others | 1 << 16).trailing_zeros() as usize;
            if others != 0 || at >= end {
                return at.min(end);
            }
        }
    }
}

/// Gives nothing for a pattern that is very long, or holds what is rare in one for logs.
pub fn steps_of(pattern: &str) -> Option<Vec<Step>> {
    let pattern = ParserBuilder::new().utf8(false).build().parse(pattern).ok()?;
    let mut program = Program { steps: Vec::new() };
    if !pattern.properties().look_set_prefix().contains(Look::Start) {
        program.add_run(Set([0xFF; 16]), 0, None, false);
    }
    program.add(&pattern)?;
    let mut following = None;
    for step in program.steps.iter_mut().rev() {
        match step {
            Step::Literal(bytes, _) => following = Some(bytes[0]),
            Step::Mark(_) => {}
            Step::Run { next, .. } => *next = following.take(),
            _ => following = None,
        }
    }
    Some(program.steps)
}

struct Program {
    steps: Vec<Step>,
}

impl Program {
    fn add(&mut self, part: &Hir) -> Option<()> {
        match part.kind() {
            _ if self.steps.len() > MOST_STEPS => return None,
            HirKind::Empty => {}
            HirKind::Literal(text) => self.steps.push(Step::Literal(padded(&text.0), text.0.len())),
            HirKind::Class(class) => self.add_run(Set::of(class), 1, Some(1), true),
            &HirKind::Look(look @ (Look::Start | Look::End | Look::WordAscii | Look::WordUnicode)) => {
                self.steps.push(Step::Look(look))
            }
            HirKind::Look(_) => return None,
            HirKind::Repetition(repetition) => self.add_repetition(repetition)?,
            HirKind::Capture(group) => {
                self.steps.push(Step::Mark(2 * group.index as usize));
                self.add(&group.sub)?;
                self.steps.push(Step::Mark(2 * group.index as usize + 1));
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            HirKind::Alternation(choices) => {
                let ((last, others), mut jumps) = (choices.split_last()?, Vec::new());
                for choice in others {
                    let fork = self.reserve();
                    self.add(choice)?;
                    jumps.push(self.reserve());
                    self.steps[fork] = Step::Fork(fork + 1, self.steps.len());
                }
                self.add(last)?;
                jumps.into_iter().for_each(|jump| self.steps[jump] = Step::Jump(self.steps.len()));
            }
        }
        Some(())
    }

    fn add_run(&mut self, set: Set, min: u32, max: Option<u32>, greedy: bool) {
        self.steps.push(Step::Run {
            set,
            min: min as usize,
            max: max.unwrap_or(u32::MAX) as usize,
            greedy,
            next: None,
        });
    }

    fn add_repetition(&mut self, &Repetition { min, max, greedy, ref sub }: &Repetition) -> Option<()> {
        let set = match sub.kind() {
            HirKind::Class(class) => Some(Set::of(class)),
            HirKind::Literal(text) if text.0.len() == 1 && text.0.is_ascii() => Some(Set::holding([text.0[0]])),
            // Engines differ in how often they repeat an empty match.
            _ if max != Some(1) && sub.properties().minimum_len() == Some(0) => return None,
            _ => None,
        };
        if let Some(set) = set {
            self.add_run(set, min, max, greedy);
            return Some(());
        }
        (0..min).try_for_each(|_| self.add(sub))?;
        let mut forks = Vec::new();
        for _ in min..max.unwrap_or(min + 1) {
            forks.push(self.reserve());
            self.add(sub)?;
        }
        self.steps.extend(max.is_none().then(|| Step::Jump(forks[0])));
        let after = self.steps.len();
        for fork in forks {
            self.steps[fork] = if greedy { Step::Fork(fork + 1, after) } else { Step::Fork(after, fork + 1) };
        }
        Some(())
    }

    /// The place of a step that is not known yet.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Jump(0));
        self.steps.len() - 1
    }
}
