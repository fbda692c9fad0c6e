//! Runs a script on a thread of its own, so that stopping it leaves the shell alive.

use super::cannot;
use crate::{
    supervise::{GRACE, LONG_JOB, TICK},
    terminal::Terminal,
};
use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGXFSZ},
    flag,
};
use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Instant,
};
use weir_engine::{Control, Error, Script, Session};
use weir_ql::script::Arguments;
use weir_sandbox::Sandbox;

pub struct Runner {
    sandbox: Arc<Sandbox>,
    signals: Signals,
}

#[derive(Default)]
struct Signals {
    cancel: Arc<AtomicBool>,
    end: Arc<AtomicBool>,
    /// With nothing to clean up, a signal to end takes effect at once.
    is_idle: Arc<AtomicBool>,
}

impl Signals {
    fn listen(is_interactive: bool) -> io::Result<Signals> {
        let signals = Signals::default();
        for signal in [SIGINT, SIGTERM] {
            if signal == SIGINT && is_interactive {
                flag::register(signal, signals.cancel.clone())?;
            } else {
                flag::register_conditional_default(signal, signals.is_idle.clone())?;
                flag::register(signal, signals.end.clone())?;
            }
        }
        // While this is caught, a write past `ulimit -f` fails instead of ending the process.
        flag::register(SIGXFSZ, Arc::default())?;
        Ok(signals)
    }
}

impl Runner {
    pub fn new(is_interactive: bool) -> Result<Runner, Error> {
        let sandbox = Arc::new(Sandbox::new()?);
        Ok(Runner { sandbox, signals: Signals::listen(is_interactive).map_err(|error| cannot("start", error))? })
    }

    pub fn forget_ctrl_c(&self) {
        self.signals.cancel.store(false, SeqCst);
    }

    pub fn is_told_to_end(&self) -> bool {
        self.signals.end.load(SeqCst)
    }

    /// Checks the script, and hands it to `work`.
    pub fn run<T: Send + 'static>(
        &self,
        text: &str,
        arguments: &Arguments,
        terminal: &Arc<Terminal>,
        work: fn(Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (control, (finished, outcome)) = (Arc::new(Control::default()), mpsc::channel());
        let owned = (text.to_owned(), arguments.clone(), self.sandbox.clone(), control.clone(), terminal.clone());
        let job = move || {
            let (text, arguments, sandbox, control, terminal) = owned;
            let script = Script { text: &text, folder: Path::new(""), arguments: &arguments };
            finished.send(Session::check(&script, &sandbox, &control, &*terminal).and_then(work)).is_ok()
        };
        self.stop_if_signalled(&control);
        control.check()?;
        self.signals.is_idle.store(false, SeqCst);
        let started = thread::Builder::new().stack_size(weir_sandbox::THREAD_STACK).spawn(job);
        let result =
            started.map_err(|error| cannot("start", error)).and_then(|_| self.watch(&control, terminal, outcome));
        self.signals.is_idle.store(true, SeqCst);
        terminal.hide_progress();
        result
    }

    fn stop_if_signalled(&self, control: &Control) {
        if self.signals.cancel.load(SeqCst) || self.is_told_to_end() {
            control.interrupt();
        }
    }

    /// A run that waits on a pipe cannot notice that it was stopped, so it is left behind. It can commit nothing.
    fn watch<T>(
        &self,
        control: &Control,
        terminal: &Terminal,
        outcome: Receiver<Result<T, Error>>,
    ) -> Result<T, Error> {
        let (started, mut stopped) = (Instant::now(), None);
        loop {
            match outcome.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(cannot("finish", "the run crashed")),
                Err(RecvTimeoutError::Timeout) => self.stop_if_signalled(control),
            }
            match control.check() {
                Err(error) if stopped.get_or_insert_with(Instant::now).elapsed() > GRACE => return Err(error),
                Ok(()) if started.elapsed() > LONG_JOB => {
                    let (done, total) = control.progress();
                    terminal.show_progress(done, total, control.loading());
                }
                _ => {}
            }
        }
    }
}
