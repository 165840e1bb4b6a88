//! Splits Rego into tokens, and collects its METADATA comments.

use crate::model::limits::NESTING;
use crate::rego::ast::{Annotation, Compiled, compile_error};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Symbol,
    Number,
    /// The text is what stands between the quotes.
    Quoted,
    /// A string in backticks.
    Raw,
    /// `$"`. Then come strings and `{`-enclosed expressions, up to a `TemplateEnd`.
    TemplateStart,
    TemplateEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: usize,
    /// Nothing separates it from the token before.
    pub is_adjacent: bool,
    pub starts_line: bool,
}

pub fn too_deep<T>(line: usize) -> Compiled<T> {
    compile_error(
        line,
        format!("nested deeper than the limit of {NESTING} levels"),
    )
}

pub fn scan(text: &str, lines_before: usize) -> Compiled<(Vec<Token<'_>>, Vec<Annotation>)> {
    let mut scanner = Scanner {
        rest: text.trim_start_matches('\u{feff}'),
        line: lines_before + 1,
        is_adjacent: false,
        starts_line: true,
        tokens: Vec::with_capacity(text.len() / 4),
        annotations: Vec::new(),
    };
    scanner.code(0)?;
    scanner.push(Kind::End, 0);
    Ok((scanner.tokens, scanner.annotations))
}

struct Scanner<'a> {
    rest: &'a str,
    line: usize,
    is_adjacent: bool,
    starts_line: bool,
    tokens: Vec<Token<'a>>,
    annotations: Vec<Annotation>,
}

impl Scanner<'_> {
    fn push(&mut self, kind: Kind, length: usize) {
        let (text, rest) = self.rest.split_at(length);
        self.tokens.push(Token {
            kind,
            text,
            line: self.line,
            is_adjacent: self.is_adjacent,
            starts_line: self.starts_line,
        });
        if kind == Kind::Raw {
            self.line += text.matches('\n').count();
        }
        self.rest = rest;
        self.is_adjacent = true;
        self.starts_line = false;
    }

    fn skip(&mut self, length: usize) {
        self.rest = &self.rest[length..];
    }

    /// Where the run of bytes that belong, starting at `from`, ends.
    fn end_of_run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self
            .rest
            .bytes()
            .skip(from)
            .take_while(|byte| belongs(*byte))
            .count()
    }

    /// Scans to the end of the text or, in a template, past the brace that closes the expression.
    /// `templates` is the number of templates around it.
    fn code(&mut self, templates: usize) -> Compiled {
        let mut braces = 0usize;
        loop {
            match *self.rest.as_bytes() {
                [] => return Ok(()),
                [byte @ (b' ' | b'\t' | b'\r' | b'\n'), ..] => {
                    self.line += usize::from(byte == b'\n');
                    self.starts_line |= byte == b'\n';
                    self.is_adjacent = false;
                    self.skip(1);
                }
                [b'#', ..] => self.comment(),
                [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.push(
                    Kind::Word,
                    self.end_of_run(0, |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
                ),
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
                [quote @ (b'"' | b'`'), ..] => {
                    self.skip(1);
                    self.string(quote, false)?;
                    self.skip(1);
                }
                [b'$', quote @ (b'"' | b'`'), ..] => self.template(quote, templates + 1)?,
                [b':' | b'=' | b'!' | b'<' | b'>', b'=', ..] => self.push(Kind::Symbol, 2),
                [byte, ..] if b"{}[]().,;:=<>+-*/%&|".contains(&byte) => {
                    self.push(Kind::Symbol, 1);
                    match byte {
                        b'{' => braces += 1,
                        b'}' if templates > 0 && braces <= 1 => return Ok(()),
                        b'}' => braces = braces.saturating_sub(1),
                        _ => {}
                    }
                }
                _ => {
                    let found = self.rest.chars().next().unwrap_or_default();
                    return compile_error(self.line, format!("unexpected character {found:?}"));
                }
            }
        }
    }

    fn comment(&mut self) {
        let length = self.end_of_run(0, |byte| byte != b'\n');
        if self.starts_line && self.rest[1..length].trim() == "METADATA" {
            let lines = self
                .rest
                .lines()
                .skip(1)
                .map_while(|line| line.strip_prefix('#'));
            let lines = lines.take_while(|line| line.trim() != "METADATA");
            self.annotations.push(Annotation {
                line: self.line,
                yaml: lines.flat_map(|line| [line, "\n"]).collect(),
            });
        }
        self.skip(length);
    }

    fn number(&mut self) {
        let mut length = self.end_of_run(0, |byte| byte.is_ascii_alphanumeric() || byte == b'.');
        if self.rest[..length].ends_with(['e', 'E']) && self.rest[length..].starts_with(['+', '-'])
        {
            length = self.end_of_run(length + 1, |byte| byte.is_ascii_digit());
        }
        self.push(Kind::Number, length);
    }

    /// Scans up to the closing quote or, in a template, the next expression.
    fn string(&mut self, quote: u8, in_template: bool) -> Compiled {
        let kind = if quote == b'"' {
            Kind::Quoted
        } else {
            Kind::Raw
        };
        let mut length = 0;
        loop {
            match self.rest.as_bytes()[length..] {
                [b'\\', b'{', ..] if in_template => {
                    self.push(kind, length);
                    self.skip(1);
                    length = 1;
                }
                [b'\\', _, ..] if kind == Kind::Quoted => length += 2,
                [byte, ..] if byte == quote || (in_template && byte == b'{') => break,
                [byte, ..] if byte != b'\n' || kind == Kind::Raw => length += 1,
                _ => return compile_error(self.line, "this string is never closed"),
            }
        }
        self.push(kind, length);
        Ok(())
    }

    fn template(&mut self, quote: u8, depth: usize) -> Compiled {
        if depth > NESTING {
            return too_deep(self.line);
        }
        self.push(Kind::TemplateStart, 2);
        loop {
            self.string(quote, true)?;
            if !self.rest.starts_with('{') {
                self.push(Kind::TemplateEnd, 1);
                return Ok(());
            }
            self.code(depth)?;
        }
    }
}
