//! Terms and operators.

use super::tokens::{Kind, too_deep};
use super::{Parsed, Parser};
use crate::model::Value;
use crate::model::limits::NESTING;
use crate::rego::tree::*;

const MEMBERSHIP: u8 = 1;
const RELATION: u8 = 2;

impl Parser<'_> {
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        let result = self.deepen().and_then(|()| read(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        result
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest > NESTING {
            too_deep(self.peek().line)
        } else {
            Ok(())
        }
    }

    /// The next operator's builtin, and how tightly it binds.
    pub(super) fn operator(&self) -> Option<(&'static str, u8)> {
        Some(match self.sign() {
            "in" if self.starts_reference() => return None,
            "in" if !matches!(self.ahead(1).text, ":=" | "=")
                || self.ahead(1).kind != Kind::Symbol =>
            {
                ("internal.member_2", MEMBERSHIP)
            }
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

    fn operations(&mut self, mut left: Term, loosest: u8) -> Parsed<Term> {
        while let Some((name, binding)) = self.operator().filter(|(_, binding)| *binding >= loosest)
        {
            self.at += 1;
            self.deepen()?;
            left = Term::builtin(name, vec![left, self.binding(binding + 1)?]);
        }
        Ok(left)
    }

    fn binding(&mut self, loosest: u8) -> Parsed<Term> {
        self.nested(|parser| {
            parser
                .term()
                .and_then(|left| parser.operations(left, loosest))
        })
    }

    pub(super) fn expression(&mut self) -> Parsed<Term> {
        self.binding(MEMBERSHIP)
    }

    pub(super) fn relation(&mut self) -> Parsed<Term> {
        self.binding(RELATION)
    }

    /// Where a comma can mean nothing else, `key, value in collection` is an expression too.
    pub(super) fn pair_or_expression(&mut self) -> Parsed<Term> {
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

    fn term(&mut self) -> Parsed<Term> {
        let (token, next, starts_ref) = (self.peek(), self.ahead(1), self.starts_reference());
        self.at += 1;
        let base = match (token.kind, token.text) {
            (Kind::Number, digits) => return number(digits, token.line),
            (Kind::Symbol, "-") if next.kind == Kind::Number && next.glued => {
                self.at += 1;
                return number(&format!("-{}", next.text), token.line);
            }
            (Kind::Raw, text) => return Ok(Term::Const(text.replace("\r\n", "\n").into())),
            (Kind::Quoted, text) => return quoted(text, token.line),
            (Kind::TemplateStart, _) => return self.template(),
            (Kind::Word, "null") if !starts_ref => return Ok(Term::Const(Value::Null)),
            (Kind::Word, word @ ("true" | "false")) if !starts_ref => {
                return Ok(Term::Const((word == "true").into()));
            }
            (Kind::Symbol, "(") => {
                let inner = self.pair_or_expression()?;
                self.expect(")")?;
                inner
            }
            (Kind::Symbol, "[") => self.array()?,
            (Kind::Symbol, "{") => self.set_or_object()?,
            (kind, _) => {
                self.at -= 1;
                if kind != Kind::Word {
                    return self.expected("a value");
                }
                Term::Name(self.name()?)
            }
        };
        let term = base.indexed(self.keys()?);
        if !(self.peek().glued && self.eat("(")) {
            return Ok(term);
        }
        let Some(name) = term.dotted() else {
            return mistake(token.line, "only a function's name can be called");
        };
        let args = self.items(")", Vec::new())?;
        if name == ["set"] && args.is_empty() {
            return Ok(Term::Set(args).folded());
        }
        Ok(Term::Call(Callee::Name(name), args).indexed(self.keys()?))
    }

    pub(super) fn keys(&mut self) -> Parsed<Vec<Term>> {
        let mut keys = Vec::new();
        while self.peek().glued {
            if self.eat(".") {
                let field = self.peek();
                if field.kind != Kind::Word || !field.glued {
                    return self.expected("a field name after the dot");
                }
                self.at += 1;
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
    pub(super) fn items(&mut self, close: &str, mut items: Vec<Term>) -> Parsed<Vec<Term>> {
        while self.has_more(close, items.is_empty())? {
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn has_more(&mut self, close: &str, is_first: bool) -> Parsed<bool> {
        let separated = is_first || self.eat(",");
        match self.eat(close) {
            false if !separated => self.expected(&format!("`,` or `{close}`")),
            closed => Ok(!closed),
        }
    }

    /// The first item of a collection or, if a `|` and a body follow it, the head and body of a comprehension.
    fn first_item(&mut self, close: &str) -> Parsed<(Term, Option<Vec<Statement>>)> {
        self.nested(|parser| {
            let (head, bar) = (parser.term()?, parser.at);
            if parser.unions.contains(&bar) || !parser.eat("|") {
                return Ok((parser.operations(head, MEMBERSHIP)?, None));
            }
            let failure = match parser.statements(close) {
                Ok(body) => return Ok((head, Some(body))),
                Err(failure) => failure,
            };
            parser.unions.insert(bar);
            parser.at = bar;
            match parser.operations(head, MEMBERSHIP) {
                Ok(union) if matches!(parser.sign(), "," | ":") => Ok((union, None)),
                _ => Err(failure),
            }
        })
    }

    fn array(&mut self) -> Parsed<Term> {
        if self.eat("]") {
            return Ok(Term::Array(Vec::new()).folded());
        }
        Ok(match self.first_item("]")? {
            (head, Some(body)) => Term::Collect(Collection::Array, Box::new(head), body),
            (first, None) => Term::Array(self.items("]", vec![first])?).folded(),
        })
    }

    fn set_or_object(&mut self) -> Parsed<Term> {
        if self.eat("}") {
            return Ok(Term::Object(Vec::new()).folded());
        }
        let key = match self.first_item("}")? {
            (head, Some(body)) => return Ok(Term::Collect(Collection::Set, Box::new(head), body)),
            (key, None) if self.eat(":") => key,
            (first, None) => return Ok(Term::Set(self.items("}", vec![first])?).folded()),
        };
        let mut fields = match self.first_item("}")? {
            (value, Some(body)) => {
                return Ok(Term::Collect(
                    Collection::Object,
                    Box::new(Term::Array(vec![key, value])),
                    body,
                ));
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

    fn template(&mut self) -> Parsed<Term> {
        let mut parts = Vec::new();
        while self.peek().kind != Kind::TemplateEnd {
            let line = self.peek().line;
            if self.eat("{") {
                parts.push(every_value(
                    self.pair_or_expression()?,
                    self.modifiers()?,
                    line,
                ));
                self.expect("}")?;
            } else {
                parts.push(Term::Array(vec![self.term()?]).folded());
            }
        }
        self.at += 1;
        Ok(Term::builtin(
            "internal.template_string",
            vec![Term::Array(parts)],
        ))
    }
}

/// The set of a term's values, which is empty where the term is undefined.
pub fn every_value(term: Term, with: Vec<With>, line: usize) -> Term {
    let name = || Term::Name("$value".to_owned());
    Term::Collect(
        Collection::Set,
        Box::new(name()),
        vec![Statement {
            with,
            ..Statement::new(line, Claim::Assign(name(), term))
        }],
    )
}

fn number(text: &str, line: usize) -> Parsed<Term> {
    let digits = text.trim_start_matches('-').as_bytes();
    let value = match (digits, text.parse::<i64>(), text.parse::<f64>()) {
        ([b'0', b'0'..=b'9', ..], ..) => None,
        (_, Ok(whole), _) => Some(whole.into()),
        _ if digits.len() < 400 && digits.iter().all(u8::is_ascii_digit) => {
            Value::from_numeric_string(text).ok()
        }
        (.., Ok(float)) if float.is_finite() => Some(crate::model::value::number(float)),
        _ => None,
    };
    value.map_or_else(
        || mistake(line, format!("{text} is not a number that can be read")),
        |n| Ok(Term::Const(n)),
    )
}

fn quoted(text: &str, line: usize) -> Parsed<Term> {
    if !text.contains('\\') {
        return Ok(Term::Const(text.into()));
    }
    match serde_json::from_str::<String>(&format!("\"{text}\"")) {
        Ok(text) => Ok(Term::Const(text.into())),
        Err(_) => mistake(
            line,
            "this string has an invalid escape: double the backslash, or use a `raw string`",
        ),
    }
}
