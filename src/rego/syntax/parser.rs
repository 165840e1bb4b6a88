//! The parser's position among the tokens, and the steps that every part of the grammar takes.

use std::collections::{HashSet, VecDeque};

use super::tokens::{Kind, Token, too_deep};
use crate::model::limits::NESTING;
use crate::rego::ast::{Annotation, Compiled, compile_error};

const RESERVED: [&str; 11] = [
    "as", "default", "else", "false", "import", "not", "null", "package", "some", "true", "with",
];

pub struct Parser<'a> {
    /// The last is a `Kind::End`.
    tokens: Vec<Token<'a>>,
    /// The index of the next token.
    pub position: usize,
    annotations: VecDeque<Annotation>,
    depth: usize,
    /// The depth of the deepest part of the term being read, which each operator pushes down.
    deepest: usize,
    /// The position of each `|` that turned out not to start a comprehension. None is tried twice.
    pub unions: HashSet<usize>,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Vec<Token<'a>>, annotations: Vec<Annotation>) -> Self {
        Self {
            tokens,
            position: 0,
            annotations: annotations.into(),
            depth: 0,
            deepest: 0,
            unions: HashSet::new(),
        }
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    /// The next word or symbol, and nothing for a string or a number.
    pub fn peek_text(&self) -> &'a str {
        let token = self.peek();
        match token.kind {
            Kind::Word | Kind::Symbol => token.text,
            _ => "",
        }
    }

    pub fn advance(&mut self) {
        self.position += 1;
    }

    /// Takes this word or symbol if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek_text() == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    /// Takes this symbol if it is next, with no space before it.
    pub fn eat_adjacent(&mut self, symbol: &str) -> bool {
        self.peek().is_adjacent && self.eat(symbol)
    }

    /// Takes a keyword that is not the start of a reference such as `default.x`.
    pub fn eat_keyword(&mut self, word: &str) -> bool {
        !self.starts_reference() && self.eat(word)
    }

    pub fn starts_reference(&self) -> bool {
        let next = self.ahead(1);
        next.is_adjacent && next.kind == Kind::Symbol && next.text == "."
    }

    pub fn expect(&mut self, text: &str) -> Compiled {
        if self.eat(text) {
            return Ok(());
        }
        self.expected(&format!("`{text}`"))
    }

    /// The error for a next token that is not what the grammar wants.
    pub fn expected<T>(&self, wanted: &str) -> Compiled<T> {
        let token = self.peek();
        let mut line = token.line;
        let found = match token.kind {
            Kind::End => {
                line = self.tokens[self.position.saturating_sub(1)].line;
                "the end of the file".to_owned()
            }
            Kind::Word | Kind::Symbol | Kind::Number => format!("`{}`", token.text),
            _ => "a string".to_owned(),
        };
        compile_error(line, format!("expected {wanted}, found {found}"))
    }

    /// Takes the METADATA blocks that stand before the next token.
    pub fn annotations(&mut self) -> Vec<Annotation> {
        let line = self.peek().line;
        let before = self.annotations.partition_point(|block| block.line < line);
        self.annotations.drain(..before).collect()
    }

    pub fn name(&mut self) -> Compiled<String> {
        let token = self.peek();
        let is_reserved = RESERVED.contains(&token.text) && !self.starts_reference();
        if token.kind != Kind::Word || is_reserved {
            return self.expected("a name");
        }
        self.advance();
        Ok(token.text.to_owned())
    }

    /// Reads something that is one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Compiled<T>) -> Compiled<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        let result = self.deepen().and_then(|()| read(self));
        self.depth -= 1;
        self.deepest = self.deepest.max(outer);
        result
    }

    /// Counts one more level above what has been read of the current term.
    pub fn deepen(&mut self) -> Compiled {
        self.deepest += 1;
        if self.deepest > NESTING {
            return too_deep(self.peek().line);
        }
        Ok(())
    }
}
