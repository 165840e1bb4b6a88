//! Arguments for each builtin: mostly of the kind that it wants, and now and then of any kind.

use std::collections::BTreeSet;

use fastrand::Rng;

#[derive(Clone, Copy)]
pub enum Pool {
    /// Rego terms, separated by ` ; `.
    Terms(&'static str),
    /// Strings, separated by ` ; `.
    Texts(&'static str),
    /// A string made of a few of these pieces, which are separated by spaces. `␣` is a space.
    Joined(&'static str),
}
use Pool::{Joined, Terms, Texts};

const ANY: Pool = Terms(
    r#"null ; true ; false ; 0 ; 2 ; -1.5 ; "" ; "a" ; [] ; [1, "a"] ; ["a", "b"] ; {} ; {"a": 1} ; set() ; {"a", "b"} ; {1, 2}"#,
);
const NUMBER: Pool = Terms(
    "0 ; 1 ; -1 ; 2 ; 3 ; -7 ; 10 ; 16 ; 255 ; 0.5 ; -2.5 ; 1.25 ; 0.1 ; 4294967296 ; 1000000.5",
);
const SMALL: Pool = Terms("0 ; 1 ; -1 ; 2 ; 3 ; 5 ; 8 ; 10 ; 16 ; -4 ; 1.5");
const TEXT: Pool = Joined("a a b ab A . / ␣ é ß İ Σ 日 - 1 \n \t <&> \" + % ~ *");
const PART: Pool = Texts(" ; a ; b ; ab ; aa ; . ; é ; / ;   ; a.");
const TEXTS: Pool =
    Terms(r#"[] ; ["a"] ; ["b", "a", ""] ; {"ab", "é"} ; set() ; ["a", 1] ; "a" ; "ab""#);
const LIST: Pool = Terms(
    r#"[] ; [1] ; [3, 1, 2] ; [1.5, 2, -1] ; {2, 5} ; set() ; ["b", "a"] ; [[1], [2, [3]], 4] ; [true, true] ; [true, false] ; {true} ; [{1}, {"a": 1}, [0], "a", null]"#,
);
const SET: Pool =
    Terms(r#"set() ; {1} ; {1, 2} ; {2, "a"} ; {{1, 2}, {2, 3}} ; {{1}, set()} ; {{1}, 2}"#);
const OBJECT: Pool = Terms(
    r#"{} ; {"a": 1} ; {"a": {"b": 1, "c": [1, {"d": 2}]}, "e": null} ; {"a": {"b": 2}} ; {"a": {"c": [1]}, "b": false} ; {1: "a", "a/b": 2} ; {"a": {1, 2}} ; {"a": {1}}"#,
);
const KEY: Pool = Terms(
    r#""a" ; "b" ; "e" ; 1 ; [] ; ["a"] ; ["a", "b"] ; ["a", "c", 1, "d"] ; ["a", "c", 5] ; ["a", 1] ; {"a", "e"} ; {"a": 0}"#,
);
const PATHS: Pool = Terms(
    r#"[] ; ["a"] ; ["a/b"] ; ["/a/c/1/d", "e"] ; {"a/c/0"} ; [["a", "b"]] ; ["a~1b"] ; ["x/y"] ; ["a", "a/b"] ; ["a/b/c"] ; [1]"#,
);
const PATCH: Pool = Terms(
    r#"[] ; [{"op": "add", "path": "/x", "value": 1}] ; [{"op": "remove", "path": "a/b"}] ; [{"op": "add", "path": "/a/c/-", "value": 3}] ; [{"op": "replace", "path": ["a"], "value": 0}] ; [{"op": "move", "from": "/a", "path": "/z"}] ; [{"op": "copy", "from": "/a/b", "path": "/z"}] ; [{"op": "test", "path": "/a", "value": 1}] ; [{"op": "x"}]"#,
);
const GRAPH: Pool = Terms(
    r#"{} ; {"a": ["b"], "b": ["c"], "c": []} ; {"a": {"b", "c"}, "b": ["a"], "c": null} ; {"a": ["x"]} ; {"a": ["a"]} ; {"a": ["b", "c"], "b": ["d"], "c": ["d"], "d": []} ; {"a": ["b"], "b": ["x", "c"], "c": ["b"]}"#,
);
const FORMAT: Pool = Joined(
    "%v %v %s %d %q %x %X %f %.2f %5v| %-5s| %05d %+d %+v %#v %t %T %e %g %.3g %8.3f %c %U %b %#o %#x %% % %! %[2]v %[1]s %[9]d %*d %.1s %6.2v %z a ␣",
);
const VALUES: Pool = Terms(
    r#"[] ; ["a"] ; [3] ; [-42, "é\"\n"] ; [1.5, 65] ; [true, null] ; [[1, "a"], {"k": {1}}] ; [set(), {}] ; [0.00001234, 12345678.5] ; ["ab", "c", 4] ; [["\u0001é\u00a0", {"b": 1, "a": 2}]]"#,
);
const REGEX: Pool = Joined(
    r"a a b . .* a+ a*? (a) (b|c) (?P<n>a) (?i) ^ $ \d \w+ \W \s \b [a-c] [^a] [\w-.] [[:alpha:]] []a] [a&&b] [[] \. \/ \- \< { } {2} {,2} {1,2} {a} \Qa.\E \pL \p{Greek} é | ( ) * ? \1 \z \x41 (?=a) \e",
);
const SUBJECT: Pool = Joined("a a a b c A ab . - 1 ␣ é Σ { } {a} / < & ] [ \n");
const GLOB: Pool = Joined(r"a a b . / * * ** ? [ab] [!a] [a-c] {a,b} {a*,c} \* - é");
const GLOBBED: Pool = Joined("a a a b c . / * é");
const DELIMITERS: Pool = Terms(r#"[] ; null ; ["."] ; ["/"] ; [".", "/"] ; ["ab"]"#);
const NUMERAL: Pool =
    Texts("1 ; -3 ; 1.5 ; 1e3 ; 1E-2 ;  ; a ;  1 ; 1,5 ; Inf ; NaN ; 12345678901234567890");
const QUANTITY: Pool = Texts(
    "1 ; 100m ; 1M ; 1k ; 1K ; 1Ki ; 1.5Gi ; 512Mi ; 1mi ; 10KB ; 1KiB ; 2gb ; 1b ; 0.1Ki ; 1e3 ; 1e3K ; 1E ; 2Ei ; 1P ; 3T ; -1Mi ; .5G ; Mi ;  ; 1 Mi ; 1x ; 1.2.3 ; \"5k\" ; 0.5m ; 1u ; 1i",
);
const ENCODED: Pool = Texts(
    " ; YQ== ; YQ ; YWI= ; YWJj ; YR== ; Y ; w6k= ; Pz8_ ; Pz8/ ; YQ==YQ== ; YW\nJj ; 61 ; 6 ; C3a9 ; zz",
);
const QUERY: Pool = Joined("a b = = & & + %20 %C3%A9 %2 ; é");
const JSON: Pool = Texts(
    r#"1 ; "a" ; null ; [1, 2.5] ; {"a": {"b": []}} ; {"a": 1, "a": 2} ; { ;  ; 1 2 ; {"a": 1} x ; 'a' ; "\u00e9" ; [1,] ;  true  ; 1e2"#,
);
const YAML: Pool = Texts(
    "a: 1 ; a: yes ; - 1\n- b: 0644 ; a: [1, {b: ~}] ; a: 1\n---\nb: 2 ; a: : ;  ; a ; 1: x ; a: &x 1\nb: *x ; a: 1e3 ; a: '1' ; a: |\n  x\n ; {\"a\": 1} ; a: 2001-01-01 ; [a",
);
const PLAIN: Pool = Terms(
    r#"1 ; "a" ; null ; [] ; {} ; {"b": [1, {"c": "yes"}], "a": {"d": 1.5}} ; [[1], "1", ""] ; {"a": {1}} ; {"name": "x", "kind": "y", "b": 1}"#,
);
const OPTIONS: Pool = Terms(
    r#"{} ; {"pretty": true} ; {"indent": "  "} ; {"prefix": ">"} ; {"pretty": false, "indent": " "} ; {"x": 1}"#,
);
const CIDR: Pool = Texts(
    "10.0.0.0/8 ; 10.1.0.0/16 ; 10.1.2.3 ; 10.1.2.3/30 ; 192.168.0.0/24 ; 0.0.0.0/0 ; 2001:db8::/32 ; 2001:db8::1 ; 10.0.0.0/33 ; 10.0.0 ; 010.0.0.0/8 ; a",
);
const CIDRS: Pool = Terms(
    r#""10.0.0.0/8" ; "10.1.2.3" ; [] ; ["10.0.0.0/9", "10.128.0.0/9"] ; {"10.1.0.0/16", "10.1.2.0/24"} ; {"a": "10.0.0.0/8"} ; [["10.1.0.0/16", "x"]] ; ["192.168.1.1", "10.1.2.3"] ; ["2001:db8::/32", "10.0.0.0/8"] ; ["a"]"#,
);
const VERSION: Pool = Texts(
    "1.0.0 ; 1.2.3 ; 1.10.0 ; v1.2.3 ; 1.2 ; 1.2.3-rc.1 ; 1.2.3-rc.10 ; 1.2.3-rc ; 1.2.3-1 ; 1.2.3+b ; 01.2.3 ; 1.2.3- ; 1.2.3-a_b ; 1.2.3.4 ; a ; ",
);
const INSTANT: Pool =
    Terms("0 ; 1706702400000000000 ; 1709164800123456789 ; -86400000000001 ; 1.5");
const ZONED: Pool = Terms(
    r#"0 ; 1706702400000000000 ; 1709164800123456789 ; -86400000000001 ; [1706702400000000000, "Europe/Paris"] ; [1720000000000000000, "UTC"] ; [0, ""] ; [0, "UTC", "RFC822"] ; [0, "Nowhere"] ; [1706702400000000000, "UTC", "2006-01-02 15:04"] ; [1706702400000000000, "America/New_York", "RFC1123"]"#,
);
const TIME: Pool = Texts(
    "2024-01-31T12:00:00Z ; 2024-02-29T00:00:00.5+02:00 ; 2024-01-31 ; 2023-02-29T00:00:00Z ; 2024-01-31 12:00:00Z ; 2024-01-31t12:00:00z ; 9999-01-01T00:00:00Z ; 31 Jan 24 12:00 UTC ; 01/31/2024 ; a",
);
const LAYOUT: Pool =
    Texts("2006-01-02 ; 2006-01-02T15:04:05Z07:00 ; RFC3339 ; RFC822 ; 01/02/2006");

pub const BUILTINS: &[(&str, &[Pool])] = &[
    (
        "plus minus mul div rem bits.and bits.or bits.xor",
        &[NUMBER, NUMBER],
    ),
    ("bits.lsh bits.rsh format_int", &[NUMBER, SMALL]),
    ("abs ceil floor round bits.negate", &[NUMBER]),
    ("numbers.range", &[SMALL, SMALL]),
    ("numbers.range_step", &[SMALL, SMALL, SMALL]),
    ("to_number", &[NUMERAL]),
    ("units.parse units.parse_bytes", &[QUANTITY]),
    ("equal neq lt lte gt gte internal.member_2", &[ANY, ANY]),
    (
        "internal.member_3",
        &[Terms(r#"0 ; 1 ; "a""#), Terms(r#"1 ; "a""#), ANY],
    ),
    (
        "count is_array is_boolean is_null is_number is_object is_set is_string type_name",
        &[ANY],
    ),
    (
        "cast_array cast_set cast_boolean cast_null cast_object cast_string",
        &[ANY],
    ),
    (
        "sum product max min sort all any array.flatten array.reverse",
        &[LIST],
    ),
    ("array.concat object.subset", &[LIST, LIST]),
    ("array.slice", &[LIST, SMALL, SMALL]),
    ("and or minus set_diff", &[SET, SET]),
    ("intersection union", &[SET]),
    ("object.get", &[OBJECT, KEY, Terms(r#""default""#)]),
    ("object.keys json.marshal", &[OBJECT]),
    ("object.filter object.remove", &[OBJECT, KEY]),
    ("object.subset object.union", &[OBJECT, OBJECT]),
    (
        "object.union_n",
        &[Terms(
            r#"[] ; [{"a": {"b": 1}}, {"a": 2}, {"a": {"c": 3}}] ; [{"a": {"b": 1}}, {"a": {"c": 3}}] ; [1]"#,
        )],
    ),
    ("json.filter json.remove", &[OBJECT, PATHS]),
    ("json.patch", &[OBJECT, PATCH]),
    (
        "graph.reachable graph.reachable_paths",
        &[GRAPH, Terms(r#"[] ; ["a"] ; {"a", "b"} ; ["x"]"#)],
    ),
    (
        "count lower upper trim_space strings.reverse json.marshal glob.quote_meta urlquery.encode",
        &[TEXT],
    ),
    (
        "base64.encode base64url.encode base64url.encode_no_pad hex.encode crypto.md5 crypto.sha1 crypto.sha256",
        &[TEXT],
    ),
    (
        "contains startswith endswith indexof indexof_n split strings.count",
        &[TEXT, PART],
    ),
    (
        "trim trim_left trim_right trim_prefix trim_suffix",
        &[TEXT, PART],
    ),
    (
        "crypto.hmac.md5 crypto.hmac.sha1 crypto.hmac.sha256 crypto.hmac.sha512 crypto.hmac.equal",
        &[PART, PART],
    ),
    ("concat", &[PART, TEXTS]),
    ("replace", &[TEXT, PART, PART]),
    ("substring", &[TEXT, SMALL, SMALL]),
    (
        "strings.any_prefix_match strings.any_suffix_match",
        &[TEXTS, TEXTS],
    ),
    (
        "strings.replace_n",
        &[
            Terms(r#"{} ; {"a": "b", "b": "a"} ; {"a": "1", "ab": "2"} ; {"": "-"} ; {"a": 1}"#),
            SUBJECT,
        ],
    ),
    ("sprintf sprintf sprintf sprintf", &[FORMAT, VALUES]),
    ("regex.is_valid regex.is_valid", &[REGEX]),
    (
        "regex.match regex.match re_match regex.split",
        &[REGEX, SUBJECT],
    ),
    (
        "regex.find_n regex.find_all_string_submatch_n",
        &[REGEX, SUBJECT, Terms("-1 ; -1 ; 0 ; 1 ; 2")],
    ),
    (
        "regex.replace",
        &[
            SUBJECT,
            REGEX,
            Texts(" ; x ; $1 ; ${1}x ; $1x ; $n ; $$ ; $0$0 ; $"),
        ],
    ),
    (
        "regex.template_match",
        &[
            Texts("a{.*} ; {[ab]+}.c ; c ; {a{2}} ; {c"),
            SUBJECT,
            Texts("{"),
            Texts("}"),
        ],
    ),
    ("glob.match glob.match", &[GLOB, DELIMITERS, GLOBBED]),
    (
        "base64.decode base64.is_valid base64url.decode hex.decode",
        &[ENCODED],
    ),
    ("urlquery.decode urlquery.decode_object", &[QUERY]),
    (
        "urlquery.encode_object",
        &[Terms(
            r#"{} ; {"b": "1 2", "a": ["é", "&"]} ; {"a": {"x"}} ; {"a": 1}"#,
        )],
    ),
    ("json.unmarshal json.is_valid", &[JSON]),
    ("yaml.unmarshal yaml.is_valid", &[YAML]),
    ("json.marshal yaml.marshal", &[PLAIN]),
    ("json.marshal_with_options", &[PLAIN, OPTIONS]),
    (
        "net.cidr_contains net.cidr_overlap net.cidr_intersects",
        &[CIDR, CIDR],
    ),
    ("net.cidr_is_valid", &[CIDR]),
    (
        "net.cidr_expand",
        &[Texts(
            "10.1.2.3/30 ; 10.0.0.1/32 ; 2001:db8::/126 ; 10.0.0.1",
        )],
    ),
    ("net.cidr_contains_matches", &[CIDRS, CIDRS]),
    ("net.cidr_merge", &[CIDRS]),
    ("semver.compare", &[VERSION, VERSION]),
    ("semver.is_valid", &[VERSION]),
    (
        "uuid.parse",
        &[Texts(
            "123e4567-e89b-42d3-a456-426614174000 ; c2fc67c2-47f2-11ee-b67a-9f3619c7493f ; a",
        )],
    ),
    ("time.add_date", &[INSTANT, SMALL, SMALL, SMALL]),
    ("time.clock time.date time.format time.weekday", &[ZONED]),
    ("time.diff", &[ZONED, ZONED]),
    (
        "time.parse_duration_ns",
        &[Texts(
            "1h ; 1h30m ; 1.5s ; -2ms ; 0 ; 5 ; 1d ; 2w ; 1y ; 1d12h ; 3us ; 3µs ; h ; ",
        )],
    ),
    ("time.parse_rfc3339_ns", &[TIME]),
    ("time.parse_ns", &[LAYOUT, TIME]),
];

fn draw(pool: Pool, random: &mut Rng) -> String {
    let mut one = |all: &'static str, separator| {
        random
            .choice(all.split(separator).collect::<Vec<_>>())
            .unwrap()
    };
    match pool {
        Terms(all) => one(all, " ; ").to_owned(),
        Texts(all) => serde_json::to_string(one(all, " ; ")).unwrap(),
        Joined(all) => {
            let count = one("0 1 2 2 3 3 4 5", " ").parse().unwrap();
            serde_json::to_string(
                &(0..count)
                    .map(|_| one(all, " "))
                    .collect::<String>()
                    .replace('␣', " "),
            )
            .unwrap()
        }
    }
}

pub fn arguments(pools: &[Pool], random: &mut Rng) -> BTreeSet<String> {
    let mut argument = |pool: &Pool| draw(if random.u8(..16) == 0 { ANY } else { *pool }, random);
    (0..100)
        .map(|_| {
            pools
                .iter()
                .map(&mut argument)
                .collect::<Vec<_>>()
                .join(", ")
        })
        .collect()
}

/// The differences that `docs/opa-differences.md` lists.
pub fn is_known_difference(name: &str, ours: &str, theirs: &str, args: &str) -> bool {
    let splits_a_character = theirs.contains('\u{fffd}') && name.contains("replace");
    let shows_a_float_in_binary = ["b", "x", "X"]
        .iter()
        .any(|verb| ours.contains(&format!("%!{verb}(float64")));
    splits_a_character
        || shows_a_float_in_binary
        || (name == "glob.match" && args.ends_with(r#", """#))
}

/// `r` has, for each list of arguments, `[result, type]` or `[]`. `opaque` hides their types from the compilers.
pub fn case(name: &str, arity: usize, arguments: &BTreeSet<String>) -> String {
    let lists: Vec<_> = arguments.iter().map(|list| format!("[{list}]")).collect();
    let params: Vec<_> = (0..arity).map(|index| format!("args[{index}]")).collect();
    let call = format!(
        "[part | v := {name}({}); part := opaque([v, type_name(v)])[_]]",
        params.join(", ")
    );
    format!(
        "opaque(x) = x\nr = [results | args := opaque([{}])[_]; results := {call}]",
        lists.join(",\n")
    )
}
