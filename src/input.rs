//! Opening the files that users pass.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use serde::de::DeserializeOwned;

use crate::model::log_tail::{Log, LogEnd};

/// Kubernetes supports 150,000 pods, which is under 5 GiB of indented JSON at 30 KB a pod.
const MAX_GIB: u64 = 16;
const MAX_BYTES: u64 = MAX_GIB << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

struct Limited<R>(io::Take<R>);

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.limit() {
            0 => Err(io::Error::other(too_large())),
            _ => self.0.read(buffer),
        }
    }
}

fn too_large() -> String {
    format!("it is larger than the limit of {MAX_GIB} GiB; split it by namespace")
}

pub type Input = BufReader<Box<dyn Read>>;

/// The text of a file, or of standard input for `-`.
pub fn open(path: &Path) -> anyhow::Result<Input> {
    let bytes: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        ensure!(file.metadata()?.len() <= MAX_BYTES, too_large());
        Box::new(file)
    };
    let mut bytes = BufReader::new(bytes);
    let is_gzip = bytes.fill_buf()?.starts_with(&GZIP_MAGIC);
    let bytes: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    Ok(buffered(DecodeReaderBytesBuilder::new().strip_bom(true).build(Limited(bytes.take(MAX_BYTES + 1)))))
}

pub fn buffered(text: impl Read + 'static) -> Input {
    BufReader::with_capacity(1 << 16, Box::new(text))
}

pub fn is_json(input: &mut Input) -> io::Result<bool> {
    Ok(matches!(input.fill_buf()?.trim_ascii_start().first(), Some(b'{' | b'[')))
}

/// Calls `each` on every document of a JSON or YAML file, without holding the file in memory.
pub fn documents<T: DeserializeOwned + 'static>(
    mut input: Input,
    mut each: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    // JSON is YAML too, but its own parser is many times faster.
    if is_json(&mut input)? {
        let mut documents = serde_json::Deserializer::from_reader(input).into_iter();
        documents.try_for_each(|document| each(document.context("it is not the JSON that kubectl prints")?))
    } else {
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        options.emit_comments = false;
        if let Some(budget) = &mut options.budget {
            budget.max_reader_input_bytes = None;
            (budget.max_events, budget.max_nodes) = (usize::MAX, usize::MAX);
            (budget.max_total_scalar_bytes, budget.max_documents) = (usize::MAX, usize::MAX);
        }
        serde_saphyr::read_with_options(&mut input, options).try_for_each(|document| {
            each(document.map_err(|error| match error {
                serde_saphyr::Error::IOError { cause } => cause.into(),
                _ => anyhow::anyhow!("it is not the YAML that kubectl prints: {error}"),
            })?)
        })
    }
}

pub fn read_log(path: &Path) -> anyhow::Result<Log> {
    let mut end = LogEnd::default();
    std::io::copy(&mut open(path)?, &mut end)?;
    Ok(end.finish())
}
