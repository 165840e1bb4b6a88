//! Tells whether rules read `input` as a Gatekeeper template does, or as a manifest.
//!
//! `input` is followed through assignments to variables and through the arguments of functions. A
//! use that cannot be followed counts as a read of the whole input.

use std::collections::{BTreeMap, BTreeSet};

use super::tree::{Callee, Claim, Definition, Node, RuleId, Term, Var};
use crate::model::Fields;

/// Functions that permute their arguments could otherwise be visited exponentially often.
const MOST_CALLS_FOLLOWED: usize = 10_000;

/// What a term is known to stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Input,
    /// The key `review`, or a path that starts with it.
    ReviewKey,
    /// The key `parameters`, or a path that starts with it.
    ParametersKey,
    Unknown,
}

/// A call of a function that is handed the whole input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CallWithInput {
    function: RuleId,
    args: Vec<Meaning>,
}

/// The parts of `input` that some rules read.
#[derive(Debug, Default)]
pub struct InputUse {
    pub review: bool,
    pub parameters: bool,
    /// Any other field, or the input as a whole.
    pub other: bool,
    /// The calls whose reads are not counted until `follow_calls`.
    calls: Vec<CallWithInput>,
}

impl InputUse {
    /// Counts what one definition reads.
    pub fn add_definition(&mut self, definition: &Definition) {
        self.add_call_of(definition, &[]);
    }

    pub fn add(&mut self, other: &Self) {
        self.review |= other.review;
        self.parameters |= other.parameters;
        self.other |= other.other;
        self.calls.extend_from_slice(&other.calls);
    }

    /// Counts what is read by each function that is handed the input, at any depth.
    pub fn follow_calls(&mut self, definitions: &[Vec<Definition>]) {
        let mut followed = BTreeSet::new();
        while let Some(call) = self.calls.pop() {
            if followed.contains(&call) {
                continue;
            }
            if followed.len() == MOST_CALLS_FOLLOWED {
                self.other = true;
                return;
            }
            for definition in &definitions[call.function] {
                self.add_call_of(definition, &call.args);
            }
            followed.insert(call);
        }
    }

    /// Every mention of the input has to be explained as an alias, an argument or a read of a
    /// template's field. Any mention that is left over is some other use.
    fn add_call_of(&mut self, definition: &Definition, args: &[Meaning]) {
        let mut variables = Variables::default();
        let mut explained = 0;
        for (index, meaning) in args.iter().enumerate() {
            let is_input = *meaning == Meaning::Input;
            match definition.params.get(index) {
                Some(Term::Var(var)) if *meaning != Meaning::Unknown => {
                    variables.meanings.insert(*var, *meaning);
                    explained += usize::from(is_input);
                }
                _ => self.other |= is_input,
            }
        }
        variables.add_aliases(definition);
        let mut mentions = 0;
        definition.walk(&mut |node, _| {
            mentions += usize::from(matches!(node, Node::Term(term) if variables.is_input(term)));
            explained += self.explain(node, &variables);
        });
        self.other |= mentions > explained;
    }

    /// Notes what a node does with the input, and returns how many mentions of it that explains.
    fn explain(&mut self, node: Node, variables: &Variables) -> usize {
        match node {
            Node::Term(Term::Ref(base, keys)) if variables.is_input(base) => {
                self.read_field(variables.meaning(&keys[0]))
            }
            Node::Term(Term::Call(Callee::Builtin(name), args)) if name == "object.get" => {
                match &args[..] {
                    [object, key, ..] if variables.is_input(object) => {
                        self.read_field(variables.meaning(key))
                    }
                    _ => 0,
                }
            }
            Node::Term(Term::Call(Callee::Function(function), args)) => {
                let inputs = args.iter().filter(|arg| variables.is_input(arg)).count();
                if inputs > 0 {
                    self.calls.push(CallWithInput {
                        function: *function,
                        args: args.iter().map(|arg| variables.meaning(arg)).collect(),
                    });
                }
                inputs
            }
            _ => match assignment(node) {
                Some((left, right)) if variables.is_input(left) && variables.is_input(right) => 2,
                _ => 0,
            },
        }
    }

    fn read_field(&mut self, key: Meaning) -> usize {
        match key {
            Meaning::ReviewKey => self.review = true,
            Meaning::ParametersKey => self.parameters = true,
            Meaning::Input | Meaning::Unknown => self.other = true,
        }
        1
    }
}

/// What the variables of one definition are known to stand for.
#[derive(Default)]
struct Variables {
    meanings: BTreeMap<Var, Meaning>,
}

impl Variables {
    /// Marks each variable that is assigned the input, directly or through other variables.
    fn add_aliases(&mut self, definition: &Definition) {
        let mut pending = Vec::new();
        let mut equals = BTreeMap::<Var, Vec<Var>>::new();
        definition.walk(&mut |node, _| {
            let Some((left, right)) = assignment(node) else {
                return;
            };
            for pair in [(left, right), (right, left)] {
                match pair {
                    (Term::Var(var), other) if self.is_input(other) => pending.push(*var),
                    (Term::Var(var), Term::Var(other)) => {
                        equals.entry(*var).or_default().push(*other);
                    }
                    _ => {}
                }
            }
        });
        while let Some(var) = pending.pop() {
            self.meanings.insert(var, Meaning::Input);
            pending.extend(equals.remove(&var).unwrap_or_default());
        }
    }

    fn is_input(&self, term: &Term) -> bool {
        matches!(term, Term::Input | Term::Var(_)) && self.meaning(term) == Meaning::Input
    }

    fn meaning(&self, term: &Term) -> Meaning {
        let first_key = match term {
            Term::Input => return Meaning::Input,
            Term::Var(var) => return self.meanings.get(var).copied().unwrap_or(Meaning::Unknown),
            Term::Array(path) => path.first().and_then(Term::text),
            Term::Const(key) => key.items().first().unwrap_or(key).text(),
            _ => None,
        };
        match first_key {
            Some("review") => Meaning::ReviewKey,
            Some("parameters") => Meaning::ParametersKey,
            _ => Meaning::Unknown,
        }
    }
}

/// The two sides of `:=` or `=`.
fn assignment(node: Node<'_>) -> Option<(&Term, &Term)> {
    let Node::Statement(statement) = node else {
        return None;
    };
    match &statement.claim {
        Claim::Assign(left, right) | Claim::Unify(left, right) if !statement.negated => {
            Some((left, right))
        }
        _ => None,
    }
}
