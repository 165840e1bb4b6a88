//! The values of rules and documents. Each is worked out once, and regorus is asked only about the
//! definitions that the index does not rule out.

use super::Evaluator;
use crate::model::{Problem, Value};
use crate::rego::ast::RuleId;
use crate::rego::cache::{CacheKey, CachedValue};
use crate::rego::code::{Caching, Evaluated};
use crate::rego::documents;
use crate::rego::index::{Lookup, Sources, Undecided};
use crate::rego::rules::Shape;

impl Evaluator {
    pub(super) fn note_dependence(&self, on_entry: bool) {
        self.depends_on_entry.update(|known| known || on_entry);
    }

    /// The cached value, or else the computed one, which is then cached. Either way, the value that
    /// asked for this one depends on the entry if this one does.
    fn cached(&self, key: CacheKey, compute: impl FnOnce() -> Evaluated) -> Evaluated {
        if let Some(cached) = self.scope.borrow().cache.get(key) {
            self.note_dependence(cached.depends_on_entry);
            return Ok(cached.value.clone());
        }
        let outer = self.depends_on_entry.take();
        let result = compute();
        let depends_on_entry = self.depends_on_entry.get();
        self.note_dependence(outer);
        let value = result?;
        let cached = CachedValue {
            value: value.clone(),
            depends_on_entry,
        };
        self.scope.borrow_mut().cache.insert(key, cached);
        Ok(value)
    }

    /// The index settles a rule that is undefined, or that only names an answer of the host. Any
    /// other value comes from regorus.
    pub(super) fn rule(&self, id: RuleId) -> Evaluated {
        if self.can_follow(id) {
            let followed = self.read_rule(id)?;
            if matches!(followed, Value::Undefined) || self.code.index[id].names_an_answer() {
                return Ok(followed);
            }
        }
        self.evaluated_rule(id)
    }

    fn can_follow(&self, id: RuleId) -> bool {
        self.code.rules.all[id].shape == Shape::Complete
            && self.code.caching[id] == Caching::PerSession
    }

    fn lookup(&self) -> Lookup<'_> {
        Lookup {
            index: &self.code.index,
            input: self.input(),
            sources: self,
            effects: &self.effects,
            depth: &self.lookup_depth,
        }
    }

    fn evaluated_rule(&self, id: RuleId) -> Evaluated {
        match self.code.caching[id] {
            Caching::Never => self.compute_rule(id),
            // `with` can replace what an otherwise constant rule reads.
            Caching::Forever if self.outer_scopes.borrow().is_empty() => self.constant_rule(id),
            Caching::Forever | Caching::PerSession => {
                self.cached(CacheKey::Rule(id), || self.compute_rule(id))
            }
        }
    }

    fn constant_rule(&self, id: RuleId) -> Evaluated {
        if let Some(value) = self.worker.borrow().constant_rules.get(&id) {
            return Ok(value.clone());
        }
        let value = self.compute_rule(id)?;
        let mut worker = self.worker.borrow_mut();
        worker.constant_rules.insert(id, value.clone());
        Ok(value)
    }

    fn compute_rule(&self, id: RuleId) -> Evaluated {
        match self.code.rules.all[id].shape {
            Shape::Set => Ok(documents::set(&self.parts(id)?)),
            Shape::Object => documents::object(&self.code, id, &self.parts(id)?),
            Shape::Complete | Shape::Function => self.run_unit(id, None),
        }
    }

    fn parts(&self, id: RuleId) -> Result<Vec<Value>, Box<Problem>> {
        let lookup = self.lookup();
        let parts = 0..self.code.index[id].definition_count();
        parts.map(|part| self.part(&lookup, id, part)).collect()
    }

    fn part(&self, lookup: &Lookup, id: RuleId, part: usize) -> Evaluated {
        if !lookup.may_hold(id, part)? {
            return Ok(Value::Undefined);
        }
        self.run_unit(id, Some(part))
    }

    pub(super) fn document(&self, index: usize) -> Evaluated {
        // A document of one rule costs no more than that rule, which is cached itself.
        if self.code.tables.documents[index].rules.len() == 1 {
            return self.compute_document(index);
        }
        self.cached(CacheKey::Document(index), || self.compute_document(index))
    }

    pub(super) fn definition(&self, document: usize, definition: usize) -> Evaluated {
        let path = &self.code.tables.documents[document].path;
        let Some(id) = self.code.rules.plain_set(path) else {
            return self.document(document);
        };
        let members = self.part(&self.lookup(), id, definition)?;
        Ok(documents::set(&[members]))
    }

    fn compute_document(&self, index: usize) -> Evaluated {
        let document = &self.code.tables.documents[index];
        let replaced = self.scope.borrow().data.clone();
        if let Some(id) = document.sole_rule.filter(|_| replaced.is_empty()) {
            return self.rule(id);
        }
        documents::assemble(&self.code, document, &replaced, |id| self.rule(id))
    }
}

impl Sources for Evaluator {
    fn read_document(&self, index: usize) -> Evaluated {
        self.document(index)
    }

    fn ask_host(&self, function: &str, args: &[Value]) -> Result<Value, String> {
        self.call_host(function, args)
    }

    fn read_rule(&self, id: RuleId) -> Evaluated {
        let look_up = match self.code.rules.all[id].shape {
            _ if self.code.caching[id] != Caching::PerSession => return self.evaluated_rule(id),
            Shape::Complete => |lookup: &Lookup, id| lookup.follow(id, &[]),
            Shape::Set => |lookup: &Lookup, id| lookup.members(id),
            Shape::Object | Shape::Function => return self.evaluated_rule(id),
        };
        self.cached(CacheKey::Followed(id), || {
            match look_up(&self.lookup(), id) {
                Ok(value) => Ok(value),
                Err(Undecided::Opaque) => self.evaluated_rule(id),
                Err(Undecided::Failed(problem)) => Err(problem),
            }
        })
    }
}
