//! Go's regular expressions to the regex crate's, and globs to Go's. `None` is a pattern that Go refuses.

use std::fmt::Write;
use std::str::Chars;

const MOST_REPEATS: u32 = 1000;

/// A character that stands for itself, in either syntax and inside a class or out of it.
pub fn literal(out: &mut String, next: char) {
    if next.is_ascii_punctuation() {
        _ = write!(out, "\\x{:02x}", next as u32)
    } else {
        out.push(next)
    }
}

fn eat(rest: &mut Chars, prefix: &str) -> bool {
    rest.as_str()
        .strip_prefix(prefix)
        .map(|after| *rest = after.chars())
        .is_some()
}

fn until<'a>(rest: &mut Chars<'a>, end: &str) -> Option<&'a str> {
    let (before, after) = rest.as_str().split_once(end)?;
    *rest = after.chars();
    Some(before)
}

pub fn regex(pattern: &str) -> Option<String> {
    let (mut out, mut rest, mut was_repeat) = (String::new(), pattern.chars(), false);
    while let Some(next) = rest.next() {
        let bounds = if next == '{' { bounds(&mut rest) } else { None };
        let is_repeat = matches!(next, '*' | '+' | '?') || bounds.is_some();
        match next {
            _ if is_repeat && was_repeat => return None,
            _ if is_repeat => {
                out.push(next);
                if let Some(bounds) = bounds {
                    let is_small = |count: &str| {
                        count.is_empty()
                            || count.parse().is_ok_and(|count: u32| count <= MOST_REPEATS)
                    };
                    bounds
                        .split(',')
                        .all(is_small)
                        .then(|| _ = write!(out, "{bounds}}}"))?;
                }
                out += if eat(&mut rest, "?") { "?" } else { "" };
            }
            '{' | '}' | ']' => literal(&mut out, next),
            '[' => class(&mut out, &mut rest)?,
            '(' if eat(&mut rest, "?") => {
                let flags = rest.as_str().split([':', ')']).next()?;
                (flags.starts_with(['P', '<']) || flags.chars().all(|flag| "imsU-".contains(flag)))
                    .then_some(())?;
                // Go lets groups share a name. The first is the one that the name finds.
                match rest
                    .as_str()
                    .split_inclusive('>')
                    .next()
                    .filter(|_| flags.starts_with(['P', '<']))
                {
                    Some(name) if out.contains(&format!("(?{name}")) => {
                        out += until(&mut rest, ">").map(|_| "(")?
                    }
                    _ => out += "(?",
                }
            }
            '\\' if eat(&mut rest, "Q") => {
                let text = until(&mut rest, r"\E")
                    .unwrap_or_else(|| std::mem::replace(&mut rest, "".chars()).as_str());
                text.chars().for_each(|next| literal(&mut out, next));
            }
            '\\' if eat(&mut rest, "b") => out += r"(?-u:\b)",
            '\\' if eat(&mut rest, "B") => out += r"(?-u:\B)",
            '\\' if rest.as_str().starts_with(['A', 'z']) => out.extend([next, rest.next()?]),
            '\\' => _ = escape(&mut out, &mut rest)?,
            _ => out.push(next),
        }
        was_repeat = is_repeat;
    }
    Some(out)
}

/// The `2,5` after a `{`. Where there is no such thing, the brace is a literal.
fn bounds<'a>(rest: &mut Chars<'a>) -> Option<&'a str> {
    let text = rest.as_str();
    let (inside, after) = text.split_at(
        text.bytes()
            .take_while(|byte| byte.is_ascii_digit() || *byte == b',')
            .count(),
    );
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    let is_number = |text: &str| !text.contains(',') && (text.len() <= 1 || !text.starts_with('0'));
    let after = after
        .strip_prefix('}')
        .filter(|_| !least.is_empty() && is_number(least) && is_number(most))?;
    *rest = after.chars();
    Some(inside)
}

