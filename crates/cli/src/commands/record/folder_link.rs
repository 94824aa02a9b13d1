//! The supervisor's side of the folder. Every wait for the folder has a limit, after which the job goes on without it.

use std::{
    io::{BufReader, ErrorKind, Read},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::Child,
    sync::{
        Arc, Mutex,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use nix::sys::signal::Signal;

use super::{
    ending::Ending,
    folder, helper,
    message::{Message, News, READY},
    warn,
};
use crate::args::RecordArgs;

/// Judged: a parallel file system creates or saves a small file in this time, also when all ranks ask at once.
const PATIENCE_FOR_FILES: Duration = Duration::from_secs(60);
/// Judged: the program waits while the folder takes no lines, and may lose this much time once.
const PATIENCE_FOR_LINES: Duration = Duration::from_secs(10);
/// Judged: one signal to a group reaches all its processes within this time, also on a busy node.
const SAME_SIGNAL_WITHIN: Duration = Duration::from_millis(100);

pub struct FolderLink {
    process: Child,
    pub sender: FolderSender,
    /// Each byte of the folder, and when it came. This closes when the folder ends.
    answers: Receiver<(u8, Instant)>,
    /// Signals that the folder got, and the supervisor has not yet asked about.
    unclaimed_signals: Vec<(u8, Instant)>,
}

/// All threads share it. It is empty once the folder is given up.
#[derive(Clone)]
pub struct FolderSender(Arc<Mutex<Option<UnixStream>>>);

impl FolderSender {
    pub fn send(&self, message: &Message) {
        let Ok(mut guard) = self.0.lock() else { return };
        let Some(Err(error)) = guard.as_mut().map(|stream| message.write(stream)) else { return };
        *guard = None;
        let is_stuck = matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut);
        let fault = if is_stuck { "is stuck, perhaps on a slow disk" } else { "has failed" };
        warn(&format!("The analysis of the trace {fault}. The program continues without being recorded."));
    }

    fn is_given_up(&self) -> bool {
        !self.0.lock().is_ok_and(|stream| stream.is_some())
    }
}

impl FolderLink {
    /// Returns once the folder has found that it can write its files.
    pub fn start(args: &RecordArgs) -> Result<Self> {
        let mut link = Self::spawn(args).context("The analysis of the trace cannot start")?;
        loop {
            match link.answers.recv_timeout(PATIENCE_FOR_FILES) {
                Ok((READY, _)) => return Ok(link),
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => bail!("{} does not answer", args.output.display()),
                Err(RecvTimeoutError::Disconnected) => {
                    // The program takes the place of this process, and must not find a child that it never started.
                    let _ = link.process.wait();
                    bail!("Nothing can be saved");
                }
            }
        }
    }

    fn spawn(args: &RecordArgs) -> Result<Self> {
        let (stream, folder_end) = UnixStream::pair()?;
        stream.set_write_timeout(Some(PATIENCE_FOR_LINES))?;
        let answer_bytes = BufReader::new(stream.try_clone()?).bytes().map_while(Result::ok);
        let (answer_sender, answers) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            answer_bytes.map(|byte| (byte, Instant::now())).try_for_each(|answer| answer_sender.send(answer))
        })?;
        let folder_end = OwnedFd::from(folder_end);
        let mut command = helper::FOLDER.command()?;
        command.arg(&args.output).args(args.keep_log.then_some(folder::KEEPS_LOG));
        let process = command.stdin(folder_end.try_clone()?).stdout(folder_end).spawn()?;
        let sender = FolderSender(Arc::new(Mutex::new(Some(stream))));
        Ok(Self { process, sender, answers, unclaimed_signals: Vec::new() })
    }

    /// Whether the folder too got the signal that the supervisor got at `time`. Signals from before `since` do not count.
    pub fn also_got(&mut self, signal: Signal, time: Instant, since: Instant) -> bool {
        let earliest = time.checked_sub(SAME_SIGNAL_WITHIN).unwrap_or(time).max(since);
        let latest = time + SAME_SIGNAL_WITHIN;
        loop {
            self.unclaimed_signals.retain(|&(_, time)| time >= earliest);
            if let Some(index) = self.unclaimed_signals.iter().position(|&(number, _)| number == signal as u8) {
                self.unclaimed_signals.remove(index);
                return true;
            }
            match self.answers.recv_timeout(latest.saturating_duration_since(Instant::now())) {
                Ok(answer) => self.unclaimed_signals.push(answer),
                Err(_) => return false,
            }
        }
    }

    /// Waits until the analysis is saved.
    pub fn finish(mut self, ending: Ending) {
        self.sender.send(&Message::News(News::Ended(ending)));
        if self.sender.is_given_up() {
            return;
        }
        let deadline = Instant::now() + PATIENCE_FOR_FILES;
        let has_ended = loop {
            if let Err(error) = self.answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                break error == RecvTimeoutError::Disconnected;
            }
        };
        // A folder that exits by itself has said what went wrong.
        if !has_ended || self.process.wait().is_ok_and(|status| status.code().is_none()) {
            warn("The analysis could not be saved completely.");
        }
    }
}

impl Drop for FolderLink {
    /// A folder that is stuck would keep the job's standard error open.
    fn drop(&mut self) {
        let _ = self.process.kill();
    }
}
