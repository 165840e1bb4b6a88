//! Damages an object in one place, as a person might.

use fastrand::Rng;
use serde_json::{Value, json};

/// The JSON pointer of every field and item.
fn pointers(value: &Value, prefix: &str, all: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, own)| (escape(key), own)).collect(),
        Value::Array(items) => (0..)
            .map(|index: u32| index.to_string())
            .zip(items)
            .collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        let pointer = format!("{prefix}/{step}");
        pointers(child, &pointer, all);
        all.push(pointer);
    }
}

fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The places that can be damaged. A client picks the URL by the object's type, so that stays.
pub fn places(object: &Value) -> Vec<String> {
    let mut all = Vec::new();
    pointers(object, "", &mut all);
    all.retain(|pointer| !matches!(&**pointer, "/apiVersion" | "/kind" | "/metadata/namespace"));
    all
}

/// Returns what was done.
pub fn damage(object: &mut Value, pointer: &str, random: &mut Rng) -> String {
    let (holder, step) = pointer.rsplit_once('/').unwrap();
    let key = step.replace("~1", "/").replace("~0", "~");
    let old = object.pointer(pointer).unwrap().clone();
    let new = match (random.u8(..6), object.pointer_mut(holder).unwrap(), &old) {
        (0, Value::Array(items), _) => {
            items.remove(key.parse().unwrap());
            return "dropped".into();
        }
        (0, Value::Object(fields), _) => {
            fields.remove(&key);
            return "dropped".into();
        }
        (1 | 2, Value::Object(fields), _) => {
            let renamed = respelt(&key, random);
            fields.remove(&key);
            fields.insert(renamed.clone(), old);
            return format!("renamed to {renamed}");
        }
        (3 | 4, _, Value::String(text)) => json!(respelt(text, random)),
        (3, _, Value::Number(_)) => json!(random.choice([-1, 0, 70_000])),
        _ => of_another_type(&old, random),
    };
    let done = format!("set to {new}");
    *object.pointer_mut(pointer).unwrap() = new;
    done
}

/// Misspelt, or in another case.
fn respelt(word: &str, random: &mut Rng) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    if letters.len() < 2 {
        return format!("{word}X");
    }
    let place = random.usize(1..letters.len());
    match random.u8(..6) {
        0 => drop(letters.remove(place)),
        1 => letters.swap(place - 1, place),
        2 => letters.insert(place, letters[place]),
        3 => return word.to_uppercase(),
        _ if word.contains(char::is_uppercase) => return word.to_lowercase(),
        _ => letters[0].make_ascii_uppercase(),
    }
    letters.into_iter().collect()
}

fn of_another_type(old: &Value, random: &mut Rng) -> Value {
    let mut values = vec![
        json!(null),
        json!(true),
        json!(7),
        json!(1.5),
        json!("7"),
        json!("text"),
        json!([old]),
        json!({"key": "value"}),
    ];
    values.retain(|value| std::mem::discriminant(value) != std::mem::discriminant(old));
    values.swap_remove(random.usize(..values.len()))
}
