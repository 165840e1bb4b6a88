//! OPA's grammar. Rego v0 and v1 are read by one parser: `if`, `contains`, `in` and `every` are keywords only where
//! a name could not stand, and a head means the same in both.

mod terms;
mod tokens;

use std::collections::{HashSet, VecDeque};

use super::Source;
use super::tree::*;
use crate::model::limits::{MIB, POLICY_BYTES};
pub use terms::every_value;
use tokens::{Kind, Token};

const RESERVED: [&str; 11] = [
    "as", "default", "else", "false", "import", "not", "null", "package", "some", "true", "with",
];

type Parsed<T> = Result<T, Mistake>;

pub fn module(source: &Source, index: usize) -> Parsed<(Module, Vec<Definition>)> {
    if source.text.len() > POLICY_BYTES {
        return mistake(
            source.lines_before + 1,
            format!("larger than the limit of {} MiB", POLICY_BYTES / MIB),
        );
    }
    let (tokens, annotations) = tokens::scan(&source.text, source.lines_before)?;
    let mut parser = Parser {
        tokens,
        at: 0,
        annotations: annotations.into(),
        depth: 0,
        deepest: 0,
        unions: HashSet::new(),
    };
    let annotations = parser.annotations();
    parser.expect("package")?;
    let package = parser.path()?;
    let (mut imports, mut definitions) = (Vec::new(), Vec::new());
    while parser.peek().kind != Kind::End {
        if parser.eat_keyword("import") {
            imports.extend(parser.import()?);
        } else if !parser.eat(";") {
            parser.rule(index, &mut definitions)?;
        }
    }
    let (file, namespace) = (source.file.clone(), source.namespace.clone());
    Ok((
        Module {
            file,
            package,
            annotations,
            imports,
            namespace,
        },
        definitions,
    ))
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    annotations: VecDeque<Annotation>,
    depth: usize,
    /// The depth of the deepest part of the term being read, which each operator pushes down.
    deepest: usize,
    /// Each `|` that turned out not to start a comprehension, so that none is tried twice.
    unions: HashSet<usize>,
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    /// The next word or symbol, and nothing for a string or a number.
    fn sign(&self) -> &'a str {
        let token = self.peek();
        if matches!(token.kind, Kind::Word | Kind::Symbol) {
            token.text
        } else {
            ""
        }
    }

    fn eat(&mut self, sign: &str) -> bool {
        let found = self.sign() == sign;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.eat(sign) {
            Ok(())
        } else {
            self.expected(&format!("`{sign}`"))
        }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let token = self.peek();
        let (line, found) = match token.kind {
            Kind::End => (
                self.tokens[self.at.saturating_sub(1)].line,
                "the end of the file".to_owned(),
            ),
            Kind::Word | Kind::Symbol | Kind::Number => (token.line, format!("`{}`", token.text)),
            _ => (token.line, "a string".to_owned()),
        };
        mistake(line, format!("expected {what}, found {found}"))
    }

    /// A keyword that is not the start of a reference such as `default.x`.
    fn eat_keyword(&mut self, word: &str) -> bool {
        !self.starts_reference() && self.eat(word)
    }

    fn starts_reference(&self) -> bool {
        let next = self.ahead(1);
        next.glued && next.kind == Kind::Symbol && next.text == "."
    }

    fn annotations(&mut self) -> Vec<Annotation> {
        let line = self.peek().line;
        let before = self
            .annotations
            .iter()
            .take_while(|annotation| annotation.line < line)
            .count();
        self.annotations.drain(..before).collect()
    }

    fn name(&mut self) -> Parsed<String> {
        let token = self.peek();
        if token.kind != Kind::Word || (RESERVED.contains(&token.text) && !self.starts_reference())
        {
            return self.expected("a name");
        }
        self.at += 1;
        Ok(token.text.to_owned())
    }

    fn path(&mut self) -> Parsed<Vec<String>> {
        let (line, name) = (self.peek().line, self.name()?);
        let path = Term::Name(name).indexed(self.keys()?).dotted();
        path.map_or_else(
            || mistake(line, "every part of this path must be a name or a string"),
            Ok,
        )
    }

    fn import(&mut self) -> Parsed<Option<Import>> {
        let (line, path) = (self.peek().line, self.path()?);
        let alias = if self.eat("as") {
            self.name()?
        } else {
            path[path.len() - 1].clone()
        };
        match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["rego", "v1"]
            | ["future", "keywords"]
            | ["future", "keywords", "if" | "in" | "contains" | "every"] => Ok(None),
            ["data" | "input", ..] => Ok(Some(Import { alias, path })),
            ["rego" | "future", ..] => {
                mistake(line, format!("import {} is not supported", path.join(".")))
            }
            _ => mistake(
                line,
                format!(
                    "an import starts with data or input: try `import data.{}`",
                    path.join(".")
                ),
            ),
        }
    }

    fn rule(&mut self, module: usize, definitions: &mut Vec<Definition>) -> Parsed<()> {
        let (line, annotations) = (self.peek().line, self.annotations());
        let is_default = self.eat_keyword("default");
        let (first, mut keys) = (self.name()?, self.keys()?);
        let is_call = self.peek().glued && self.eat("(");
        let params = if is_call {
            self.items(")", Vec::new())?
        } else {
            Vec::new()
        };
        let next = self.ahead(1);
        let starts_function = self.peek().starts_line && next.glued && next.text == "(";
        let mut is_member = !is_call && !starts_function && self.eat("contains");
        let mut value = if is_member {
            Some(self.expression()?)
        } else {
            self.assigned()?
        };
        if value.is_none() && !is_call && keys.len() == 1 && self.sign() != "if" {
            (is_member, value) = (true, keys.pop());
        }
        let body = self.rule_body()?;
        if body.is_none() && value.is_none() && !is_call && keys.is_empty() {
            return self.expected(&format!("a value or a body for the rule {first}"));
        }
        let constant = keys.iter().take_while(|key| key.text().is_some()).count();
        let names = keys
            .drain(..constant)
            .filter_map(|key| key.text().map(str::to_owned));
        let name: Vec<_> = std::iter::once(first).chain(names).collect();
        if is_call && !keys.is_empty() {
            return mistake(line, "a function's name cannot hold a variable");
        }
        if is_default && (body.is_some() || is_member || value.is_none() || !keys.is_empty()) {
            return mistake(line, "a default rule is written `default name := value`");
        }
        let value = value.unwrap_or(Term::Const(true.into()));
        let mut branches = vec![Branch {
            line,
            value,
            body: body.unwrap_or_default(),
        }];
        while self.sign() == "else" && !self.starts_reference() {
            let line = self.peek().line;
            if is_member || is_default || !keys.is_empty() {
                return mistake(
                    line,
                    "else cannot follow a default rule or one that builds a set or an object",
                );
            }
            self.at += 1;
            let value = self.assigned()?.unwrap_or(Term::Const(true.into()));
            branches.push(Branch {
                line,
                value,
                body: self.rule_body()?.unwrap_or_default(),
            });
        }
        let vars = Vec::new();
        let head = Definition {
            module,
            line,
            name,
            keys,
            params,
            is_call,
            is_member,
            is_default,
            branches,
            annotations,
            vars,
        };
        let mut chained = Vec::new();
        while self.sign() == "{" {
            let line = self.peek().line;
            let branches = vec![Branch {
                line,
                value: head.branches[0].value.clone(),
                body: self.block()?,
            }];
            let (name, keys, params) = (head.name.clone(), head.keys.clone(), head.params.clone());
            let (annotations, vars) = (head.annotations.clone(), Vec::new());
            chained.push(Definition {
                line,
                name,
                keys,
                params,
                branches,
                annotations,
                vars,
                ..head
            });
        }
        definitions.push(head);
        definitions.append(&mut chained);
        Ok(())
    }

    fn assigned(&mut self) -> Parsed<Option<Term>> {
        (self.eat(":=") || self.eat("="))
            .then(|| self.pair_or_expression())
            .transpose()
    }

    fn rule_body(&mut self) -> Parsed<Option<Vec<Statement>>> {
        if !self.eat_keyword("if") {
            return (self.sign() == "{").then(|| self.block()).transpose();
        }
        if self.sign() != "{" {
            return Ok(Some(vec![self.statement()?]));
        }
        // The brace may also open a set or an object: `if {"a", "b"}[x]`.
        let start = self.at;
        let block = self.block();
        let continues = self.operator().is_some()
            || self.sign() == "="
            || (self.peek().glued && self.sign() == "[");
        if block.is_ok() && !continues {
            return block.map(Some);
        }
        self.at = start;
        match self.statement() {
            Ok(Statement {
                claim: Claim::Holds(Term::Const(_)),
                ..
            })
            | Err(_) => block.map(Some),
            Ok(statement) => Ok(Some(vec![statement])),
        }
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.expect("{")?;
        self.statements("}")
    }

    fn statements(&mut self, close: &str) -> Parsed<Vec<Statement>> {
        if self.sign() == close {
            return mistake(self.peek().line, "a body cannot be empty");
        }
        let mut body = Vec::new();
        loop {
            body.push(self.nested(Self::statement)?);
            let separated = self.eat(";") || self.peek().starts_line;
            if self.eat(close) {
                return Ok(body);
            }
            if !separated || self.peek().kind == Kind::End {
                return self.expected(&format!("`{close}`, `;` or a new line"));
            }
        }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let line = self.peek().line;
        let negated = self.eat_keyword("not");
        let is_every = self.sign() == "every"
            && self.ahead(1).kind == Kind::Word
            && !self.ahead(1).starts_line;
        let claim = if is_every {
            self.every()?
        } else if self.eat_keyword("some") {
            self.some()?
        } else {
            let left = self.pair_or_expression()?;
            if self.eat(":=") {
                Claim::Assign(left, self.pair_or_expression()?)
            } else if self.eat("=") {
                Claim::Unify(left, self.pair_or_expression()?)
            } else {
                Claim::Holds(left)
            }
        };
        if negated && !matches!(claim, Claim::Holds(_) | Claim::Unify(..)) {
            return mistake(
                line,
                "`not` cannot stand before `some`, `every` or an assignment",
            );
        }
        Ok(Statement {
            line,
            negated,
            claim,
            with: self.modifiers()?,
        })
    }

    fn modifiers(&mut self) -> Parsed<Vec<With>> {
        let mut with = Vec::new();
        while self.eat_keyword("with") {
            let target = Target::Name(self.path()?);
            self.expect("as")?;
            with.push(With {
                target,
                replacement: Replacement::Value(self.expression()?),
            });
        }
        Ok(with)
    }

    fn every(&mut self) -> Parsed<Claim> {
        self.at += 1;
        let first = Term::Name(self.name()?);
        let (key, value) = if self.eat(",") {
            (first, Term::Name(self.name()?))
        } else {
            (Term::wildcard(), first)
        };
        self.expect("in")?;
        Ok(Claim::Every {
            key,
            value,
            domain: self.relation()?,
            body: self.block()?,
        })
    }

    fn some(&mut self) -> Parsed<Claim> {
        let line = self.peek().line;
        let mut terms = vec![self.relation()?];
        while self.eat(",") {
            terms.push(self.relation()?);
        }
        if terms.len() <= 2 && self.eat("in") {
            let mut last = || terms.pop().unwrap_or_else(Term::wildcard);
            let (value, key) = (last(), last());
            return Ok(Claim::Member {
                key,
                value,
                domain: self.relation()?,
            });
        }
        let names = terms.into_iter().map(|term| match term {
            Term::Name(name) => Ok(name),
            _ => mistake(line, "`some` takes names, or `some x in xs`"),
        });
        names.collect::<Parsed<_>>().map(Claim::Declare)
    }
}
