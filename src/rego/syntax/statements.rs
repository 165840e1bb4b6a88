//! Parses bodies and their statements.

use super::parser::Parser;
use super::tokens::Kind;
use crate::rego::ast::{Compiled, Expr, Replacement, Statement, Target, Term, With, compile_error};

impl Parser<'_> {
    pub fn block(&mut self) -> Compiled<Vec<Statement>> {
        self.expect("{")?;
        self.statements("}")
    }

    /// The statements up to this closing symbol, which is taken too.
    pub fn statements(&mut self, close: &str) -> Compiled<Vec<Statement>> {
        if self.peek_text() == close {
            return compile_error(self.peek().line, "a body cannot be empty");
        }
        let mut body = Vec::new();
        loop {
            body.push(self.nested(Self::statement)?);
            let is_separated = self.eat(";") || self.peek().starts_line;
            if self.eat(close) {
                return Ok(body);
            }
            if !is_separated || self.peek().kind == Kind::End {
                return self.expected(&format!("`{close}`, `;` or a new line"));
            }
        }
    }

    pub fn statement(&mut self) -> Compiled<Statement> {
        let line = self.peek().line;
        let negated = self.eat_keyword("not");
        let expr = self.expr()?;
        if negated && !matches!(expr, Expr::Term(_) | Expr::Unify(..)) {
            return compile_error(
                line,
                "`not` cannot stand before `some`, `every` or an assignment",
            );
        }
        let with = self.with_modifiers()?;
        Ok(Statement {
            line,
            negated,
            expr,
            with,
        })
    }

    fn expr(&mut self) -> Compiled<Expr> {
        let next = self.ahead(1);
        if next.kind == Kind::Word && !next.starts_line && self.eat("every") {
            return self.every();
        }
        if self.eat_keyword("some") {
            return self.some();
        }
        let left = self.pair_or_expression()?;
        if self.eat(":=") {
            Ok(Expr::Assign(left, self.pair_or_expression()?))
        } else if self.eat("=") {
            Ok(Expr::Unify(left, self.pair_or_expression()?))
        } else {
            Ok(Expr::Term(left))
        }
    }

    pub fn with_modifiers(&mut self) -> Compiled<Vec<With>> {
        let mut modifiers = Vec::new();
        while self.eat_keyword("with") {
            let target = Target::Name(self.path()?);
            self.expect("as")?;
            let replacement = Replacement::Value(self.expression()?);
            modifiers.push(With {
                target,
                replacement,
            });
        }
        Ok(modifiers)
    }

    fn every(&mut self) -> Compiled<Expr> {
        let mut key = Term::wildcard();
        let mut value = Term::Name(self.name()?);
        if self.eat(",") {
            key = value;
            value = Term::Name(self.name()?);
        }
        self.expect("in")?;
        let domain = self.relation()?;
        let body = self.block()?;
        Ok(Expr::Every {
            key,
            value,
            domain,
            body,
        })
    }

    fn some(&mut self) -> Compiled<Expr> {
        let line = self.peek().line;
        let mut terms = vec![self.relation()?];
        while self.eat(",") {
            terms.push(self.relation()?);
        }
        if terms.len() <= 2 && self.eat("in") {
            let value = terms.pop().unwrap_or_else(Term::wildcard);
            let key = terms.pop().unwrap_or_else(Term::wildcard);
            let domain = self.relation()?;
            return Ok(Expr::SomeIn { key, value, domain });
        }
        let names = terms.into_iter().map(|term| match term {
            Term::Name(name) => Ok(name),
            _ => compile_error(line, "`some` takes names, or `some x in xs`"),
        });
        names.collect::<Compiled<_>>().map(Expr::SomeVars)
    }
}
