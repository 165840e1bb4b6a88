//! Parses terms and operators. An operator becomes a call of its builtin.

use super::parser::Parser;
use super::tokens::{Kind, too_deep};
use crate::model::Value;
use crate::model::limits::NESTING;
use crate::rego::ast::{Callee, Collection, Compiled, Statement, Term, compile_error};

/// The precedence of `in`, which is the lowest.
const MEMBERSHIP: u8 = 1;
/// The precedence of `==` and the other comparisons.
const RELATION: u8 = 2;
/// No float has this many digits before its point.
const MOST_DIGITS: usize = 400;

impl Parser<'_> {
    /// The next operator's builtin, and its precedence.
    pub fn operator(&self) -> Option<(&'static str, u8)> {
        let next = self.ahead(1);
        Some(match self.peek_text() {
            "in" if self.starts_reference() => return None,
            // A variable that is called `in` is being assigned.
            "in" if next.kind == Kind::Symbol && matches!(next.text, ":=" | "=") => return None,
            "in" => ("internal.member_2", MEMBERSHIP),
            "==" => ("equal", RELATION),
            "!=" => ("neq", RELATION),
            "<" => ("lt", RELATION),
            "<=" => ("lte", RELATION),
            ">" => ("gt", RELATION),
            ">=" => ("gte", RELATION),
            "|" => ("or", 3),
            "&" => ("and", 4),
            "+" => ("plus", 5),
            "-" => ("minus", 5),
            "*" => ("mul", 6),
            "/" => ("div", 6),
            "%" => ("rem", 6),
            _ => return None,
        })
    }

    /// Applies the operators that follow a term, as long as they have at least this precedence.
    fn operations(&mut self, mut left: Term, lowest: u8) -> Compiled<Term> {
        while let Some((name, precedence)) = self.operator()
            && precedence >= lowest
        {
            self.advance();
            self.deepen()?;
            let right = self.expression_from(precedence + 1)?;
            left = Term::builtin(name, vec![left, right]);
        }
        Ok(left)
    }

    fn expression_from(&mut self, lowest: u8) -> Compiled<Term> {
        self.nested(|parser| {
            let left = parser.term()?;
            parser.operations(left, lowest)
        })
    }

    pub fn expression(&mut self) -> Compiled<Term> {
        self.expression_from(MEMBERSHIP)
    }

    /// An expression without `in`.
    pub fn relation(&mut self) -> Compiled<Term> {
        self.expression_from(RELATION)
    }

    /// Where a comma can mean nothing else, `key, value in collection` is an expression too.
    pub fn pair_or_expression(&mut self) -> Compiled<Term> {
        let first = self.expression()?;
        if !self.eat(",") {
            return Ok(first);
        }
        let value = self.relation()?;
        self.expect("in")?;
        Ok(Term::builtin(
            "internal.member_3",
            vec![first, value, self.relation()?],
        ))
    }

    fn term(&mut self) -> Compiled<Term> {
        if let Some(scalar) = self.scalar()? {
            return Ok(Term::Const(scalar));
        }
        let token = self.peek();
        if token.kind == Kind::TemplateStart {
            return self.template();
        }
        let term = self.reference_base()?.indexed(self.keys()?);
        if !self.eat_adjacent("(") {
            return Ok(term);
        }
        let Some(name) = term.dotted() else {
            return compile_error(token.line, "only a function's name can be called");
        };
        let args = self.items(")", Vec::new())?;
        if name == ["set"] && args.is_empty() {
            return Ok(Term::Set(args).folded());
        }
        Ok(Term::Call(Callee::Name(name), args).indexed(self.keys()?))
    }

    /// Takes a scalar if one is next.
    fn scalar(&mut self) -> Compiled<Option<Value>> {
        let token = self.peek();
        let next = self.ahead(1);
        let scalar = match (token.kind, token.text) {
            (Kind::Number, digits) => number(digits, token.line)?,
            (Kind::Symbol, "-") if next.kind == Kind::Number && next.is_adjacent => {
                self.advance();
                number(&format!("-{}", next.text), token.line)?
            }
            (Kind::Raw, text) => text.replace("\r\n", "\n").into(),
            (Kind::Quoted, text) => unescaped(text, token.line)?,
            (Kind::Word, _) if self.starts_reference() => return Ok(None),
            (Kind::Word, "null") => Value::Null,
            (Kind::Word, "true") => true.into(),
            (Kind::Word, "false") => false.into(),
            _ => return Ok(None),
        };
        self.advance();
        Ok(Some(scalar))
    }

    /// A term that keys may follow.
    fn reference_base(&mut self) -> Compiled<Term> {
        if self.peek().kind == Kind::Word {
            self.name().map(Term::Name)
        } else if self.eat("[") {
            self.array()
        } else if self.eat("{") {
            self.set_or_object()
        } else if self.eat("(") {
            let inner = self.pair_or_expression()?;
            self.expect(")")?;
            Ok(inner)
        } else {
            self.expected("a value")
        }
    }

    /// A reference of constant keys, as after `package`, `import` and `with`.
    pub fn path(&mut self) -> Compiled<Vec<String>> {
        let line = self.peek().line;
        let base = Term::Name(self.name()?);
        match base.indexed(self.keys()?).dotted() {
            Some(path) => Ok(path),
            None => compile_error(line, "every part of this path must be a name or a string"),
        }
    }

    /// The `.name` and `[term]` that follow the base of a reference.
    pub fn keys(&mut self) -> Compiled<Vec<Term>> {
        let mut keys = Vec::new();
        while self.peek().is_adjacent {
            if self.eat(".") {
                let field = self.peek();
                if field.kind != Kind::Word || !field.is_adjacent {
                    return self.expected("a field name after the dot");
                }
                self.advance();
                keys.push(Term::Const(field.text.into()));
            } else if self.eat("[") {
                keys.push(self.expression()?);
                self.expect("]")?;
            } else {
                break;
            }
            if keys.len() > NESTING {
                return too_deep(self.peek().line);
            }
        }
        Ok(keys)
    }

    /// The rest of a list, after the items that have been read.
    pub fn items(&mut self, close: &str, mut items: Vec<Term>) -> Compiled<Vec<Term>> {
        while self.has_more(close, items.is_empty())? {
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn has_more(&mut self, close: &str, is_first: bool) -> Compiled<bool> {
        let separated = is_first || self.eat(",");
        match self.eat(close) {
            false if !separated => self.expected(&format!("`,` or `{close}`")),
            closed => Ok(!closed),
        }
    }

    /// The first item of a collection, or the head and the body of a comprehension.
    fn first_item(&mut self, close: &str) -> Compiled<(Term, Option<Vec<Statement>>)> {
        self.nested(|parser| {
            let head = parser.term()?;
            let bar = parser.position;
            if parser.unions.contains(&bar) || !parser.eat("|") {
                return Ok((parser.operations(head, MEMBERSHIP)?, None));
            }
            let failure = match parser.statements(close) {
                Ok(body) => return Ok((head, Some(body))),
                Err(failure) => failure,
            };
            parser.unions.insert(bar);
            parser.position = bar;
            match parser.operations(head, MEMBERSHIP) {
                Ok(union) if matches!(parser.peek_text(), "," | ":") => Ok((union, None)),
                _ => Err(failure),
            }
        })
    }

    fn array(&mut self) -> Compiled<Term> {
        if self.eat("]") {
            return Ok(Term::Array(Vec::new()).folded());
        }
        Ok(match self.first_item("]")? {
            (head, Some(body)) => Term::Comprehension(Collection::Array, Box::new(head), body),
            (first, None) => Term::Array(self.items("]", vec![first])?).folded(),
        })
    }

    fn set_or_object(&mut self) -> Compiled<Term> {
        if self.eat("}") {
            return Ok(Term::Object(Vec::new()).folded());
        }
        let key = match self.first_item("}")? {
            (head, Some(body)) => {
                return Ok(Term::Comprehension(Collection::Set, Box::new(head), body));
            }
            (key, None) if self.eat(":") => key,
            (first, None) => return Ok(Term::Set(self.items("}", vec![first])?).folded()),
        };
        let mut fields = match self.first_item("}")? {
            (value, Some(body)) => {
                let head = Box::new(Term::Array(vec![key, value]));
                return Ok(Term::Comprehension(Collection::Object, head, body));
            }
            (value, None) => vec![(key, value)],
        };
        while self.has_more("}", false)? {
            let key = self.expression()?;
            self.expect(":")?;
            fields.push((key, self.expression()?));
        }
        Ok(Term::Object(fields).folded())
    }

    fn template(&mut self) -> Compiled<Term> {
        self.advance();
        let mut parts = Vec::new();
        while self.peek().kind != Kind::TemplateEnd {
            let line = self.peek().line;
            if self.eat("{") {
                let term = self.pair_or_expression()?;
                parts.push(term.every_value(self.with_modifiers()?, line));
                self.expect("}")?;
            } else {
                parts.push(Term::Array(vec![self.term()?]).folded());
            }
        }
        self.advance();
        Ok(Term::builtin(
            "internal.template_string",
            vec![Term::Array(parts)],
        ))
    }
}

fn number(text: &str, line: usize) -> Compiled<Value> {
    match parse_number(text) {
        Some(number) => Ok(number),
        None => compile_error(line, format!("{text} is not a number that can be read")),
    }
}

fn parse_number(text: &str) -> Option<Value> {
    let digits = text.trim_start_matches('-').as_bytes();
    if let [b'0', b'0'..=b'9', ..] = digits {
        return None;
    }
    if let Ok(whole) = text.parse::<i64>() {
        return Some(whole.into());
    }
    if digits.len() < MOST_DIGITS && digits.iter().all(u8::is_ascii_digit) {
        return Value::from_numeric_string(text).ok();
    }
    let float: f64 = text.parse().ok()?;
    float.is_finite().then(|| float.into())
}

fn unescaped(text: &str, line: usize) -> Compiled<Value> {
    if !text.contains('\\') {
        return Ok(text.into());
    }
    match serde_json::from_str::<String>(&format!("\"{text}\"")) {
        Ok(text) => Ok(text.into()),
        Err(_) => compile_error(
            line,
            "this string has an invalid escape: double the backslash, or use a `raw string`",
        ),
    }
}
