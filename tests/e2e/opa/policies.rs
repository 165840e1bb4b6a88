//! Random policies, made of the constructs that Moorline rewrites. None has a conflict.

use fastrand::Rng;

const SCALARS: &str = "1 2 2 3 \"a\" \"b\" true false null input.n input.s input.t input.f \
    input.z input.no input.o.a input.xs[1] data.base.a";
const COLLECTIONS: &str = "input.xs input.xs input.ss input.o input.os input.pairs input.none \
    input.no input.n data.base.list";

struct Writer<'a> {
    random: &'a mut Rng,
    /// The variables that have a value.
    bound: Vec<String>,
    names: usize,
    /// What the rule that is being written may use.
    rules: Vec<String>,
    functions: Vec<String>,
}

pub fn policy(random: &mut Rng) -> String {
    let mut writer = Writer {
        random,
        bound: Vec::new(),
        names: 0,
        rules: Vec::new(),
        functions: Vec::new(),
    };
    let rules: Vec<_> = (0..4).map(|index| writer.rule(index)).collect();
    let values = writer.rules.iter().map(|rule| format!("[v | v := {rule}]"));
    let calls = writer
        .functions
        .iter()
        .map(|function| format!("[[x, {function}(x)] | some x in opaque([1, 2, \"a\", [1, 2]])]"));
    format!(
        "opaque(x) := x\nmock(x) := [x]\n{}\nr := [{}]",
        rules.join("\n"),
        values.chain(calls).collect::<Vec<_>>().join(", ")
    )
}

