//! Writes values as YAML that kubectl reads back the same.

use super::scalar;
use crate::model::value::{Object, to_json};
use crate::model::{Fields, Value};

/// Block style, ending in a line break. Like kubectl, it does not indent a list under its key.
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
        Value::Array(_) | Value::Set(_) => {
            let items: Vec<String> = value.members().map(flow).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(fields) => {
            let entries: Vec<String> = fields
                .iter_sorted()
                .map(|(key, value)| format!("{}: {}", flow(key), flow(value)))
                .collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => to_json(other).to_string(),
    }
}

/// Without quotes where it would be read back as the same string.
pub fn string(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/' || c == '_')
        && !text.ends_with(' ')
        && text.chars().all(is_safe_unquoted)
        && scalar::resolve(text) == Ok(None);
    if is_plain {
        text.to_owned()
    } else {
        quoted(text)
    }
}

fn is_safe_unquoted(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_./= ".contains(character)
}

/// Valid as YAML and as JSON.
pub fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    if !json.contains(needs_escape) {
        return json;
    }
    let mut escaped = String::new();
    for character in json.chars() {
        if needs_escape(character) {
            escaped.push_str(&format!("\\u{:04x}", character as u32));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// JSON allows these between quotes, but YAML refuses them or reads them as line breaks.
fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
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
        } else if let Value::Object(fields) = value {
            self.mapping(fields, indent);
        } else {
            self.list(value, indent);
        }
    }

    fn list(&mut self, list: &Value, indent: usize) {
        for (position, item) in list.members().enumerate() {
            if position > 0 {
                self.indent(indent);
            }
            self.out.push_str("- ");
            self.value(item, indent + 2);
        }
    }

    fn mapping(&mut self, fields: &Object, indent: usize) {
        let mut entries: Vec<_> = fields.iter_sorted().collect();
        entries.sort_by_key(|(key, _)| self.rank(key.str()));
        for (position, (key, child)) in entries.into_iter().enumerate() {
            if position > 0 {
                self.indent(indent);
            }
            self.out.push_str(&flow(key));
            if is_nested(child) {
                let step = if child.is_object() {
                    self.step
                } else {
                    self.list_step
                };
                self.out.push_str(":\n");
                self.indent(indent + step);
                self.value(child, indent + step);
            } else {
                self.out.push_str(": ");
                self.value(child, indent);
            }
        }
    }

    /// Leading keys sort first, in their own order.
    fn rank(&self, key: &str) -> usize {
        let position = self.leading.iter().position(|leading| *leading == key);
        position.unwrap_or(usize::MAX)
    }

    fn indent(&mut self, width: usize) {
        self.out.extend(std::iter::repeat_n(' ', width));
    }
}
