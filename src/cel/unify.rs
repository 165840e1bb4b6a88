//! Infers type parameters, with the API server's rules for which type may stand for which.

use super::types::Type;

#[derive(Default)]
pub struct Inference {
    /// What each parameter stands for so far.
    bindings: Vec<Option<Type>>,
    /// The earlier bindings, for taking back an attempt that fails.
    undo: Vec<(usize, Option<Type>)>,
}

impl Inference {
    pub fn fresh(&mut self) -> Type {
        self.bindings.push(None);
        Type::Parameter(self.bindings.len() - 1)
    }

    /// The type with what is known of its parameters filled in.
    pub fn resolved(&self, of: &Type) -> Type {
        of.rewritten(&|part| Some(self.resolved(self.binding(part)?)))
    }

    /// As `resolved`, and what is still open is `dyn`.
    pub fn settled(&self, of: &Type) -> Type {
        let resolved = self.resolved(of);
        resolved.rewritten(&|part| matches!(part, Type::Parameter(_)).then_some(Type::Dyn))
    }

    /// Whether each type fits the one at its place. If not, nothing is learnt.
    pub fn fit(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        self.undo.clear();
        let fits = self.fit_each(given, wanted);
        while !fits && let Some((parameter, earlier)) = self.undo.pop() {
            self.bindings[parameter] = earlier;
        }
        fits
    }

    pub fn fit_one(&mut self, given: &Type, wanted: &Type) -> bool {
        self.fit(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    /// The type of a collection's members, of which these are two.
    pub fn join(&mut self, first: &Type, second: &Type) -> Type {
        if self.fit_one(first, second) {
            most_general(first, second).clone()
        } else {
            Type::Dyn
        }
    }

    fn binding(&self, of: &Type) -> Option<&Type> {
        match of {
            Type::Parameter(parameter) => self.bindings[*parameter].as_ref(),
            _ => None,
        }
    }

    fn fit_each(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        let mut pairs = given.iter().zip(wanted);
        given.len() == wanted.len() && pairs.all(|(given, wanted)| self.fits(given, wanted))
    }

    fn fits(&mut self, given: &Type, wanted: &Type) -> bool {
        if let Type::Parameter(parameter) = wanted {
            if self.bind(*parameter, given) {
                return true;
            }
            if self.bindings[*parameter].is_some() {
                return false;
            }
        }
        match (given, wanted) {
            (Type::Parameter(parameter), _) => self.bind(*parameter, wanted),
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (_, Type::Parameter(_)) => false,
            (Type::Named("null_type", _), other) | (other, Type::Named("null_type", _)) => {
                other.is_nullable()
            }
            (Type::Named(name, given), Type::Named(other, wanted)) => {
                name == other && self.fit_each(given, wanted)
            }
            _ => given == wanted,
        }
    }

    fn bind(&mut self, parameter: usize, to: &Type) -> bool {
        if *to == Type::Parameter(parameter) {
            return true;
        }
        let earlier = self.bindings[parameter].clone();
        let binding = match &earlier {
            Some(earlier) if earlier == to => return true,
            Some(earlier) if self.fits(to, earlier) => most_general(to, earlier),
            Some(_) => return false,
            None => to,
        };
        if self.occurs(parameter, binding) {
            return earlier.is_some();
        }
        let replaced = self.bindings[parameter].replace(binding.clone());
        self.undo.push((parameter, replaced));
        true
    }

    fn occurs(&self, parameter: usize, within: &Type) -> bool {
        let mut parts = self.binding(within).into_iter().chain(within.parameters());
        *within == Type::Parameter(parameter) || parts.any(|part| self.occurs(parameter, part))
    }
}

fn most_general<'a>(first: &'a Type, second: &'a Type) -> &'a Type {
    if is_as_general(first, second) {
        first
    } else {
        second
    }
}

fn is_as_general(first: &Type, second: &Type) -> bool {
    match (first, second) {
        (Type::Dyn | Type::Parameter(_), _) => true,
        (Type::Named(name, parts), Type::Named(other, others)) => {
            let mut pairs = parts.iter().zip(others);
            name == other && pairs.all(|(part, other)| is_as_general(part, other))
        }
        _ => first == second,
    }
}
