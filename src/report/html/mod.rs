//! One self-contained page. The report travels in it as JSON, and the page's script shows that only
//! as text. A content security policy lets nothing else run or load.

mod data;
mod forecast;

use std::io::{self, Write};

use sha2::{Digest, Sha256};

use super::{Report, Style, verdict};

const STYLE: &str = concat!(
    include_str!("page.css"),
    include_str!("picture.css"),
    include_str!("findings.css"),
    include_str!("forecast.css"),
);
const BODY: &str = include_str!("body.html");
/// Each comes after those that it imports from.
const MODULES: [&str; 9] = [
    include_str!("dom.js"),
    include_str!("data.js"),
    include_str!("filters.js"),
    include_str!("findings.js"),
    include_str!("forecast.js"),
    include_str!("workloads.js"),
    include_str!("cells.js"),
    include_str!("picture.js"),
    include_str!("page.js"),
];

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let script = script();
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}",
        hash_source(STYLE),
        hash_source(&script)
    );
    let verdict = if report.has_checked_something() {
        verdict::plain(report)
    } else {
        verdict::NOTHING_CHECKED.to_owned()
    };
    // Without a `<`, no text in the data can close its element.
    let data = serde_json::to_string(&data::Data::of(report, style))?.replace('<', r"\u003c");
    writeln!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Moorline report</title>
<style>{STYLE}</style>
<header><h1>Moorline</h1><p id="verdict">{verdict}</p><nav></nav></header>
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</html>"#
    )
}

/// The modules as one. They then share a scope, so their imports go and their names must differ.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let lines: Vec<_> = lines.filter(|line| !line.starts_with("import ")).collect();
    lines.join("\n")
}

/// The source expression by which the content security policy allows this style or script.
fn hash_source(text: &str) -> String {
    // A browser hashes what it has parsed, and a checkout may have changed the line ends.
    let hash = Sha256::digest(text.replace("\r\n", "\n"));
    format!("'sha256-{}'", data_encoding::BASE64.encode(&hash))
}