/// Translates what follows a backslash, and says whether it is a single character.
fn escape(out: &mut String, rest: &mut Chars) -> Option<bool> {
    let next = rest.next()?;
    let negation = if next.is_ascii_uppercase() { "^" } else { "" };
    match next {
        'd' | 'D' => _ = write!(out, "[{negation}0-9]"),
        'w' | 'W' => _ = write!(out, "[{negation}0-9A-Za-z_]"),
        's' | 'S' => _ = write!(out, r"[{negation}\t\n\f\r ]"),
        'p' | 'P' => {
            let name = if eat(rest, "{") {
                until(rest, "}")?.to_owned()
            } else {
                rest.next()?.to_string()
            };
            let (name, is_inverse) = name
                .strip_prefix('^')
                .map_or((&*name, false), |name| (name, true));
            _ = write!(
                out,
                "\\{}{{{name}}}",
                if (next == 'P') == is_inverse {
                    'p'
                } else {
                    'P'
                }
            );
        }
        'x' if eat(rest, "{") => _ = write!(out, "\\x{{{}}}", until(rest, "}")?),
        'x' => out.extend(['\\', 'x', rest.next()?, rest.next()?]),
        '1'..='7' if !rest.as_str().starts_with(|digit: char| digit.is_digit(8)) => return None,
        '0'..='7' | 'a' | 'f' | 'n' | 'r' | 't' | 'v' => out.extend(['\\', next]),
        _ if next.is_ascii() && !next.is_ascii_alphanumeric() => literal(out, next),
        _ => return None,
    }
    Some(!"dDwWsSpP".contains(next))
}

fn class(out: &mut String, rest: &mut Chars) -> Option<()> {
    *out += if eat(rest, "^") { "[^" } else { "[" };
    let member = |out: &mut String, rest: &mut Chars| match rest.next()? {
        '\\' => escape(out, rest),
        next => {
            literal(out, next);
            Some(true)
        }
    };
    loop {
        if rest.as_str().starts_with("[:") && rest.as_str()[2..].contains(":]") {
            let name = until(rest, ":]")?;
            let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
            known.split(' ').find(|known| {
                name.get(2..).map(|name| name.trim_start_matches('^')) == Some(known)
            })?;
            _ = write!(out, "{name}:]");
        } else if member(out, rest)? && !rest.as_str().starts_with("-]") && eat(rest, "-") {
            out.push('-');
            member(out, rest)?.then_some(())?;
        }
        if eat(rest, "]") {
            out.push(']');
            return Some(());
        }
    }
}

pub fn glob(pattern: &str, delimiters: &str) -> Option<String> {
    let mut one = String::from(if delimiters.is_empty() { "." } else { "[^" });
    delimiters
        .chars()
        .for_each(|delimiter| literal(&mut one, delimiter));
    one += if delimiters.is_empty() { "" } else { "]" };
    let (mut out, mut rest, mut depth) = ("(?s)^".to_owned(), pattern.chars(), 0);
    while let Some(next) = rest.next() {
        match next {
            '*' if eat(&mut rest, "*") => out += ".*",
            '*' => out.extend([&one, "*"]),
            '?' => out += &one,
            '{' => {
                depth += 1;
                out += "(?:";
            }
            ',' if depth > 0 => out.push('|'),
            '}' if depth > 0 => {
                depth -= 1;
                out.push(')');
            }
            '[' => glob_class(&mut out, &mut rest)?,
            '\\' => rest
                .next()
                .into_iter()
                .for_each(|next| literal(&mut out, next)),
            _ => literal(&mut out, next),
        }
    }
    Some(out + &")".repeat(depth) + "$")
}

/// One range, or a list of characters.
fn glob_class(out: &mut String, rest: &mut Chars) -> Option<()> {
    *out += if eat(rest, "!") { "[^" } else { "[" };
    if rest.clone().nth(1) == Some('-') {
        literal(out, rest.next()?);
        out.extend(rest.next());
        literal(out, rest.next()?);
        eat(rest, "]").then_some(())?;
    } else {
        while !eat(rest, "]") {
            eat(rest, "\\");
            literal(out, rest.next()?);
        }
    }
    out.push(']');
    Some(())
}
