//! What must hold of our parsers on any bytes. `.fuzz/` feeds these targets. No part of this is a
//! stable interface.

mod builtins;
mod edits;
mod parsers;
mod paths;
mod whole;

/// It panics if it finds a fault.
pub type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 12] = [
    // Each of these runs one parser alone, and so runs it far more often.
    ("yaml", parsers::yaml),
    ("quantity", parsers::quantity),
    ("selector", parsers::selector),
    ("rego", parsers::rego),
    ("regex", builtins::regex),
    ("glob", builtins::glob),
    ("sprintf", builtins::sprintf),
    ("time", builtins::time),
    ("fix", edits::fix),
    // These take the bytes all the way through the engine.
    ("manifest", whole::manifest),
    ("review", whole::review),
    ("policy", whole::policy),
];

pub fn target(name: &str) -> Option<Target> {
    let mut targets = TARGETS.into_iter();
    targets.find_map(|(own, target)| (own == name).then_some(target))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::TARGETS;
    use crate::model::limits::STACK_BYTES;

    /// `testdata/fuzz/TARGET` holds a seed, and each input that once broke the target.
    #[test]
    fn past_finds_stay_mended() {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(run_stored_inputs).unwrap().join().unwrap();
    }

    fn run_stored_inputs() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/fuzz");
        for (name, target) in TARGETS {
            for file in folder.join(name).read_dir().unwrap() {
                let path = file.unwrap().path();
                println!("{}", path.display());
                target(&std::fs::read(path).unwrap());
            }
        }
    }
}
