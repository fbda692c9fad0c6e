//! `weir udf inspect`.

use crate::{supervise, terminal::Terminal};
use std::path::Path;
use weir_engine::{Control, Error, Loader};
use weir_sandbox::Sandbox;
use weir_spec::UdfSignature;

/// Checks the component as `LoadUdf` does. Messages name `file`, which is relative to `folder`.
pub fn functions(folder: &Path, file: &Path) -> Result<Vec<UdfSignature>, Error> {
    let sandbox = Sandbox::new()?;
    let (control, mut functions) = (Control::default(), Vec::new());
    let inspect =
        || Loader { folder, sent: None, sandbox: &sandbox, control: &control }.inspect(file).map(|all| functions = all);
    supervise::run(&control, &Terminal::new(false), inspect, |error| super::report(Err(error)))?;
    Ok(functions)
}

pub fn print(functions: &[UdfSignature]) -> Result<(), Error> {
    let entry = |function: &UdfSignature| match &function.about[..] {
        "" => format!("{:10} {function}\n", function.kind),
        about => format!("{:10} {function}\n{:10} {about}\n", function.kind, ""),
    };
    Terminal::new(true).write(functions.iter().map(entry).collect::<String>().as_bytes()).map_err(Error::printing)
}
