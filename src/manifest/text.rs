//! Turns a file or a pipe into text. Binary input and input past the size limit are refused.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::model::limits::{FILE_BYTES, MIB};
use crate::model::{Problem, Value};
use crate::yaml::{Settings, line_at};

pub(super) struct Decoded {
    pub text: String,
    /// Some bytes were not valid, and U+FFFD stands for them.
    lossy: bool,
}

/// The text of a file in UTF-8 or UTF-16, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    from_file(path)?.lossless(path.display())
}

/// The documents of a YAML file that holds settings, such as a kustomization.
pub fn read_settings(path: &Path) -> Result<Vec<Value>, Problem> {
    let text = read_text(path)?;
    let documents = Settings::all(&path.display().to_string(), 0, &text)?;
    Ok(documents.into_iter().map(|it| it.value).collect())
}

/// As [`read_text`], for a file that is already in memory.
pub fn text_of(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    from_reader(bytes, bytes.len() as u64)
        .map_err(|message| Problem::in_file(name, message))?
        .lossless(name)
}

impl Decoded {
    /// The text, or an error on the first line that has an invalid byte.
    fn lossless(self, name: impl Display) -> Result<String, Problem> {
        if !self.lossy {
            return Ok(self.text);
        }
        let offset = self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let message = "this line is not valid UTF-8; save the file as UTF-8";
        Err(Problem::at(name, line_at(&self.text, offset), message))
    }
}

pub(super) fn from_file(path: &Path) -> Result<Decoded, Problem> {
    let decoded = match File::open(path) {
        Ok(file) => from_reader(&file, file.metadata().map_or(0, |metadata| metadata.len())),
        Err(error) => Err(cannot_read(&error)),
    };
    decoded.map_err(|message| Problem::in_file(path.display(), message))
}

/// `expected_bytes` is 0 if the size is not known.
pub(super) fn from_reader(reader: impl Read, expected_bytes: u64) -> Result<Decoded, String> {
    check_size(expected_bytes)?;
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    reader
        .take(FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(&error))?;
    check_size(bytes.len() as u64)?;
    decode(bytes)
}

fn check_size(bytes: u64) -> Result<(), String> {
    if bytes > FILE_BYTES as u64 {
        return Err(format!("larger than the limit of {} MiB", FILE_BYTES / MIB));
    }
    Ok(())
}

/// UTF-8, unless a byte order mark says otherwise.
fn decode(bytes: Vec<u8>) -> Result<Decoded, String> {
    let (text, _, lossy) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') || (lossy && text.contains(is_unprintable)) {
        let message =
            "this is a binary file, or UTF-16 without a byte order mark; text is expected";
        return Err(message.into());
    }
    // Plain UTF-8 keeps its buffer, so that a large file is held once.
    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|error| error.to_string())?
        }
        text => text.into_owned(),
    };
    Ok(Decoded { text, lossy })
}

fn is_unprintable(character: char) -> bool {
    character.is_ascii_control() && !character.is_ascii_whitespace()
}

pub(super) fn cannot_read(error: &io::Error) -> String {
    let message = error.to_string();
    let cause = message.split(" (os error").next().unwrap_or(&message);
    format!("cannot be read: {}", cause.to_lowercase())
}
