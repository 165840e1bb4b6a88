//! Go's syntax of regular expressions, rewritten in the regex crate's.
//!
//! A pattern that Go refuses is undefined. Names are taken off their groups, since Go allows more
//! of them.

use std::fmt::Write;

use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, OrUndefined, Stop, require};

pub const MOST_REPEATS: u32 = 1000;
const FLAGS: [char; 4] = ['i', 'm', 's', 'U'];
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];
/// About what the ranges of a class such as `\pL` take.
const UNICODE_CLASS_BYTES: usize = 8 << 10;

#[derive(Default)]
pub struct Translation {
    pub pattern: String,
    /// The name of each group after the whole match. It is empty for a group without one.
    pub group_names: Vec<String>,
    ignores_case: bool,
    /// At most how many characters the classes hold, all together.
    class_size: usize,
    unicode_classes: usize,
}

impl Translation {
    /// To ignore case, the regex crate looks at every character of a class.
    pub fn steps_to_parse(&self) -> usize {
        self.pattern.len()
            + if self.ignores_case {
                self.class_size
            } else {
                0
            }
    }

    pub fn bytes_to_parse(&self) -> usize {
        let node_bytes = 256;
        self.pattern.len() * node_bytes + self.unicode_classes * UNICODE_CLASS_BYTES
    }
}

/// Writes a character that stands for itself, in either syntax and inside a class or out of it.
pub fn write_literal(out: &mut String, next: char) {
    if next.is_ascii_punctuation() {
        _ = write!(out, "\\x{:02x}", next as u32);
    } else {
        out.push(next);
    }
}

pub fn translate(pattern: &str) -> Answer<Translation> {
    let mut translator = Translator {
        rest: pattern,
        out: Translation::default(),
        trailing_flags: None,
    };
    let mut follows_repeat = false;
    while !translator.rest.is_empty() {
        budget::spend(1)?;
        let is_repeat = translator.repeat()?;
        require(!(is_repeat && follows_repeat))?;
        if !is_repeat {
            translator.item()?;
        }
        follows_repeat = is_repeat;
    }
    Ok(translator.out)
}

struct Translator<'a> {
    rest: &'a str,
    out: Translation,
    /// Where the flags start, such as `(?i)`, that the output ends with.
    trailing_flags: Option<usize>,
}

impl<'a> Translator<'a> {
    fn put(&mut self, text: &str) {
        self.out.pattern += text;
    }

