//! One self-contained page. The report travels in it as JSON, and the page's script shows that only
//! as text. A content security policy lets nothing else run or load.

mod data;
mod picture;

use std::io::{self, Write};

use sha2::{Digest, Sha256};

use super::{Report, verdict};

const STYLE: &str = include_str!("page.css");
const BODY: &str = include_str!("body.html");
const SCRIPT: &str = include_str!("page.js");

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}",
        hash_source(STYLE),
        hash_source(SCRIPT)
    );
    let verdict = verdict::plain(report);
    // Without a `<`, no text in the data can close its element.
    let data = serde_json::to_string(&data::Data::of(report))?.replace('<', r"\u003c");
    writeln!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Moorline report</title>
<style>{STYLE}</style>
<header><h1>Moorline</h1><p id="verdict">{verdict}</p></header>
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{SCRIPT}</script>
</html>"#
    )
}

/// The source expression by which the content security policy allows this style or script.
fn hash_source(text: &str) -> String {
    // A browser hashes what it has parsed, and a checkout may have changed the line ends.
    let hash = Sha256::digest(text.replace("\r\n", "\n"));
    format!("'sha256-{}'", data_encoding::BASE64.encode(&hash))
}
