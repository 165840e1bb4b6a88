//! Parses a module: its package, its imports and the heads of its rules.

use super::parser::Parser;
use super::tokens::{self, Kind};
use crate::model::limits::{MIB, POLICY_BYTES};
use crate::rego::ast::{
    Branch, Compiled, Definition, Expr, Import, Module, Statement, Term, compile_error,
};
use crate::rego::options::Source;

const TRUE: Term = Term::Const(crate::model::Value::Bool(true));

/// The module and its definitions, which refer to it by this index.
pub fn parse_module(source: &Source, index: usize) -> Compiled<(Module, Vec<Definition>)> {
    if source.text.len() > POLICY_BYTES {
        let message = format!("larger than the limit of {} MiB", POLICY_BYTES / MIB);
        return compile_error(source.lines_before + 1, message);
    }
    let (tokens, annotations) = tokens::scan(&source.text, source.lines_before)?;
    let mut parser = Parser::new(tokens, annotations);
    let annotations = parser.annotations();
    parser.expect("package")?;
    let mut module = Module {
        file: source.file.clone(),
        package: parser.path()?,
        annotations,
        imports: Vec::new(),
        namespace: source.namespace.clone(),
    };
    let mut definitions = Vec::new();
    while parser.peek().kind != Kind::End {
        if parser.eat_keyword("import") {
            module.imports.extend(parser.import()?);
        } else if !parser.eat(";") {
            let first = parser.definition(index)?;
            let chained = parser.chained_definitions(&first)?;
            definitions.push(first);
            definitions.extend(chained);
        }
    }
    Ok((module, definitions))
}

impl Parser<'_> {
    /// An import that only switches on syntax gives nothing.
    fn import(&mut self) -> Compiled<Option<Import>> {
        let line = self.peek().line;
        let path = self.path()?;
        let alias = if self.eat("as") {
            self.name()?
        } else {
            path[path.len() - 1].clone()
        };
        let dotted = path.join(".");
        match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["rego", "v1"]
            | ["future", "keywords"]
            | ["future", "keywords", "if" | "in" | "contains" | "every"] => Ok(None),
            ["data" | "input", ..] => Ok(Some(Import { alias, path })),
            ["rego" | "future", ..] => {
                compile_error(line, format!("import {dotted} is not supported"))
            }
            _ => compile_error(
                line,
                format!("an import starts with data or input: try `import data.{dotted}`"),
            ),
        }
    }

    fn definition(&mut self, module: usize) -> Compiled<Definition> {
        let mut definition = self.head(module)?;
        let value = self.head_value(&mut definition)?;
        let body = self.rule_body()?;
        let line = definition.line;
        if body.is_none() && value.is_none() && !definition.is_call && definition.keys.is_empty() {
            let name = &definition.name[0];
            return self.expected(&format!("a value or a body for the rule {name}"));
        }
        move_constant_keys_to_name(&mut definition);
        let has_keys = !definition.keys.is_empty();
        if definition.is_call && has_keys {
            return compile_error(line, "a function's name cannot hold a variable");
        }
        let is_plain_value =
            value.is_some() && body.is_none() && !definition.is_member && !has_keys;
        if definition.is_default && !is_plain_value {
            return compile_error(line, "a default rule is written `default name := value`");
        }
        definition.branches.push(Branch {
            line,
            value: value.unwrap_or(TRUE),
            body: body.unwrap_or_default(),
        });
        self.else_branches(&mut definition)?;
        Ok(definition)
    }

    /// The head up to its value. The definition has no branch yet.
    fn head(&mut self, module: usize) -> Compiled<Definition> {
        let line = self.peek().line;
        let annotations = self.annotations();
        let is_default = self.eat_keyword("default");
        let name = vec![self.name()?];
        let keys = self.keys()?;
        let is_call = self.eat_adjacent("(");
        let params = if is_call {
            self.items(")", Vec::new())?
        } else {
            Vec::new()
        };
        Ok(Definition {
            module,
            line,
            name,
            keys,
            params,
            is_call,
            is_member: false,
            is_default,
            branches: Vec::new(),
            annotations,
            vars: Vec::new(),
        })
    }

    /// The value that the head gives, or the member that it adds to a set.
    fn head_value(&mut self, head: &mut Definition) -> Compiled<Option<Term>> {
        // In v0, the next line may define a function that is called `contains`.
        let next = self.ahead(1);
        let starts_function = self.peek().starts_line && next.is_adjacent && next.text == "(";
        if !head.is_call && !starts_function && self.eat("contains") {
            head.is_member = true;
            return self.expression().map(Some);
        }
        let value = self.assigned_value()?;
        // v0 writes `name contains member` as `name[member]`.
        if value.is_none() && !head.is_call && head.keys.len() == 1 && self.peek_text() != "if" {
            head.is_member = true;
            return Ok(head.keys.pop());
        }
        Ok(value)
    }

    fn else_branches(&mut self, definition: &mut Definition) -> Compiled {
        loop {
            let line = self.peek().line;
            if !self.eat_keyword("else") {
                return Ok(());
            }
            if definition.is_member || definition.is_default || !definition.keys.is_empty() {
                return compile_error(
                    line,
                    "else cannot follow a default rule or one that builds a set or an object",
                );
            }
            let value = self.assigned_value()?.unwrap_or(TRUE);
            let body = self.rule_body()?.unwrap_or_default();
            definition.branches.push(Branch { line, value, body });
        }
    }

    /// In `f(x) = y { ... } { ... }`, each further body is a definition with the same head.
    fn chained_definitions(&mut self, first: &Definition) -> Compiled<Vec<Definition>> {
        let mut chained = Vec::new();
        while self.peek_text() == "{" {
            let line = self.peek().line;
            let branch = Branch {
                line,
                value: first.branches[0].value.clone(),
                body: self.block()?,
            };
            chained.push(Definition {
                line,
                name: first.name.clone(),
                keys: first.keys.clone(),
                params: first.params.clone(),
                branches: vec![branch],
                annotations: first.annotations.clone(),
                vars: Vec::new(),
                ..*first
            });
        }
        Ok(chained)
    }

    fn assigned_value(&mut self) -> Compiled<Option<Term>> {
        if self.eat(":=") || self.eat("=") {
            return self.pair_or_expression().map(Some);
        }
        Ok(None)
    }

    fn rule_body(&mut self) -> Compiled<Option<Vec<Statement>>> {
        let has_if = self.eat_keyword("if");
        let has_brace = self.peek_text() == "{";
        match (has_if, has_brace) {
            (false, false) => Ok(None),
            (false, true) => self.block().map(Some),
            (true, false) => Ok(Some(vec![self.statement()?])),
            (true, true) => self.block_or_statement().map(Some),
        }
    }

    /// After `if`, a brace may also open a set or an object: `if {"a", "b"}[x]`.
    fn block_or_statement(&mut self) -> Compiled<Vec<Statement>> {
        let start = self.position;
        let block = self.block();
        let continues = self.operator().is_some()
            || self.peek_text() == "="
            || (self.peek().is_adjacent && self.peek_text() == "[");
        if block.is_ok() && !continues {
            return block;
        }
        self.position = start;
        match self.statement() {
            Ok(statement) if !matches!(statement.expr, Expr::Term(Term::Const(_))) => {
                Ok(vec![statement])
            }
            _ => block,
        }
    }
}

fn move_constant_keys_to_name(definition: &mut Definition) {
    let constant = definition.keys.iter().map_while(Term::text);
    definition.name.extend(constant.map(str::to_owned));
    definition.keys.drain(..definition.name.len() - 1);
}
