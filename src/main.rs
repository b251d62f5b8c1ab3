//! Data flows one way: `cluster` watches, `detect` finds failed starts, `decide` applies the rules,
//! and `operator` acts and reports.

mod api;
mod cli;
mod cluster;
mod decide;
mod detect;
mod diagnose;
mod evidence;
mod history;
mod input;
mod json;
mod kinds;
mod model;
#[cfg(test)]
mod model_check;
mod notify;
mod operator;
mod redact;
mod replay;
mod respond;
mod scan;
mod telemetry;

use std::process::ExitCode;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match cli::run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