impl Writer<'_> {
    fn word(&mut self, words: &str) -> String {
        self.random
            .choice(words.split(' ').collect::<Vec<_>>())
            .unwrap()
            .to_owned()
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    /// Fills `T` with a term, `C` with a collection, `F` with a function, `O` with an operator and
    /// `N` with a variable that is bound afterwards.
    fn fill(&mut self, templates: &[&str], depth: u8) -> String {
        let mut out = String::new();
        let mut new = Vec::new();
        for next in self.random.choice(templates).unwrap().chars() {
            out += &match next {
                'T' => self.term(depth),
                'C' => self.collection(depth),
                'F' => self
                    .random
                    .choice(&self.functions)
                    .map_or("opaque".to_owned(), String::clone),
                'O' => self.word("== == != != < >= in"),
                'N' => {
                    new.push(self.fresh());
                    new[new.len() - 1].clone()
                }
                other => other.to_string(),
            };
        }
        self.bound.extend(new);
        out
    }

    fn term(&mut self, depth: u8) -> String {
        match self.random.u8(..if depth == 0 { 6 } else { 10 }) {
            0..=2 if !self.bound.is_empty() => self.random.choice(&self.bound).unwrap().clone(),
            3 if !self.rules.is_empty() => self.random.choice(&self.rules).unwrap().clone(),
            0..=5 => self.word(SCALARS),
            6 => self.collection(depth),
            _ => {
                let templates = [
                    "F(T)",
                    "F(T)",
                    "count(opaque(C))",
                    "(opaque(T) + 1)",
                    "(opaque(T) O opaque(T))",
                    "opaque(C)[T]",
                    "input.o[T]",
                    "opaque(T).a",
                    "$\"<{T}>\"",
                ];
                self.fill(&templates, depth - 1)
            }
        }
    }

    fn collection(&mut self, depth: u8) -> String {
        match self.random.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => format!("opaque({})", self.term(0)),
            1..=3 => self.word(COLLECTIONS),
            4 | 5 => self.fill(
                &[
                    "[T, T]",
                    "{opaque(T)}",
                    "{\"a\": T, \"b\": T}",
                    "[[T, T], [T]]",
                ],
                depth - 1,
            ),
            _ => {
                let (body, head) = self.body(depth - 1, "opaque(T)");
                if self.random.bool() {
                    format!("[{head} | {body}]")
                } else {
                    format!("{{json.marshal({head}): 1 | {body}}}")
                }
            }
        }
    }

    fn statement(&mut self, depth: u8) -> String {
        let binding = [
            "N := T",
            "N = T",
            "T = N",
            "some N in C",
            "some N, N in C",
            "N := input.xs[N]",
            "N = input.os[_].b[_]",
            "input.o[N]",
            "some [N, N] in input.pairs",
            "some {\"a\": N} in input.os",
            "[N, opaque(T)] = input.pairs[_]",
            "[N, 2] = [T, N]",
            "[N, N] := opaque(C)",
            "F(T, N)",
            "N := [input.ss[_], F(input.xs[_])]",
            "walk(input.os, [N, 2])",
            "opaque(C)[[N, _]]",
        ];
        let testing = [
            "T",
            "opaque(T) O T",
            "not T",
            "not opaque(T) O T",
            "not input.n O T",
            "not input.no O T",
            "not F(T)",
            "not input.o[T]",
            "not input.no = [T]",
            "not F(input.n, T)",
            "not F(opaque(input.xs[_]))",
            "input.xs[_] O T",
            "T, T in C",
        ];
        let with = [
            "input.n as T",
            "input as {\"xs\": C}",
            "data.base.a as T",
            "input.o.a as T with input.s as T",
            "count as 7",
            "count as mock",
        ];
        let mut modifier = if self.random.u8(..8) == 0 {
            format!(" with {}", self.fill(&with, 0))
        } else {
            String::new()
        };
        if self.random.u8(..16) == 0
            && let Some(rule) = self.random.choice(&self.rules).cloned()
        {
            modifier += &format!(" with data.SELF.{rule} as {}", self.word("1 [2] false"));
        }
        let statement = match self.random.u8(..if depth == 0 { 9 } else { 10 }) {
            0..=5 => self.fill(&binding, depth),
            6..=8 => self.fill(&testing, depth),
            _ => {
                let outer = self.bound.len();
                let start = self.fill(
                    &["every N in opaque(C)", "every N, N in opaque(C)"],
                    depth - 1,
                );
                let (body, _) = self.body(depth - 1, "");
                format!(
                    "{start} {{ {body}; [{}] }}",
                    self.bound.split_off(outer).join(", ")
                )
            }
        };
        // OPA cannot compile a mocked builtin on `every`.
        if statement.starts_with("every") && modifier.contains("with count") {
            statement
        } else {
            statement + &modifier
        }
    }

    /// A body, and a head that may use its variables.
    fn body(&mut self, depth: u8, head: &str) -> (String, String) {
        let outer = self.bound.len();
        let mut statements: Vec<_> = (0..self.random.u8(1..=3))
            .map(|_| self.statement(depth))
            .collect();
        // OPA refuses a declared variable that nothing uses.
        statements.push(format!("opaque([{}])", self.bound[outer..].join(", ")));
        // Without declarations, the order is for the compiler to find.
        if !statements
            .iter()
            .any(|statement| statement.contains(":=") || statement.contains("some"))
        {
            self.random.shuffle(&mut statements);
        }
        let head = self.fill(&[head], depth.min(1));
        self.bound.truncate(outer);
        (statements.join("; "), head)
    }

    fn rule(&mut self, index: usize) -> String {
        let is_function = self.random.u8(..3) == 0;
        let name = format!("{}{index}", if is_function { "f" } else { "p" });
        self.bound = if is_function {
            vec!["arg".to_owned()]
        } else {
            Vec::new()
        };
        let mut own = name.clone();
        let mut any = name.clone();
        if is_function {
            own += "(arg)";
            any += "(_)";
        }
        let [(one, first), (two, second)] = [(); 2].map(|()| self.body(2, "json.marshal(T)"));
        let value = self.fill(&["opaque(T)"], 1);
        let other = self.fill(&["opaque(T)"], 0);
        let [test, another] = [(); 2].map(|()| {
            self.fill(
                &[
                    "T",
                    "not T",
                    "arg O T",
                    "not arg[T]",
                    "F(arg)",
                    "not F(arg)",
                ],
                0,
            )
        });
        let text = match self.random.u8(..if is_function { 6 } else { 8 }) {
            4 if is_function => format!("{own} if {{ {test}; {another} }}"),
            5 if is_function => format!("{own} if {{ {test} }}\n{own} if {{ {another} }}"),
            0 => format!("{own} if {{ {one} }}\n{own} if {{ {two} }}"),
            1 => format!(
                "{own} := {value} if {{ {one} }} else := {other} if {{ {two} }} else := opaque(0)"
            ),
            2 => format!(
                "default {any} := 0\n\
                 {own} := {value} if {{ {one} }}\n\
                 {own} := {value} if {{ {two} }}"
            ),
            3 => format!("{own} := [{first} | {one}]"),
            4 | 5 => format!(
                "{name} contains {first} if {{ {one} }}\n{name} contains {second} if {{ {two} }}"
            ),
            6 => format!("{name}[{first}] := {value} if {{ {one} }}"),
            _ => format!(
                "{name}[{first}].all contains {value} if {{ {one} }}\n\
                 {name}.fixed[{second}] if {{ {two} }}"
            ),
        };
        if is_function {
            self.functions.push(name);
        } else {
            self.rules.push(name);
        }
        text
    }
}
