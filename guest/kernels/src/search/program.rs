//! A regular expression as steps to backtrack through, for ASCII text.

use super::set::Set;
use crate::simd;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

const MOST_STEPS: usize = 200;
/// How many of a match's first bytes tell where one may begin.
pub const LEAD: usize = 3;

pub enum Step {
    /// Up to eight bytes, and a mask of as many.
    Literal {
        word: u64,
        mask: u64,
        len: usize,
    },
    Run(Run),
    /// Notes the place in a group's slot.
    Save(usize),
    /// Goes to the first step, and if that fails to the second.
    Either(usize, usize),
    Jump(usize),
    Start,
    End,
    /// A word's edge, or its absence.
    Edge(bool),
    Found,
}

/// From `least` to `most` characters of a set.
pub struct Run {
    pub set: Set,
    pub least: usize,
    pub most: usize,
    pub is_greedy: bool,
    /// What may come next, and whether a run of another length can therefore succeed where the longest has failed.
    pub next: Set,
    pub has_choice: bool,
}

pub struct Program {
    pub steps: Vec<Step>,
    /// What may stand at each of a match's first places.
    pub lead: [Set; LEAD],
    pub is_anchored: bool,
    /// Whether a match can leave a group out.
    pub has_branches: bool,
}

impl Program {
    /// Nothing if the expression needs more than these steps can do.
    pub fn new(syntax: &Hir) -> Option<Program> {
        let is_anchored = syntax.properties().look_set_prefix().contains(Look::Start);
        let mut program = Program { steps: Vec::new(), lead: [Set::ALL; LEAD], is_anchored, has_branches: false };
        program.add(syntax)?;
        program.steps.push(Step::Found);
        program.has_branches = program.steps.iter().any(|step| matches!(step, Step::Either(..)));
        program.lead = std::array::from_fn(|distance| program.ahead(0, distance));
        for at in 0..program.steps.len() - 1 {
            let next = program.ahead(at + 1, 0);
            if let Step::Run(run) = &mut program.steps[at] {
                (run.next, run.has_choice) = (next, run.least < run.most && run.set.meets(next));
            }
        }
        Some(program)
    }

    /// The set, if the whole expression is like `\d+`.
    pub fn sole_run(&self) -> Option<Set> {
        match self.steps[..] {
            [Step::Run(Run { set, least: 1, most: usize::MAX, is_greedy: true, .. }), Step::Found] => Some(set),
            _ => None,
        }
    }

    fn push(&mut self, step: Step) -> Option<usize> {
        self.steps.push(step);
        Some(self.steps.len() - 1).filter(|&at| at < MOST_STEPS)
    }

    fn add_run(&mut self, set: Set, least: u32, most: Option<u32>, is_greedy: bool) -> Option<()> {
        let (least, most) = (least as usize, most.map_or(usize::MAX, |most| most as usize));
        self.push(Step::Run(Run { set, least, most, is_greedy, next: Set::ALL, has_choice: true })).map(drop)
    }

    fn add(&mut self, syntax: &Hir) -> Option<()> {
        match syntax.kind() {
            HirKind::Empty => {}
            HirKind::Literal(literal) => {
                for part in literal.0.chunks(8) {
                    let word = part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                    let mask = u64::from_le_bytes(*simd::array(simd::mask(part.len()), 0));
                    self.push(Step::Literal { word, mask, len: part.len() })?;
                }
            }
            HirKind::Class(_) => self.add_run(one_of(syntax)?, 1, Some(1), true)?,
            HirKind::Look(look) => {
                self.push(match look {
                    Look::Start => Step::Start,
                    Look::End => Step::End,
                    Look::WordAscii | Look::WordUnicode => Step::Edge(true),
                    Look::WordAsciiNegate | Look::WordUnicodeNegate => Step::Edge(false),
                    _ => return None,
                })?;
            }
            HirKind::Repetition(repetition) => match one_of(&repetition.sub) {
                Some(set) => self.add_run(set, repetition.min, repetition.max, repetition.greedy)?,
                None => self.add_repeats(repetition)?,
            },
            HirKind::Capture(group) => {
                self.push(Step::Save(2 * group.index as usize))?;
                self.add(&group.sub)?;
                self.push(Step::Save(2 * group.index as usize + 1))?;
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            HirKind::Alternation(choices) => {
                let ((last, others), mut jumps) = (choices.split_last()?, Vec::new());
                for choice in others {
                    let fork = self.push(Step::Jump(0))?;
                    self.add(choice)?;
                    jumps.push(self.push(Step::Jump(0))?);
                    self.steps[fork] = Step::Either(fork + 1, self.steps.len());
                }
                self.add(last)?;
                jumps.into_iter().for_each(|jump| self.steps[jump] = Step::Jump(self.steps.len()));
            }
        }
        Some(())
    }

    fn add_repeats(&mut self, &Repetition { min, max, greedy, ref sub }: &Repetition) -> Option<()> {
        // Engines differ over repeating what may be empty.
        (max == Some(1) || sub.properties().minimum_len()? > 0).then_some(())?;
        (0..min).try_for_each(|_| self.add(sub))?;
        let mut forks = Vec::new();
        for _ in min..max.unwrap_or(min + 1) {
            forks.push(self.push(Step::Jump(0))?);
            self.add(sub)?;
        }
        if max.is_none() {
            self.push(Step::Jump(forks[0]))?;
        }
        let end = self.steps.len();
        for fork in forks {
            self.steps[fork] = if greedy { Step::Either(fork + 1, end) } else { Step::Either(end, fork + 1) };
        }
        Some(())
    }

    /// What may stand so many bytes after the place at which a step begins. Anything may, once the match has ended.
    fn ahead(&self, step: usize, distance: usize) -> Set {
        let (mut set, mut open, mut seen) =
            (Set::default(), vec![(step, distance)], vec![[false; LEAD]; self.steps.len()]);
        while let Some((at, distance)) = open.pop() {
            if std::mem::replace(&mut seen[at][distance], true) {
                continue;
            }
            match self.steps[at] {
                Step::Literal { word, len, .. } if distance < len => {
                    set = set.or(Set::of([[word.to_le_bytes()[distance].into(); 2].into()]));
                }
                Step::Literal { len, .. } => open.push((at + 1, distance - len)),
                Step::Run(ref run) => {
                    set = if distance < run.most { set.or(run.set) } else { set };
                    open.extend((run.least..=run.most.min(distance)).map(|len| (at + 1, distance - len)));
                }
                Step::Either(first, second) => open.extend([(first, distance), (second, distance)]),
                Step::Jump(to) => open.push((to, distance)),
                Step::End if distance == 0 && step > 0 => {}
                Step::End | Step::Found => return Set::ALL,
                Step::Save(_) | Step::Start | Step::Edge(_) => open.push((at + 1, distance)),
            }
        }
        set
    }
}

/// The set, if the expression takes just one character.
fn one_of(syntax: &Hir) -> Option<Set> {
    match syntax.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(Set::of(class.iter().map(|range| (range.start().into(), range.end().into()))))
        }
        HirKind::Class(Class::Bytes(class)) => {
            Some(Set::of(class.iter().map(|range| (range.start().into(), range.end().into()))))
        }
        HirKind::Literal(literal) if literal.0.len() == 1 => Some(Set::of([[literal.0[0].into(); 2].into()])),
        _ => None,
    }
}
