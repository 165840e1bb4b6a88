//! Turns a file or a pipe into text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::model::Problem;
use crate::model::limits::{FILE_BYTES, MIB};
use crate::yaml::line_at;

pub(super) struct Decoded {
    pub text: String,
    /// Some bytes were not valid, and U+FFFD stands for them.
    lossy: bool,
}

/// The text of a file in UTF-8 or UTF-16, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    exact(path.display(), from_file(path)?)
}

/// The same for a file that is already in memory.
pub fn text_of(name: &str, bytes: &[u8]) -> Result<String, Problem> {
    exact(
        name,
        from_reader(bytes, bytes.len() as u64)
            .map_err(|message| Problem::in_file(name, message))?,
    )
}

fn exact(
    name: impl std::fmt::Display,
    Decoded { text, lossy }: Decoded,
) -> Result<String, Problem> {
    if lossy {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(Problem::at(
            name,
            line,
            "this line is not valid UTF-8; save the file as UTF-8",
        ));
    }
    Ok(text)
}

pub(super) fn from_file(path: &Path) -> Result<Decoded, Problem> {
    let read = || {
        let file = File::open(path).map_err(|error| cannot_read(&error))?;
        from_reader(&file, file.metadata().map_or(0, |metadata| metadata.len()))
    };
    read().map_err(|message| Problem::in_file(path.display(), message))
}

pub(super) fn from_reader(reader: impl Read, expected_bytes: u64) -> Result<Decoded, String> {
    let too_large = || format!("larger than the limit of {} MiB", FILE_BYTES / MIB);
    if expected_bytes > FILE_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_bytes as usize + 1);
    reader
        .take(FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot_read(&error))?;
    if bytes.len() > FILE_BYTES {
        return Err(too_large());
    }
    let (text, _, lossy) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0')
        || (lossy && text.contains(|c: char| c.is_ascii_control() && !c.is_ascii_whitespace()))
    {
        return Err(
            "this is a binary file, or UTF-16 without a byte order mark; text is expected".into(),
        );
    }
    // Plain UTF-8 keeps its buffer, so that a large file is held once.
    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|e| e.to_string())?
        }
        text => text.into_owned(),
    };
    Ok(Decoded { text, lossy })
}

pub(super) fn cannot_read(error: &io::Error) -> String {
    let cause = error.to_string();
    format!(
        "cannot be read: {}",
        cause
            .split(" (os error")
            .next()
            .unwrap_or(&cause)
            .to_lowercase()
    )
}
