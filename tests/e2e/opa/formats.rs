//! Random formats for `sprintf`, with numbers of every size.

use fastrand::Rng;

use super::oracle::{Calls, assert_same_results, call_count, quoted, random, word, words};

const VERBS: &str = "v v v d d s q x X o O b c U e E f F g G t T z";
const VALUES: &str = r#"0 7 -42 65 233 1114112 9223372036854775807 -9223372036854775808
    9223372036854775808 -9223372036854775809 18446744073709551616
    123456789012345678901234567890123456789012345 0.0 2.0 0.5 -2.5 1.999 100.5 0.00001234 1e6 1e20
    1e21 1e30 -1.5e300 5e-324 123456789.125 1000*1000 2.5*4 1e30*1 1e6/4 round(1e15) 2.0+1
    to_number("1e6") to_number("100000000000000000000000") units.parse("1.5Gi") units.parse("1e3")
    units.parse_bytes("8Ei") bits.lsh(1,70) "" "ab" "é`" "a\n" true null [1,"a"]
    [18446744073709551616] {"k":1.5}"#;

fn value(random: &mut Rng) -> String {
    if random.u8(..8) == 0 {
        let exponent = random.i32(-12..25);
        return format!("{:e}", (random.f64() - 0.5) * 10_f64.powi(exponent));
    }
    let all: Vec<_> = VALUES.split_whitespace().collect();
    random.choice(all).unwrap().to_owned()
}

fn directive(random: &mut Rng) -> String {
    let flags = words("+ - # ␣ 0", 2, random);
    let width = word("∅ ∅ ∅ ∅ 1 8 8 30 [1] [2] [0] [x]", random);
    let precision = word("∅ ∅ ∅ ∅ . .0 .1 .3 .14 .25", random);
    format!("%{flags}{width}{precision}{}|", word(VERBS, random))
}

fn arguments(random: &mut Rng) -> String {
    let count = random.choice([1, 1, 1, 2]).unwrap();
    let format: String = (0..count).map(|_| directive(random)).collect();
    let count = random.choice([count, count, count, 2]).unwrap();
    let values: Vec<_> = (0..count).map(|_| value(random)).collect();
    format!("{}, [{}]", quoted(&format), values.join(", "))
}

#[test]
fn random_formats() {
    let mut random = random();
    let lists = (0..call_count()).map(|_| arguments(&mut random));
    assert_same_results(&[Calls::of("sprintf", 2, lists)]);
}
