//! The operators and functions of Kubernetes' CEL environment. Each file lists its own in `ROWS`.

mod authorizer;
mod collections;
mod conversions;
mod format;
mod lists;
mod names;
mod network;
mod operators;
mod optionals;
mod overload;
mod quantity;
mod regex;
mod semver;
mod strings;
mod time;
mod url;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::stop::{Answer, error, unsupported};
use super::value::Val;
pub use collections::{
    elements, exactly_one, index, is_index, map_of, merged, missing, sorted_by_keys,
};
pub use format::format_verbs;
pub use overload::Overload;
use overload::Row;
pub use regex::check_pattern;
pub use time::{parse_duration, parse_timestamp};

const LIBRARIES: [&[Row]; 14] = [
    operators::ROWS,
    conversions::ROWS,
    optionals::ROWS,
    lists::ROWS,
    strings::ROWS,
    format::ROWS,
    regex::ROWS,
    time::ROWS,
    quantity::ROWS,
    network::ROWS,
    url::ROWS,
    semver::ROWS,
    names::ROWS,
    authorizer::ROWS,
];

pub fn overloads(name: &str) -> &'static [Overload] {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<Overload>>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for overload in LIBRARIES.into_iter().flatten().flat_map(Row::overloads) {
            by_name.entry(overload.name).or_default().push(overload);
        }
        by_name
    });
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}

/// The first of the overloads that the checker found which takes these values.
pub fn choose(name: &str, found: &[&'static Overload], args: &[Val]) -> Answer<&'static Overload> {
    if let Some(overload) = found.iter().find(|overload| overload.takes(args)) {
        return Ok(overload);
    }
    // A value can belie its inferred type, as in `[1] + dyn(['a'])`. Some of the server's functions
    // then go by the value, and others by the type.
    let is_method = found.iter().any(|overload| overload.is_method);
    let mut others = overloads(name).iter();
    let may_work = others.any(|other| other.is_method == is_method && other.takes(args));
    if may_work || matches!((name, args), ("-_", [Val::Duration(_)])) {
        return Err(unsupported(&format!(
            "{name} on a value of an unexpected type"
        )));
    }
    let types: Vec<&str> = args.iter().map(Val::type_name).collect();
    Err(error(format!(
        "no such overload: {name}({})",
        types.join(", ")
    )))
}
