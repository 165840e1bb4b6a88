//! What must hold of our parsers on any bytes. `.fuzz/` feeds these; no part of this is a stable interface.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Engine, Options, Outcome, Policies, Subject};
use crate::fix::document::{self, Fate, Request};
use crate::inventory::Inventory;
use crate::model::value::{array, object};
use crate::model::{Edit, FieldPath, Fields, Operation, Quantity, Value, limits};
use crate::webhook::{Admission, review};
use crate::yaml::{self, layout};
use crate::{manifest, rego};

static BUILT_IN: LazyLock<Engine> = LazyLock::new(|| {
    let options = Options {
        time_limit: Duration::from_secs(60),
        ..Options::default()
    };
    Engine::load(Policies::default(), Config::default(), &options).unwrap()
});

/// Runs a target on a stack of the size that the product gives its threads.
pub fn run(target: fn(&[u8]), bytes: &[u8]) {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .stack_size(limits::STACK_BYTES)
            .build()
            .unwrap()
    });
    POOL.install(|| target(bytes));
}

fn judge(engine: &Engine, objects: &[Value]) -> Outcome {
    let mut inventory = Inventory::new(engine.needs());
    inventory.extend(
        objects
            .iter()
            .flat_map(|object| engine.needs().entries(object, None)),
    );
    inventory.set_complete();
    let inventory = Arc::new(inventory);
    let context = Context::new(&inventory, EnforcementPoint::Check);
    let mut all = Outcome::default();
    for object in objects {
        all.merge(engine.evaluate(&Subject::new(object), &context));
    }
    all
}

fn paths(value: &Value, at: FieldPath) -> Vec<FieldPath> {
    let fields = value
        .entries()
        .map(|(key, field)| (field, at.clone().key(key)));
    let items = value
        .items()
        .iter()
        .enumerate()
        .map(|(index, item)| (item, at.clone().index(index)));
    fields
        .chain(items)
        .flat_map(|(inner, path)| paths(inner, path))
        .take(1000)
        .chain([at.clone()])
        .collect()
}

/// What is read can be written and read back, has a place in the text, and fails no built-in rule's evaluation.
pub fn manifest(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let objects: Vec<Value> = manifest::read_objects(&[file.path().into()])
        .0
        .into_iter()
        .map(|(_, it)| it)
        .collect();
    for object in &objects {
        assert_eq!(
            yaml::read_all(&yaml::write::block(object)),
            Ok(vec![object.clone()])
        );
    }
    assert_eq!(judge(&BUILT_IN, &objects).errors, []);

    let text = String::from_utf8_lossy(bytes);
    for (range, syntax) in yaml::split(&text) {
        if let (Ok(value), Ok(root)) = (
            yaml::read(&text, range.clone(), syntax),
            layout::parse(&text, range),
        ) {
            assert!(
                paths(&value, FieldPath::default())
                    .iter()
                    .all(|path| text.is_char_boundary(root.locate(&path.0)))
            );
        }
    }
}

/// Our spelling of a quantity means what the user's did.
pub fn quantity(bytes: &[u8]) {
    let Some(quantity) = Quantity::parse(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    assert_eq!(Quantity::parse(&quantity.format("cpu")), Some(quantity));
    assert_eq!(
        Quantity::parse(&quantity.format("memory")),
        Some(quantity.whole_units())
    );
}

/// A review is refused, or answered with its own uid.
pub fn review(bytes: &[u8]) {
    let Ok(request) = review::Request::read(bytes) else {
        return;
    };
    let inventory = Arc::new(Inventory::new(BUILT_IN.needs()));
    let context = Context::new(&inventory, EnforcementPoint::Admission);
    let decision = Admission::default().decide(&request, &BUILT_IN, &context);
    assert_eq!(decision.errors, []);
    let answer: serde_json::Value = serde_json::from_slice(&request.answer(None, &[])).unwrap();
    assert_eq!(answer["response"]["uid"], request.uid());
}

/// A policy is refused with a reason, or runs within its limits.
pub fn rego(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).into_owned();
    let modules = vec![rego::Source {
        file: "p.rego".into(),
        text,
        lines_before: 0,
        namespace: None,
    }];
    let options = Options {
        builtin: false,
        time_limit: Duration::from_millis(50),
        ..Options::default()
    };
    let problems = match Engine::load(
        Policies {
            modules,
            ..Policies::default()
        },
        Config::default(),
        &options,
    ) {
        Ok(engine) => {
            judge(
                &engine,
                &[object([
                    ("apiVersion", "v1".into()),
                    ("kind", "Pod".into()),
                ])],
            )
            .errors
        }
        Err(problems) => problems,
    };
    assert!(problems.iter().all(|problem| !problem.message.is_empty()));
}

/// The first three bytes choose an edit of the rest. It is made exactly, or the text stays as it was.
pub fn fix(bytes: &[u8]) {
    let [op, place, value, rest @ ..] = bytes else {
        return;
    };
    let Ok(text) = str::from_utf8(rest) else {
        return;
    };
    let [(ref range, syntax)] = yaml::split(text)[..] else {
        return;
    };
    let text = &text[range.clone()];
    let Ok(old) = yaml::read(text, 0..text.len(), syntax) else {
        return;
    };
    let mut places = paths(&old, FieldPath::default());
    let path = places.swap_remove(usize::from(*place) % places.len());
    let nested = object([
        ("key", "a: b".into()),
        ("list", array([1i64.into(), Value::new_object()])),
    ]);
    let value = [
        "yes".into(),
        "two\nlines".into(),
        array([nested.clone()]),
        nested,
    ][usize::from(*value % 4)]
    .clone();
    let edit = match op % 5 {
        0 => Edit {
            op: Operation::Set,
            path: path.key("added"),
            value,
        },
        _ if path.0.is_empty() => return,
        1 => Edit {
            op: Operation::Set,
            path,
            value,
        },
        2 => Edit {
            op: Operation::Append,
            path,
            value,
        },
        3 => Edit {
            op: Operation::Remove,
            path,
            value: Value::Undefined,
        },
        _ => Edit {
            op: Operation::Rename,
            path,
            value: "renamed".into(),
        },
    };
    let request = Request {
        object: &FieldPath::default(),
        edits: std::slice::from_ref(&edit),
    };
    match document::fix(text, syntax, &[request]) {
        (fixed, fates) if fates == [Fate::Made] => {
            assert_eq!(
                yaml::read(&fixed, 0..fixed.len(), syntax).ok(),
                edit.apply(&old).ok()
            )
        }
        (kept, _) => assert_eq!(kept, text),
    }
}

/// `testdata/fuzz/TARGET` holds a seed, and each input that once broke the target.
#[test]
fn past_finds_stay_mended() {
    type Target = fn(&[u8]);
    let targets: [(&str, Target); 5] = [
        ("manifest", manifest),
        ("quantity", quantity),
        ("review", review),
        ("rego", rego),
        ("fix", fix),
    ];
    for (name, target) in targets {
        for file in std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("testdata/fuzz")
            .join(name)
            .read_dir()
            .unwrap()
        {
            let path = file.unwrap().path();
            println!("{}", path.display());
            run(target, &std::fs::read(path).unwrap());
        }
    }
}
