//! Random globs, each with a text that is made to match it, or nearly.

use fastrand::Rng;

use super::oracle::{Calls, assert_same_results, call_count, quoted, random, word, words};

const CHARACTERS: &str = "a a a b b c . / é";
const DELIMITERS: &str = r#"[] null ["/"] ["/"] [".","/"] ["/","."]"#;

#[derive(Default)]
struct Sample {
    pattern: String,
    text: String,
}

fn sequence(depth: u8, random: &mut Rng) -> Sample {
    let mut all = Sample::default();
    for _ in 0..random.u8(u8::from(depth > 0)..=5 - 2 * depth) {
        let next = part(depth, random);
        all.pattern += &next.pattern;
        all.text += &next.text;
    }
    all
}

fn part(depth: u8, random: &mut Rng) -> Sample {
    let literal = word("a a b ab . / / é", random);
    let (pattern, text) = match random.u8(..if depth < 2 { 12 } else { 10 }) {
        0..4 => (literal.clone(), literal),
        4..8 => (word("* * **", random), words(CHARACTERS, 2, random)),
        8..10 => {
            let class = word(r"? ? ? [ab] [a] [!a] [!.] [a-c] [!a-b] [é/] \a", random);
            (class, word(CHARACTERS, random))
        }
        _ => return choice(depth + 1, random),
    };
    Sample { pattern, text }
}

fn choice(depth: u8, random: &mut Rng) -> Sample {
    let count = random.u8(1..=3);
    let mut options: Vec<_> = (0..count).map(|_| sequence(depth, random)).collect();
    if random.u8(..8) == 0 {
        options.push(Sample::default());
    }
    // OPA crashes on some choices such as `{a*,a}`, where an option is a part of an earlier one.
    options.sort_by_key(|option| option.pattern.len());
    let patterns: Vec<_> = options.iter().map(|option| &*option.pattern).collect();
    Sample {
        pattern: format!("{{{}}}", patterns.join(",")),
        text: random.choice(&options).unwrap().text.clone(),
    }
}

fn arguments(random: &mut Rng) -> String {
    let Sample { mut pattern, text } = sequence(0, random);
    let mut text: Vec<_> = text.chars().collect();
    if !text.is_empty() && random.u8(..4) == 0 {
        text.remove(random.usize(..text.len()));
    }
    if random.u8(..16) == 0 {
        pattern += &word(r"[ [] [!] [b-a] [a-] [a-bc] [\]] ] } , \ {a {a,b", random);
    }
    let delimiters = word(DELIMITERS, random);
    let text = quoted(&String::from_iter(text));
    format!("{}, {delimiters}, {text}", quoted(&pattern))
}

#[test]
fn random_globs() {
    let mut random = random();
    let lists = (0..call_count()).map(|_| arguments(&mut random));
    let results = assert_same_results(&[Calls::of("glob.match", 3, lists)]);
    let matches = results.iter().filter(|result| **result == true).count();
    assert!(matches > results.len() / 4 && matches < results.len() * 3 / 4);
}
