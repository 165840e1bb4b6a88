//! What the index keeps of a planned rule.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::{Value, stored};
use crate::rego::ast::{Callee, Collection, Definition, Expr, RuleId, Statement, Term, Var};
use crate::rego::builtins::{self, Builtin, TypeSet};
use crate::rego::host::HostName;
use crate::rego::options::Link;
use crate::rego::origin::{Document, Origin, Origins};

/// These two bound the stack that a lookup takes.
const MOST_CONDITIONS: usize = 24;
const DEEPEST_OPERAND: usize = 8;
/// They may give a collection, and cost too little for a second call by regorus to matter.
const CHEAP_BUILTINS: [&str; 7] = [
    "object.get",
    "min",
    "max",
    "array.slice",
    "minus",
    "and",
    "or",
];

#[derive(Default, Serialize, Deserialize)]
pub struct IndexedRule {
    pub(super) definitions: Vec<IndexedDefinition>,
    pub(super) default: Option<IndexedDefinition>,
    /// Its definitions cannot disagree, so the first that holds settles it.
    pub(super) has_one_value: bool,
    /// It is written `f()`. Its value is not cached, so regorus would work it out again.
    pub(super) is_call: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IndexedDefinition {
    pub variables: usize,
    pub params: Vec<Var>,
    pub branches: Vec<IndexedBranch>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IndexedBranch {
    pub conditions: Vec<Condition>,
    pub value: Operand,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Condition {
    Test { negated: bool, operand: Operand },
    Assign(Var, Operand),
    Some(Loop),
    Every(Loop, Vec<Condition>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Loop {
    pub key: Var,
    pub value: Var,
    pub domain: Operand,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Operand {
    Constant(#[serde(with = "stored")] Value),
    Variable(Var),
    Input,
    Rule(RuleId),
    /// An index into `Tables::documents`.
    Document(usize),
    Field(Box<Operand>, Vec<Operand>),
    /// A builtin that gives a scalar, or is one of `CHEAP_BUILTINS`.
    Builtin(&'static Builtin, Vec<Operand>),
    Host(HostName, Vec<Operand>),
    /// An array that is a call's argument or a set's member, such as a path.
    Array(Vec<Operand>),
    /// An object in such a place, such as a query: its constant keys, and their values.
    Object(#[serde(with = "stored::list")] Vec<Value>, Vec<Operand>),
    Function(RuleId, Vec<Operand>),
    /// A set comprehension, with its head.
    Members(Box<Operand>, Vec<Condition>),
    /// Another comprehension, which is this empty collection if its conditions never hold.
    Comprehension(#[serde(with = "stored")] Value, Vec<Condition>),
    /// Only regorus can tell its value. It has none if one of these parts has none.
    Opaque(Vec<Operand>),
}

impl IndexedRule {
    pub fn definition_count(&self) -> usize {
        self.definitions.len()
    }

    /// It only gives a name to what the host answers, as in `name := moorline.function(input)`.
    pub fn names_an_answer(&self) -> bool {
        let [IndexedDefinition { branches, .. }] = &self.definitions[..] else {
            return false;
        };
        let [branch] = &branches[..] else {
            return false;
        };
        branch.conditions.is_empty() && matches!(branch.value, Operand::Host(..))
    }
}

pub struct Indexer<'a> {
    pub origins: &'a Origins<'a>,
    pub link: &'a Link,
    pub documents: &'a [Document],
}

impl Indexer<'_> {
    pub fn rule(&self, definitions: &[Definition]) -> IndexedRule {
        let (defaults, others): (Vec<_>, Vec<_>) = definitions.iter().partition(|it| it.is_default);
        IndexedRule {
            definitions: others.iter().map(|it| self.definition(it)).collect(),
            default: defaults.first().map(|it| self.definition(it)),
            has_one_value: Definition::all_give_one_constant(&others),
            is_call: definitions.iter().any(|it| it.is_call),
        }
    }

    fn definition(&self, definition: &Definition) -> IndexedDefinition {
        let branches = definition.branches.iter().map(|branch| IndexedBranch {
            conditions: self.conditions(&branch.body, 0),
            value: if definition.is_member {
                self.member(&branch.value, 0)
            } else {
                self.operand(&branch.value, 0)
            },
        });
        IndexedDefinition {
            variables: definition.vars.len(),
            params: definition.params.iter().filter_map(Term::var).collect(),
            branches: branches.collect(),
        }
    }

    fn conditions(&self, body: &[Statement], depth: usize) -> Vec<Condition> {
        // Each level gets half as many, since the lookups of all levels are on the stack together.
        let most = MOST_CONDITIONS >> depth.min(DEEPEST_OPERAND);
        let mut conditions = Vec::new();
        for statement in body {
            let condition = (conditions.len() < most)
                .then(|| self.condition(statement, depth))
                .flatten()
                .unwrap_or_else(Condition::opaque);
            let is_last = condition.is_opaque();
            conditions.push(condition);
            if is_last {
                break;
            }
        }
        conditions
    }

    fn condition(&self, statement: &Statement, depth: usize) -> Option<Condition> {
        let looping = |key: &Term, value: &Term, domain| {
            Some(Loop {
                key: key.var()?,
                value: value.var()?,
                domain: self.operand(domain, depth),
            })
        };
        Some(match &statement.expr {
            Expr::Term(term) => Condition::Test {
                negated: statement.negated,
                operand: self.operand(term, depth),
            },
            Expr::Assign(target, term) => {
                Condition::Assign(target.var()?, self.operand(term, depth))
            }
            Expr::SomeIn { key, value, domain } => Condition::Some(looping(key, value, domain)?),
            Expr::Every {
                key,
                value,
                domain,
                body,
            } => Condition::Every(
                looping(key, value, domain)?,
                self.conditions(body, depth + 1),
            ),
            _ => return None,
        })
    }

    fn operand(&self, term: &Term, depth: usize) -> Operand {
        // The host is not asked where regorus is going to ask it anyway.
        let parts = || {
            let all = term.parts().map(|it| self.operand(it, depth + 1));
            all.take_while(|it| !matches!(it, Operand::Host(..)))
                .collect()
        };
        let arguments = || {
            term.parts()
                .map(|it| self.argument(it, depth + 1))
                .collect()
        };
        match term {
            Term::Const(value) => Operand::Constant(value.clone()),
            Term::Var(var) => Operand::Variable(*var),
            Term::Input => Operand::Input,
            Term::Data(pattern) => self.data(pattern),
            _ if depth >= DEEPEST_OPERAND => Operand::Opaque(Vec::new()),
            Term::Ref(base, _) if self.origins.is_stored(base) => Operand::Opaque(parts()),
            Term::Ref(base, keys) => Operand::Field(
                Box::new(self.operand(base, depth + 1)),
                keys.iter().map(|it| self.operand(it, depth + 1)).collect(),
            ),
            Term::Comprehension(Collection::Set, head, body) => Operand::Members(
                Box::new(self.operand(head, depth + 1)),
                self.conditions(body, depth + 1),
            ),
            Term::Comprehension(collection, _, body) => {
                Operand::Comprehension(empty(*collection), self.conditions(body, depth + 1))
            }
            // Its arguments are evaluated under other inputs.
            Term::Call(Callee::With(_), _) => Operand::Opaque(Vec::new()),
            Term::Call(callee, _) if self.origins.is_mocked(callee) => Operand::Opaque(parts()),
            Term::Call(Callee::Function(id), _) => Operand::Function(*id, arguments()),
            Term::Call(Callee::Builtin(name), _) if let Some(builtin) = indexed_builtin(name) => {
                Operand::Builtin(builtin, arguments())
            }
            Term::Call(Callee::Builtin(name), _)
                if let Some(host) = self.link.host_function(name) =>
            {
                Operand::Host(HostName(host.name), arguments())
            }
            _ => Operand::Opaque(parts()),
        }
    }

    /// A call's argument. The index builds it if it is an array or an object of one level.
    fn argument(&self, term: &Term, depth: usize) -> Operand {
        self.literal(term, depth, Self::operand)
    }

    /// A set's member. The index builds its arrays and objects at every level.
    fn member(&self, term: &Term, depth: usize) -> Operand {
        self.literal(term, depth, Self::member)
    }

    fn literal(
        &self,
        term: &Term,
        depth: usize,
        item: fn(&Self, &Term, usize) -> Operand,
    ) -> Operand {
        let item = |term| item(self, term, depth + 1);
        match term {
            _ if depth > DEEPEST_OPERAND => self.operand(term, depth),
            Term::Array(items) => Operand::Array(items.iter().map(item).collect()),
            Term::Object(fields) if let Some(keys) = distinct_constant_keys(fields) => {
                Operand::Object(keys, fields.iter().map(|(_, value)| item(value)).collect())
            }
            _ => self.operand(term, depth),
        }
    }

    fn data(&self, pattern: &[Option<String>]) -> Operand {
        match self.origins.of(pattern) {
            Origin::Constant(value) => Operand::Constant(value),
            Origin::Rule(id, keys) if keys.is_empty() => Operand::Rule(id),
            Origin::Rule(id, keys) => {
                let keys = keys.into_iter().map(|key| Operand::Constant(key.into()));
                Operand::Field(Box::new(Operand::Rule(id)), keys.collect())
            }
            Origin::Document => {
                let wanted = self.origins.document(pattern);
                let index = self.documents.iter().position(|it| *it == wanted);
                index.map_or(Operand::Opaque(Vec::new()), Operand::Document)
            }
        }
    }
}

impl Condition {
    fn opaque() -> Self {
        Self::Test {
            negated: false,
            operand: Operand::Opaque(Vec::new()),
        }
    }

    /// No lookup gets past it.
    fn is_opaque(&self) -> bool {
        let operand = match self {
            Self::Test {
                negated: true,
                operand,
            } => {
                return matches!(operand, Operand::Opaque(parts) if parts.is_empty());
            }
            Self::Test { operand, .. } | Self::Assign(_, operand) => operand,
            Self::Some(each) | Self::Every(each, _) => &each.domain,
        };
        matches!(operand, Operand::Opaque(_))
    }
}

fn indexed_builtin(name: &str) -> Option<&'static Builtin> {
    let builtin = builtins::find(name)?;
    let is_cheap =
        CHEAP_BUILTINS.contains(&name) || !builtin.result().overlaps(TypeSet::COLLECTION);
    (is_cheap && !builtin.varies()).then_some(builtin)
}

fn distinct_constant_keys(fields: &[(Term, Term)]) -> Option<Vec<Value>> {
    let keys = fields.iter().map(|(key, _)| key.constant().cloned());
    let keys: Vec<Value> = keys.collect::<Option<_>>()?;
    (BTreeSet::from_iter(&keys).len() == keys.len()).then_some(keys)
}

fn empty(collection: Collection) -> Value {
    match collection {
        Collection::Array => Value::new_array(),
        Collection::Set => Value::new_set(),
        Collection::Object => Value::new_object(),
    }
}