    fn put_literal(&mut self, next: char) {
        write_literal(&mut self.out.pattern, next);
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn next(&mut self) -> Answer<char> {
        let next = self.rest.chars().next().defined()?;
        self.take(next.len_utf8());
        Ok(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest.starts_with(prefix);
        if is_there {
            self.take(prefix.len());
        }
        is_there
    }

    fn until(&mut self, end: &str) -> Answer<&'a str> {
        let (before, after) = self.rest.split_once(end).defined()?;
        self.rest = after;
        Ok(before)
    }

    /// Copies `*`, `+?` or `{2,5}`, and says whether there was one.
    fn repeat(&mut self) -> Answer<bool> {
        let length = if self.rest.starts_with(['*', '+', '?']) {
            1
        } else if let Some(bounds) = bounds(self.rest) {
            for count in bounds.split(',').filter(|count| !count.is_empty()) {
                require(count.parse::<u32>().defined()? <= MOST_REPEATS)?;
            }
            bounds.len() + 2
        } else {
            return Ok(false);
        };
        let is_lazy = self.rest[length..].starts_with('?');
        let repeat = self.take(length + usize::from(is_lazy));
        match &mut self.trailing_flags {
            // Flags are no item, so what stands before them is repeated. That may be a repeat too.
            Some(start) => {
                let repeat = spelt_out(repeat);
                self.out.pattern.insert_str(*start, &repeat);
                *start += repeat.len();
                budget::spend(self.out.pattern.len() - *start)?;
            }
            None => self.put(repeat),
        }
        Ok(true)
    }

    fn item(&mut self) -> Answer<()> {
        let start = self.trailing_flags.take().unwrap_or(self.out.pattern.len());
        match self.next()? {
            '[' => self.class()?,
            '(' => {
                self.group()?;
                self.trailing_flags = self.out.pattern.ends_with(')').then_some(start);
            }
            '\\' => self.escape()?,
            special @ ('.' | '^' | '$' | '|' | ')') => self.out.pattern.push(special),
            other => self.put_literal(other),
        }
        Ok(())
    }

    fn group(&mut self) -> Answer<()> {
        let mut name = "";
        if self.eat("?P<") || self.eat("?<") {
            name = self.until(">")?;
            require(!name.is_empty() && name.chars().all(is_word_character))?;
        } else if self.eat("?") {
            return self.flags();
        }
        self.out.group_names.push(name.to_owned());
        self.put("(");
        Ok(())
    }

    /// What follows the `(?` of `(?i)` or `(?i-s:`. Go lets a flag stand twice.
    fn flags(&mut self) -> Answer<()> {
        let flags = self.take(self.rest.find([':', ')']).defined()?);
        let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
        require(!flags.ends_with('-'))?;
        require(on.chars().chain(off.chars()).all(|c| FLAGS.contains(&c)))?;
        self.out.ignores_case |= on.contains('i');
        self.put("(?");
        let set = FLAGS
            .iter()
            .filter(|c| on.contains(**c) && !off.contains(**c));
        self.out.pattern.extend(set);
        // `x` is never on, and keeps the list from being empty.
        self.put("-x");
        let cleared = FLAGS.iter().filter(|flag| off.contains(**flag));
        self.out.pattern.extend(cleared);
        let end = self.take(1);
        self.put(end);
        Ok(())
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Answer<()> {
        let assertions = [
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
            ("A", r"\A"),
            ("z", r"\z"),
        ];
        if let Some((_, assertion)) = assertions.iter().find(|(name, _)| self.eat(name)) {
            self.put(assertion);
        } else if self.eat("Q") {
            let quoted = self.until(r"\E");
            for next in quoted
                .unwrap_or_else(|_| self.take(self.rest.len()))
                .chars()
            {
                self.put_literal(next);
            }
        } else if !self.named_class()? {
            let next = self.escaped_character()?;
            self.put_literal(next);
        }
        Ok(())
    }

    /// Translates the `d` of `\d` or the `pL` of `\pL`, and says whether there was one.
    fn named_class(&mut self) -> Answer<bool> {
        let letter = self.rest.chars().next().defined()?;
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => r"\t\n\f\r ",
            'p' => "",
            _ => return Ok(false),
        };
        self.take(1);
        let is_negated = letter.is_ascii_uppercase();
        if is_negated || members.is_empty() {
            self.out.class_size += char::MAX as usize;
        }
        self.put(if is_negated { "[^" } else { "[" });
        self.put(members);
        if members.is_empty() {
            self.unicode_class()?;
        }
        self.put("]");
        Ok(true)
    }

    /// Go knows categories and scripts, and no other property.
    fn unicode_class(&mut self) -> Answer<()> {
        let name = if self.eat("{") {
            self.until("}")?.to_owned()
        } else {
            self.next()?.to_string()
        };
        let letter = if name.starts_with('^') { 'P' } else { 'p' };
        let name = name.strip_prefix('^').unwrap_or(&name);
        require(
            name.chars()
                .all(|c| is_word_character(c) || " -".contains(c)),
        )?;
        budget::spend(UNICODE_CLASS_BYTES)?;
        let class = ["gc", "sc"]
            .map(|property| format!("\\{letter}{{{property}={name}}}"))
            .into_iter()
            .find(|class| regex_syntax::parse(class).is_ok());
        self.out.unicode_classes += 1;
        self.put(&class.defined()?);
        Ok(())
    }

    fn escaped_character(&mut self) -> Answer<char> {
        let octal = self.rest.bytes().take(3);
        let octal_digits = octal.take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        // One digit other than 0 would be a reference to a group.
        if octal_digits > 1 || self.rest.starts_with('0') {
            return character(self.take(octal_digits), 8);
        }
        Ok(match self.next()? {
            'x' if self.eat("{") => character(self.until("}")?, 16)?,
            'x' => character(&String::from_iter([self.next()?, self.next()?]), 16)?,
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => other,
            _ => return Err(Stop::Undefined),
        })
    }

    /// What follows a `[`. Its first member may be `]`.
    fn class(&mut self) -> Answer<()> {
        let is_negated = self.eat("^");
        self.put(if is_negated { "[^" } else { "[" });
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.put("]");
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Answer<()> {
        if self.rest.starts_with("[:") {
            budget::spend(self.rest.len())?;
            if self.rest[2..].contains(":]") {
                return self.posix_class();
            }
        }
        let first = if !self.eat("\\") {
            self.next()?
        } else if self.named_class()? {
            return Ok(());
        } else {
            self.escaped_character()?
        };
        self.put_literal(first);
        if !self.rest.starts_with("-]") && self.eat("-") {
            let last = match self.next()? {
                '\\' => self.escaped_character()?,
                other => other,
            };
            self.out.class_size += (last as usize).checked_sub(first as usize).defined()?;
            self.put("-");
            self.put_literal(last);
        }
        Ok(())
    }

    fn posix_class(&mut self) -> Answer<()> {
        self.take(2);
        let name = self.until(":]")?;
        if name.starts_with('^') {
            self.out.class_size += char::MAX as usize;
        }
        require(POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)))?;
        self.put(&format!("[:{name}:]"));
        Ok(())
    }
}

/// A repeat that cannot be taken for the `?` that makes an earlier one lazy.
fn spelt_out(repeat: &str) -> String {
    match repeat.strip_prefix('?') {
        Some(laziness) => format!("{{0,1}}{laziness}"),
        None => repeat.to_owned(),
    }
}

pub fn is_word_character(next: char) -> bool {
    next.is_ascii_alphanumeric() || next == '_'
}

fn character(digits: &str, base: u32) -> Answer<char> {
    require(!digits.starts_with('+'))?;
    char::from_u32(u32::from_str_radix(digits, base).defined()?).defined()
}

/// The `2,5` of a leading `{2,5}`. Any other brace is a literal.
fn bounds(text: &str) -> Option<&str> {
    let text = text.strip_prefix('{')?;
    let (inside, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ',')?);
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    let is_valid = is_count(least) && (most.is_empty() || is_count(most));
    (is_valid && after.starts_with('}')).then_some(inside)
}

fn is_count(digits: &str) -> bool {
    digits == "0" || (digits.starts_with(|c| matches!(c, '1'..='9')) && !digits.contains(','))
}
