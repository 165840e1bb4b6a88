//! What a trip through the API server's Go types does to an object. A field that is no pointer
//! cannot tell its zero value from being absent, so `hostNetwork: false` is gone afterwards, while
//! `privileged: false` stays. No schema says which is which, hence these tables.

use serde_json::{Map, Value as Json};

use crate::model::Quantity;

/// Maps of strings. An empty map is dropped, and a null in one becomes the empty string.
const STRING_MAPS: [&str; 9] = [
    "annotations",
    "binaryData",
    "data",
    "labels",
    "matchLabels",
    "nodeSelector",
    "options",
    "stringData",
    "volumeAttributes",
];
const RESOURCE_LISTS: [&str; 3] = ["limits", "overhead", "requests"];
const QUANTITIES: [&str; 2] = ["divisor", "sizeLimit"];

/// These go when they are false. Other booleans are pointers.
const PLAIN_BOOLEANS: [&str; 12] = [
    "chapAuthDiscovery",
    "chapAuthSession",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "paused",
    "publishNotReadyAddresses",
    "readOnly",
    "sslEnabled",
    "stdin",
    "stdinOnce",
    "tty",
];
/// These go when they are 0. Other integers are pointers, or are always written.
const PLAIN_INTEGERS: [&str; 11] = [
    "failureThreshold",
    "healthCheckNodePort",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodePort",
    "partition",
    "periodSeconds",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
];
/// These stay when they are empty. Other strings go.
const STRING_POINTERS: [&str; 3] = ["apiGroup", "storageClassName", "volumeAttributesClassName"];
/// Pointers that share their name with a plain field, each after the field that holds it.
const POINTERS_IN: [(&str, &str); 5] = [
    ("azureDisk", "fsType"),
    ("csi", "fsType"),
    ("csi", "readOnly"),
    ("options", "value"),
    ("rollingUpdate", "partition"),
];

pub fn decode(object: &mut Json) {
    decode_struct("", object);
}

/// `holder` is the name of the field that holds the struct, or its list.
fn decode_struct(holder: &str, value: &mut Json) {
    match value {
        Json::Array(items) => {
            for item in items {
                decode_struct(holder, item);
            }
        }
        Json::Object(fields) => fields.retain(|key, value| decode_field(holder, key, value)),
        _ => {}
    }
}

/// Returns whether the field stays.
fn decode_field(holder: &str, key: &str, value: &mut Json) -> bool {
    match value {
        Json::Null => false,
        Json::Object(amounts) if RESOURCE_LISTS.contains(&key) => {
            amounts.values_mut().for_each(respell_quantity);
            !amounts.is_empty()
        }
        Json::Object(entries) if is_string_map(key, entries) => {
            for entry in entries.values_mut().filter(|entry| entry.is_null()) {
                *entry = "".into();
            }
            !entries.is_empty()
        }
        Json::Array(items) if items.is_empty() => false,
        Json::Array(_) | Json::Object(_) => {
            decode_struct(key, value);
            true
        }
        _ if QUANTITIES.contains(&key) => {
            respell_quantity(value);
            true
        }
        _ if POINTERS_IN.contains(&(holder, key)) => true,
        Json::Bool(flag) => *flag || !PLAIN_BOOLEANS.contains(&key),
        Json::Number(number) => number.as_i64() != Some(0) || !PLAIN_INTEGERS.contains(&key),
        Json::String(text) => !text.is_empty() || STRING_POINTERS.contains(&key),
    }
}

/// The `selector` of a Service or a ReplicationController is a map. Others are LabelSelectors.
fn is_string_map(key: &str, entries: &Map<String, Json>) -> bool {
    let mut keys = entries.keys();
    STRING_MAPS.contains(&key)
        || key == "selector" && keys.any(|key| key != "matchLabels" && key != "matchExpressions")
}

pub fn respell_quantity(amount: &mut Json) {
    let written = match &*amount {
        Json::String(text) => text.clone(),
        Json::Number(number) => number.to_string(),
        Json::Null => "0".to_owned(),
        _ => return,
    };
    if let Some(stored) = Quantity::respell(&written) {
        *amount = stored.into();
    }
}
