//! `diagnose`: why a program failed, from its log alone.

use std::{
    io::{IsTerminal, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, ensure};

use super::output;
use crate::{
    api::LastCrash,
    diagnose::{Signature, Signatures},
    evidence::{Diagnoser, Failure, Reader, Source},
    input::{self, read_log},
};

const LARGEST_RULES_MIB: u64 = 1;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    /// The log; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The code that the program exited with
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    exit_code: i32,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    rules: RulesFiles,
}

#[derive(clap::Args)]
pub struct RulesFiles {
    /// A YAML file with signatures of your own, which go ahead of the built-in ones
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

impl RulesFiles {
    pub fn read(&self) -> anyhow::Result<Vec<Signature>> {
        let mut all = Vec::new();
        for path in &self.rules {
            all.extend(
                read_rules(path).with_context(|| format!("cannot use the rules in {}", path.display()))?,
            );
        }
        Ok(all)
    }

    pub fn signatures(&self) -> anyhow::Result<Arc<Signatures>> {
        Ok(Signatures::with(self.read()?).into())
    }
}

fn read_rules(path: &Path) -> anyhow::Result<Vec<Signature>> {
    let (mut text, most_bytes) = (String::new(), LARGEST_RULES_MIB << 20);
    input::open(path)?.take(most_bytes + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= most_bytes, "the file is larger than {LARGEST_RULES_MIB} MiB");
    Signatures::parse(&text)
}

pub async fn run(args: &Args) -> anyhow::Result<()> {
    let signatures = args.rules.signatures()?;
    ensure!(
        args.file != Path::new("-") || !std::io::stdin().is_terminal(),
        "name a file, or pipe a log in: kubectl logs --previous POD | crashloop-breaker diagnose"
    );
    let log = read_log(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let crash = LastCrash { exit_code: args.exit_code, ..LastCrash::default() };
    let diagnoser = Diagnoser::new(Source::Nothing, &signatures, Reader::User);
    let diagnosis = diagnoser.diagnose(&Failure { crash, ..Failure::default() }, Some(&log)).await;
    match args.output {
        Format::Json => output::json(&diagnosis),
        Format::Yaml => output::print(&serde_saphyr::to_string(&diagnosis)?),
    }
}
