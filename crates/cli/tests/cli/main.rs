//! The command line as a user runs it, and every export over every fixture.

mod analyze;
mod anonymize;
mod chrome;
mod compare;
mod exports;
mod fix;
mod folders;
mod hardware;
mod merging;
mod port_loop;
mod profiles;
#[cfg(unix)]
mod record;
mod refusals;
mod saved;
mod study;
mod support;
mod words;
