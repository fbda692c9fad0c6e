//! A sample's variance. Deviations are taken from the mean so far, so a large mean costs no digits.

use super::{Accumulator, Assignment};
use crate::{Result, column::Column};
use std::{mem::take, rc::Rc};

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    /// The sum of the squared deviations.
    squares: f64,
}

impl Moments {
    /// Chan's rule, which for one more value is Welford's.
    #[inline(always)]
    fn add(&mut self, more: Moments) {
        let (count, gap) = (self.count + more.count, more.mean - self.mean);
        let step = gap * (more.count / count);
        let squares = self.squares + more.squares + gap * (step * self.count);
        *self = Moments { count, mean: self.mean + step, squares };
    }
}

pub struct Variance {
    takes_root: bool,
    groups: Vec<Moments>,
}

impl Variance {
    pub fn boxed(takes_root: bool) -> Box<dyn Accumulator> {
        Box::new(Variance { takes_root, groups: Vec::new() })
    }

    #[inline(never)]
    fn add(&mut self, to: Assignment, column: &Column, moments: impl Fn(usize) -> Moments) -> Result<()> {
        self.groups.resize(to.count, Moments::default());
        for (row, &group) in to.groups.iter().enumerate().filter(|(row, _)| !column.is_null(*row)) {
            self.groups[group as usize].add(moments(row));
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Vec<Moments> {
        self.groups.resize(count, Moments::default());
        take(&mut self.groups)
    }
}

impl Accumulator for Variance {
    fn update(&mut self, to: Assignment, column: &Column) -> Result<()> {
        let values = column.as_slice();
        self.add(to, column, |row| Moments { count: 1.0, mean: values[row], squares: 0.0 })
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        let [counts, means, squares] = [0, 1, 2].map(|at| states.fields()[at].as_slice());
        self.add(to, states, |row| Moments { count: counts[row], mean: means[row], squares: squares[row] })
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        let groups = self.take(count);
        let field = |part: fn(&Moments) -> f64| Rc::new(Column::of(groups.iter().map(part).collect(), None));
        let fields = vec![field(|group| group.count), field(|group| group.mean), field(|group| group.squares)];
        Ok(Column::of_fields(count, fields, Some(groups.iter().map(|group| group.count == 0.0).collect())))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let groups = self.take(count);
        let variances = groups.iter().map(|group| group.squares / (group.count - 1.0));
        let results = variances.map(|variance| if self.takes_root { variance.sqrt() } else { variance });
        Ok(Column::of(results.collect(), Some(groups.iter().map(|group| group.count < 2.0).collect())))
    }

    fn bytes(&self, count: usize) -> usize {
        count * size_of::<Moments>()
    }
}
