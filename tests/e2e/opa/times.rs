//! Random layouts, times to write and read in them, and random durations.

use fastrand::Rng;

use super::oracle::{Calls, assert_same_results, call_count, quoted, random, word, words};

/// Elements of a layout, each with texts that do or do not fit it.
const ELEMENTS: [(&str, &str); 13] = [
    ("2006 06 _2006", "2024 24 69 68 1969 -1 202 2300 _2024"),
    ("01 1", "02 02 12 2 13 00"),
    ("Jan January Janet", "Feb feb FEBRUARY February May Janet"),
    ("02 2 _2", "03 03 29 31 3 ␣3 00"),
    ("002 __2", "060 034 366 ␣34 ␣␣3 000"),
    ("Mon Monday Month", "Tue tuesday Sunday Month"),
    ("15 03 3", "00 07 12 23 7 24"),
    ("04 4", "00 59 5 60"),
    (
        "05 5 05.000 05,999 05.9",
        "07 07 7 60 07.123 07,5 07.1234567891 07. 07.+12",
    ),
    ("PM pm", "AM PM am pm"),
    (
        "MST",
        "UTC GMT GMT+3 GMT+24 CET CEST WITA ChST ABCD +03 -0330 Z",
    ),
    (
        "Z07:00 -07:00 Z07:00:00",
        "Z +02:00 -03:30 +24:60 +25:00 +02:00:30",
    ),
    ("Z0700 -0700 -07 Z07 -070000", "Z +0200 -0330 +02 -020030"),
];
const SEPARATORS: &str = "∅ ␣ ␣ ␣␣ - / : T Z , . é";
const NAMED: &str = "ANSIC UnixDate RubyDate RFC822 RFC822Z RFC850 RFC1123 RFC1123Z RFC3339 \
    RFC3339Nano ∅ Kitchen";
/// Their history is the same in every build of the zone database.
const ZONES: &str = "∅ UTC Europe/Paris America/New_York America/St_Johns Asia/Kathmandu \
    Australia/Lord_Howe Etc/GMT+5 europe/paris";

/// A layout, and a text that mostly fits it.
fn layout_and_text(random: &mut Rng) -> [String; 2] {
    let mut layout = String::new();
    let mut text = String::new();
    for _ in 0..random.u8(1..4) {
        let (spellings, texts) = random.choice(ELEMENTS).unwrap();
        let separator = word(SEPARATORS, random);
        layout += &(word(spellings, random) + &separator);
        text += &(word(texts, random) + &separator);
    }
    // Without a year, a time is out of range.
    [format!("2006 {layout}"), format!("2024 {text}")]
}

fn to_parse(random: &mut Rng) -> String {
    layout_and_text(random).map(|text| quoted(&text)).join(", ")
}

fn time(random: &mut Rng) -> String {
    let instant = match random.u8(..4) {
        0 => random.i64(..),
        1 => random.i64(0..2_000_000_000_000) * 1_000_000,
        _ => random.i64(0..2_000_000_000) * 1_000_000_000,
    };
    let [mut layout, _] = layout_and_text(random);
    if random.u8(..4) == 0 {
        layout = word(NAMED, random);
    }
    let zone = quoted(&word(ZONES, random));
    format!("[{instant}, {zone}, {}]", quoted(&layout))
}

fn rfc3339(random: &mut Rng) -> String {
    let parts = [
        "2024-02-29 2024-02-29 1677-09-21 2262-04-11 2023-02-29 2024-2-03",
        "T T T T t ␣",
        "23:47:16 00:12:43 7:04:05 24:00:00 23:59:60",
        "∅ ∅ .5 ,25 .854775807 .1234567891 .",
        "Z Z z +02:00 -24:00 +0200 ∅",
    ];
    quoted(&parts.map(|part| word(part, random)).concat())
}

fn duration(random: &mut Rng) -> String {
    let mut text = word("∅ ∅ - +", random);
    for _ in 0..random.u8(1..4) {
        text += &words("0 1 7 25 999 . .3 .000001", 3, random);
        text += &word("ns us µs ms s m h h d w y ∅", random);
    }
    quoted(&text)
}

#[test]
fn random_times() {
    let random = &mut random();
    let count = call_count();
    let pairs = (0..count / 10).map(|_| [time(random), time(random)].join(", "));
    let differences = Calls::of("time.diff", 2, pairs);
    let written_and_read = Calls {
        expression: "time.parse_ns(args[0][2], time.format(args[0]))".to_owned(),
        arguments: (0..count / 3).map(|_| time(random)).collect(),
    };
    assert_same_results(&[
        differences,
        written_and_read,
        Calls::of("time.format", 1, (0..count / 3).map(|_| time(random))),
        Calls::of("time.parse_ns", 2, (0..count).map(|_| to_parse(random))),
        Calls::of(
            "time.parse_rfc3339_ns",
            1,
            (0..count / 3).map(|_| rfc3339(random)),
        ),
        Calls::of(
            "time.parse_duration_ns",
            1,
            (0..count / 3).map(|_| duration(random)),
        ),
    ]);
}
