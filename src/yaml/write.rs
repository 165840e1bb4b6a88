//! Writes values as YAML that kubectl reads back the same.

use super::scalar;
use crate::model::value::to_json;
use crate::model::{Fields, Value};

/// Block style, ending in a line break. A list is not indented under its key, as kubectl writes it.
pub fn block(value: &Value) -> String {
    block_with(value, 2, 0)
}

/// Block style with `step` spaces for each mapping and `list_step` before the dashes under a key.
pub fn block_with(value: &Value, step: usize, list_step: usize) -> String {
    let mut writer = Writer {
        out: String::new(),
        step,
        list_step,
        leading: &LEADING_KEYS,
    };
    writer.value(value, 0);
    writer.out
}

/// Block style with all keys in the order of their names.
pub fn sorted_block(value: &Value) -> String {
    let mut writer = Writer {
        out: String::new(),
        step: 2,
        list_step: 0,
        leading: &[],
    };
    writer.value(value, 0);
    writer.out
}

/// Everything on one line.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(_) | Value::Set(_) => format!(
            "[{}]",
            value.members().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) => {
            let entries = fields
                .iter_sorted()
                .map(|(key, value)| format!("{}: {}", flow(key), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        other => to_json(other).to_string(),
    }
}

pub fn string(text: &str) -> String {
    let safe = |c: char| c.is_ascii_alphanumeric() || "-_./= ".contains(c);
    let plain = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/' || c == '_')
        && !text.ends_with(' ')
        && text.chars().all(safe)
        && scalar::resolve(text) == Ok(None);
    if plain { text.to_owned() } else { quoted(text) }
}

/// Valid as YAML and as JSON.
pub fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let special = |c: char| {
        c.is_control()
            || matches!(
                c,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
            )
    };
    if !json.contains(special) {
        return json;
    }
    json.chars()
        .map(|c| {
            if special(c) {
                format!("\\u{:04x}", c as u32)
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Whether block style gives this value lines of its own.
pub fn is_nested(value: &Value) -> bool {
    value.members().next().is_some() || value.as_object().is_ok_and(|fields| !fields.is_empty())
}

/// People read these keys first.
const LEADING_KEYS: [&str; 7] = [
    "apiVersion",
    "kind",
    "metadata",
    "name",
    "key",
    "operator",
    "value",
];

struct Writer {
    out: String,
    step: usize,
    list_step: usize,
    leading: &'static [&'static str],
}

impl Writer {
    /// Writes from the current column, which is `indent`.
    fn value(&mut self, value: &Value, indent: usize) {
        if !is_nested(value) {
            self.out.push_str(&flow(value));
            self.out.push('\n');
            return;
        }
        for (position, item) in value.members().enumerate() {
            self.indent(if position == 0 { 0 } else { indent });
            self.out.push_str("- ");
            self.value(item, indent + 2);
        }
        let Value::Object(fields) = value else { return };
        let mut entries: Vec<_> = fields.iter_sorted().collect();
        entries.sort_by_key(|(key, _)| {
            self.leading
                .iter()
                .position(|leading| *leading == key.str())
                .unwrap_or(usize::MAX)
        });
        for (position, (key, child)) in entries.into_iter().enumerate() {
            self.indent(if position == 0 { 0 } else { indent });
            self.out.push_str(&flow(key));
            if is_nested(child) {
                let inner = indent
                    + if child.is_object() {
                        self.step
                    } else {
                        self.list_step
                    };
                self.out.push_str(":\n");
                self.indent(inner);
                self.value(child, inner);
            } else {
                self.out.push_str(": ");
                self.value(child, indent);
            }
        }
    }

    fn indent(&mut self, width: usize) {
        self.out.extend(std::iter::repeat_n(' ', width));
    }
}
