//! Runs a program over ASCII text.

use super::{
    program::{LEAD, Program, Run, Step},
    set::Set,
};
use crate::{simd, values::text::Text};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Found,
    NotFound,
    GaveUp,
}

/// What to go back to when a step fails.
enum Choice {
    Step {
        step: usize,
        at: usize,
    },
    /// The run at this step may end anywhere from `first` to `last`.
    Ends {
        step: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        place: usize,
    },
}

pub struct Backtracker {
    program: Program,
    /// The lead, in which a set that says nothing has no bits to rule a place out with.
    lead: [(Set, u32); LEAD],
    choices: Vec<Choice>,
    /// How much more work the search may do.
    patience: isize,
}

impl Backtracker {
    pub fn new(program: Program) -> Backtracker {
        let lead = program.lead.map(|set| (set, if set == Set::ALL { 0 } else { u32::MAX }));
        Backtracker { program, lead, choices: Vec::new(), patience: 0 }
    }

    #[inline(never)]
    pub fn find(&mut self, text: Text, from: usize, slots: &mut [usize]) -> Outcome {
        self.patience = 64 + 2 * (text.len() - from).min(1 << 16) as isize;
        if self.program.is_anchored {
            return if from == 0 { self.attempt(text, 0, slots) } else { Outcome::NotFound };
        }
        let mut base = from;
        while base <= text.len() {
            let rule_out = |distance: usize| {
                let (set, bits) = self.lead[distance];
                set.others(text.bytes, text.span.start() + base + distance) & bits
            };
            let mut places =
                !(0..LEAD).fold(0, |out, distance| out | rule_out(distance)) & simd::lanes(text.len() + 1 - base);
            while places != 0 {
                match self.attempt(text, base + places.trailing_zeros() as usize, slots) {
                    Outcome::NotFound => places &= places - 1,
                    outcome => return outcome,
                }
            }
            base += 16;
        }
        Outcome::NotFound
    }

    /// Tries for a match that begins at `start`.
    #[inline(never)]
    fn attempt(&mut self, text: Text, start: usize, slots: &mut [usize]) -> Outcome {
        let (steps, has_branches) = (&self.program.steps[..], self.program.has_branches);
        let (bytes, len) = (&text.bytes[text.span.start()..], text.len());
        let (mut step, mut at) = (0, start);
        self.choices.clear();
        if has_branches && slots.len() > 2 {
            slots.fill(0);
        }
        loop {
            step += 1;
            let holds = match steps[step - 1] {
                Step::Literal { word, mask, len: own } => {
                    let found = u64::from_le_bytes(*simd::array(bytes, at)) & mask;
                    at += own;
                    (found == word) & (at <= len)
                }
                Step::Run(ref run) => {
                    let (taken, first) = (run.set.run(bytes, at, run.most.min(len - at)), at.saturating_add(run.least));
                    self.patience -= (taken / 16) as isize;
                    at += taken;
                    if run.has_choice && first < at {
                        let (now, first, last) =
                            if run.is_greedy { (at, first, at - 1) } else { (first, first + 1, at) };
                        self.choices.push(Choice::Ends { step: step - 1, first, last });
                        at = now;
                    }
                    taken >= run.least
                }
                Step::Save(slot) => {
                    let place = std::mem::replace(&mut slots[slot], at);
                    if has_branches {
                        self.choices.push(Choice::Restore { slot, place });
                    }
                    true
                }
                Step::Either(first, second) => {
                    self.choices.push(Choice::Step { step: second, at });
                    (step, self.patience) = (first, self.patience - 1);
                    self.patience >= 0
                }
                Step::Jump(to) => {
                    step = to;
                    true
                }
                Step::Start => at == 0,
                Step::End => at == len,
                Step::Edge(wanted) => {
                    let is_word = |at: usize| at < len && (bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_');
                    (is_word(at.wrapping_sub(1)) != is_word(at)) == wanted
                }
                Step::Found => {
                    (slots[0], slots[1]) = (start, at);
                    return Outcome::Found;
                }
            };
            if !holds {
                self.patience -= 1;
                match go_back(&mut self.choices, steps, &bytes[..len], slots, &mut self.patience) {
                    _ if self.patience < 0 => return Outcome::GaveUp,
                    Some(next) => (step, at) = next,
                    None => return Outcome::NotFound,
                }
            }
        }
    }
}

/// The step and the place of the latest choice that is still open.
#[inline(always)]
fn go_back(
    choices: &mut Vec<Choice>,
    steps: &[Step],
    text: &[u8],
    slots: &mut [usize],
    patience: &mut isize,
) -> Option<(usize, usize)> {
    loop {
        match choices.pop()? {
            Choice::Step { step, at } => return Some((step, at)),
            Choice::Restore { slot, place } => slots[slot] = place,
            Choice::Ends { step, first, last } => {
                let Step::Run(Run { next, is_greedy, .. }) = &steps[step] else { unreachable!("only a run has ends") };
                let may_go_on = |&at: &usize| text.get(at).is_none_or(|&byte| next.has(byte));
                let found =
                    if *is_greedy { (first..last + 1).rfind(may_go_on) } else { (first..last + 1).find(may_go_on) };
                let passed = found.map_or(last - first, |at| if *is_greedy { last - at } else { at - first });
                *patience -= (passed / 4) as isize;
                let Some(at) = found else { continue };
                let (first, end) = if *is_greedy { (first, at) } else { (at + 1, last + 1) };
                if first < end {
                    choices.push(Choice::Ends { step, first, last: end - 1 });
                }
                return Some((step + 1, at));
            }
        }
    }
}
