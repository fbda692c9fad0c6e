//! A quick way to a pattern's groups in a line of ASCII.
//!
//! A log's pattern is mostly literals and runs such as `\S+`, which this takes sixteen bytes at a step. It tries the
//! choices in the order of their priority, so a match that it finds is the one that `regex` would. It soon gives up
//! on a line that needs many tries, and leaves that to `regex`, whose time is always linear.

use super::steps::{Step, steps_of};
use crate::{column::Span, simd};
use regex_syntax::hir::Look;

const MOST_RETRIES: usize = 4096;
/// How much may be tried again for each byte of a line.
const PATIENCE: usize = 16;

/// What to do on a failure.
enum Retry {
    Resume {
        step: usize,
        at: usize,
    },
    /// Ends a run at `at` or, if not there, somewhere on the way to `last`.
    EndRun {
        step: usize,
        at: usize,
        last: usize,
    },
    Unmark {
        mark: usize,
        was: usize,
    },
}

pub struct Shortcut {
    steps: Vec<Step>,
    /// Where each group begins and ends; both zero for one that took no part.
    marks: Vec<usize>,
    retries: Vec<Retry>,
}

impl Shortcut {
    pub fn new(pattern: &str, groups: usize) -> Option<Shortcut> {
        Some(Shortcut { steps: steps_of(pattern)?, marks: vec![0; 2 * groups], retries: Vec::new() })
    }

    /// After a match. It is empty if it took no part.
    pub fn group(&self, group: usize) -> Span {
        Span::new(self.marks[2 * group], self.marks[2 * group + 1] - self.marks[2 * group])
    }

    /// Whether it found a match in a line of some padded bytes. If not, there may still be one.
    #[inline(never)]
    pub fn finds(&mut self, bytes: &[u8], line: Span) -> bool {
        let Shortcut { steps, marks, retries } = self;
        let (mut step, mut at, end, mut work) = (0, line.start(), line.end(), 0);
        let is_word = |at: usize| bytes[at] == b'_' || bytes[at].is_ascii_alphanumeric();
        marks.iter_mut().for_each(|mark| *mark = 0);
        retries.clear();
        while let Some(current) = steps.get(step) {
            (step, work) = (step + 1, work + 1);
            let holds = match *current {
                Step::Literal(ref text, len) => {
                    at += len;
                    at <= end && simd::equal(bytes, at - len, text, 0, len)
                }
                Step::Run { set, min, max, greedy, next } => {
                    let (start, longest) = (at, set.run_end(bytes, at, at + max.min(end - at)));
                    let (shortest, stops_at) = (start.saturating_add(min), |byte: u8| !set.holds(byte));
                    // A run that cannot hold the byte after it has only one end.
                    if longest > shortest && !(greedy && next.is_some_and(stops_at)) {
                        let (at, last) = if greedy { (longest - 1, shortest) } else { (shortest + 1, longest) };
                        retries.push(Retry::EndRun { step, at, last });
                    }
                    (at, work) = (if greedy { longest } else { shortest }, work + (longest - start) / 16);
                    longest >= shortest
                }
                Step::Look(Look::Start) => at == line.start(),
                Step::Look(Look::End) => at == end,
                Step::Look(_) => (at > line.start() && is_word(at - 1)) != (at < end && is_word(at)),
                Step::Mark(mark) => {
                    if !retries.is_empty() {
                        retries.push(Retry::Unmark { mark, was: marks[mark] });
                    }
                    marks[mark] = at;
                    true
                }
                Step::Fork(first, second) => {
                    retries.push(Retry::Resume { step: second, at });
                    step = first;
                    // This also bounds the memory that a very long line can take.
                    if retries.len() > MOST_RETRIES {
                        return false;
                    }
                    true
                }
                Step::Jump(target) => {
                    step = target;
                    true
                }
            };
            if !holds {
                let Some(place) = retry(steps, retries, marks, bytes, &mut work) else { return false };
                if work / PATIENCE > line.len() + steps.len() {
                    return false;
                }
                (step, at) = place;
            }
        }
        true
    }
}

/// The step and the place of the next thing to try.
#[inline(never)]
fn retry(
    steps: &[Step],
    retries: &mut Vec<Retry>,
    marks: &mut [usize],
    bytes: &[u8],
    work: &mut usize,
) -> Option<(usize, usize)> {
    loop {
        match retries.pop()? {
            Retry::Resume { step, at } => return Some((step, at)),
            Retry::Unmark { mark, was } => marks[mark] = was,
            Retry::EndRun { step, at, last } => {
                let Step::Run { greedy, next, .. } = steps[step - 1] else { unreachable!("only a run has ends") };
                let found = match next {
                    None => Some(at),
                    Some(byte) if greedy => memchr::memrchr(byte, &bytes[last..=at]).map(|found| last + found),
                    Some(byte) => memchr::memchr(byte, &bytes[at..=last]).map(|found| at + found),
                };
                *work += at.abs_diff(found.unwrap_or(last)) / 16;
                let Some(found) = found else { continue };
                if found != last {
                    retries.push(Retry::EndRun { step, at: if greedy { found - 1 } else { found + 1 }, last });
                }
                return Some((step, found));
            }
        }
    }
}
