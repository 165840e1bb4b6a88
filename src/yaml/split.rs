//! Finds the documents of a file without parsing YAML, so that they can be read in parallel and fail alone.

use std::ops::Range;

use serde::de::IgnoredAny;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Yaml,
    Json,
}

pub fn split(text: &str) -> Vec<(Range<usize>, Syntax)> {
    let mut documents = Vec::new();
    let mut start = 0;
    if text.trim_start().starts_with(['{', '[']) {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        while let Some(Ok(_)) = stream.next() {
            documents.push((start..stream.byte_offset(), Syntax::Json));
            start = stream.byte_offset();
        }
        // Like kubectl, read on as YAML where JSON ends, unless the rest is plainly more of the same stream.
        let rest = text[start..].trim_start();
        if rest.is_empty() {
            return documents;
        }
        if !documents.is_empty() && rest.starts_with('{') {
            documents.push((start..text.len(), Syntax::Json));
            return documents;
        }
        if !rest.starts_with("---") {
            (documents, start) = (Vec::new(), 0);
        }
    }
    let rest = start;
    for (offset, _) in text[rest..].match_indices("---") {
        let marker = rest + offset;
        let before = &text[..marker];
        let line_start = before.strip_suffix('\u{feff}').unwrap_or(before);
        let stands_alone = text[marker + 3..]
            .chars()
            .next()
            .is_none_or(|next| " \t\r\n#".contains(next));
        if line_start.ends_with(['\n', '\r']) && stands_alone {
            documents.push((start..line_start.len(), Syntax::Yaml));
            start = marker;
        }
    }
    documents.push((start..text.len(), Syntax::Yaml));
    documents
}
