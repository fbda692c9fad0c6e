//! What Tab offers.

use super::{COMMANDS, session::Session};
use rustyline::{
    Context,
    completion::{Completer, FilenameCompleter, Pair},
};
use std::cell::OnceCell;
use weir_ql::{
    cursor::{self, KEYWORDS, STATEMENTS, Typing},
    plan::function_names,
};
use weir_spec::fold_case;

/// Serves one entry, so that the columns are those that the files have now.
pub struct Completions {
    session: Session,
    columns: OnceCell<Vec<String>>,
}

impl Completions {
    pub fn new(session: Session) -> Completions {
        Completions { session, columns: OnceCell::new() }
    }

    fn columns(&self, typed: &str, spell: fn(&str) -> String) -> Vec<String> {
        let columns = self.columns.get_or_init(|| self.session.columns());
        starting_with(typed, columns.iter().map(String::as_str)).map(spell).collect()
    }

    /// With nothing typed, the columns alone: they are what a user cannot know by heart.
    fn words(&self, typed: &str) -> Vec<String> {
        let mut words = self.columns(typed, cursor::spelling);
        if !typed.is_empty() {
            let udfs = self.session.udf_names();
            words.extend(
                starting_with(typed, function_names().chain(udfs.iter().map(String::as_str)))
                    .map(|name| format!("{name}(")),
            );
            words.extend(starting_with(typed, KEYWORDS.split(' ')).map(String::from));
        }
        words
    }
}

impl Completer for Completions {
    type Candidate = Pair;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (start, typing) = cursor::typing(&line[..end]);
        let typed = &line[start..end];
        let first_words = |commands: &[&str]| -> Vec<String> {
            starting_with(typed, STATEMENTS.into_iter().chain(commands.iter().copied())).map(String::from).collect()
        };
        let mut words = match typing {
            Typing::Text(quote) => return Ok((start, paths(typed, quote)?)),
            Typing::QuotedName => self.columns(&typed[1..], cursor::in_backticks),
            Typing::Statement => first_words(&COMMANDS),
            Typing::LineStart => [self.words(typed), first_words(&[])].concat(),
            Typing::Word => self.words(typed),
            Typing::Comment => Vec::new(),
        };
        words.sort();
        words.dedup();
        Ok((start, words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()))
    }
}

fn starting_with<'a>(typed: &str, words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let typed = fold_case(typed);
    words.filter(move |word| fold_case(word).starts_with(&typed))
}

fn paths(typed: &str, quote: char) -> rustyline::Result<Vec<Pair>> {
    // After a single quote rustyline adds no backslashes, which QL would take as they stand.
    let (_, paths) = FilenameCompleter::new().complete_path(&format!("'{typed}"), typed.len() + 1)?;
    let quoted = |path: Pair| Pair { replacement: path.replacement.replace(quote, &format!("{quote}{quote}")), ..path };
    Ok(paths.into_iter().map(quoted).collect())
}
