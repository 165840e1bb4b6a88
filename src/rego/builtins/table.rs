//! Every builtin of OPA 1.17, conftest's, and those that planning calls.

use md5::Md5;
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use super::How::{self, Effect, InTests, Own, Refused, Regorus};
use super::collections::{self as c, compare};
use super::{
    Builtin, MOST_ARGUMENTS, TypeSet, encoding as e, format, network, numbers as n, patterns as p,
    size, strings as s, text, times,
};
use crate::model::value::{array, set};
use crate::model::{Fields, Value};

/// A signature has a word for each argument and one for the result, in the letters of `TypeSet`.
const fn row(name: &'static str, words: &str, how: How) -> Builtin {
    let (mut signature, mut arity, mut at) = ([TypeSet::NONE; MOST_ARGUMENTS + 1], 0, 0);
    while at < words.len() {
        match words.as_bytes()[at] {
            b' ' => arity += 1,
            letter => signature[arity] = signature[arity].with(letter),
        }
        at += 1;
    }
    Builtin {
        name,
        signature,
        arity,
        how,
    }
}

const SAME: How = Own(|args| Ok(args[0].clone()));
const NO_NETWORK: How = Refused("a policy cannot reach the network");
const NO_CHANCE: How = Refused("the same object must always get the same verdict");
const MISSING: How = Refused("Moorline does not implement it");

pub static TABLE: &[Builtin] = &[
    row(
        "equal",
        "x x b",
        Own(|args| Ok((args[0] == args[1]).into())),
    ),
    row("neq", "x x b", Own(|args| Ok((args[0] != args[1]).into()))),
    row(
        "lt",
        "x x b",
        Own(|args| Ok(compare(&args[0], &args[1]).is_lt().into())),
    ),
    row(
        "lte",
        "x x b",
        Own(|args| Ok(compare(&args[0], &args[1]).is_le().into())),
    ),
    row(
        "gt",
        "x x b",
        Own(|args| Ok(compare(&args[0], &args[1]).is_gt().into())),
    ),
    row(
        "gte",
        "x x b",
        Own(|args| Ok(compare(&args[0], &args[1]).is_ge().into())),
    ),
    row("internal.member_2", "x x b", Own(c::is_member)),
    row("internal.member_3", "x x x b", Own(c::is_entry)),
    row(
        "internal.is_array_of",
        "a n b",
        Own(|args| Ok((Value::from(size(&args[0])) == args[1]).into())),
    ),
    row(
        "internal.is_object_of",
        "o n b",
        Own(|args| Ok((Value::from(size(&args[0])) == args[1]).into())),
    ),
    row("internal.template_string", "a s", Own(text::template)),
    row("internal.print", "s a b", Effect(text::print)),
    row("internal.stored", "x a x", Own(c::stored)),
    row(
        "internal.at",
        "x a x",
        Own(|args| {
            Ok(args[1]
                .items()
                .iter()
                .fold(&args[0], |value, key| &value[key])
                .clone())
        }),
    ),
    row("internal.same", "x x", SAME),
    row("internal.walk", "x a", Own(c::walk)),
    row("internal.beside", "s sa sa", Own(e::beside)),
    // These three are replaced before anything runs.
    row("walk", "x a", SAME),
    row("rego.metadata.chain", "a", Own(|_| Ok(Value::new_array()))),
    row("rego.metadata.rule", "x", Own(|_| Ok(Value::new_object()))),
    row("trace", "s b", Own(|_| Ok(true.into()))),
    // Numbers
    row("plus", "n n n", Own(n::plus)),
    row("minus", "nt nt nt", Own(n::minus)),
    row("mul", "n n n", Own(n::multiply)),
    row("div", "n n n", Own(n::divide)),
    row("rem", "n n n", Own(n::remainder)),
    row("abs", "n n", Regorus),
    row("ceil", "n n", Regorus),
    row("floor", "n n", Regorus),
    row("round", "n n", Regorus),
    row("sum", "at n", Own(n::sum)),
    row("product", "at n", Own(n::product)),
    row("numbers.range", "n n a", Own(n::range)),
    row("numbers.range_step", "n n n a", Own(n::range)),
    row("to_number", "zbns n", Own(n::to_number)),
    row("format_int", "n n s", Own(n::format_int)),
    row("units.parse", "s n", Own(n::units)),
    row("units.parse_bytes", "s n", Own(n::bytes)),
    row("bits.and", "n n n", Regorus),
    row("bits.or", "n n n", Regorus),
    row("bits.xor", "n n n", Regorus),
    row("bits.negate", "n n", Regorus),
    row("bits.lsh", "n n n", Own(n::shift_left)),
    row("bits.rsh", "n n n", Regorus),
    // Collections
    row("count", "saot n", Own(c::count)),
    row(
        "max",
        "at x",
        Own(|args| {
            Ok(args[0]
                .members()
                .max_by(|a, b| compare(a, b))
                .cloned()
                .unwrap_or(Value::Undefined))
        }),
    ),
    row(
        "min",
        "at x",
        Own(|args| {
            Ok(args[0]
                .members()
                .min_by(|a, b| compare(a, b))
                .cloned()
                .unwrap_or(Value::Undefined))
        }),
    ),
    row(
        "sort",
        "at a",
        Own(|args| Ok(array(c::sorted(&args[0]).into_iter().cloned()))),
    ),
    row(
        "all",
        "at b",
        Own(|args| Ok(args[0].members().all(Fields::is_true).into())),
    ),
    row(
        "any",
        "at b",
        Own(|args| Ok(args[0].members().any(Fields::is_true).into())),
    ),
    row("and", "t t t", Own(c::both)),
    row(
        "or",
        "t t t",
        Own(|args| Ok(set(args.iter().flat_map(Fields::members).cloned()))),
    ),
    row("set_diff", "t t t", Own(n::minus)),
    row("intersection", "t t", Regorus),
    row("union", "t t", Regorus),
    row(
        "array.concat",
        "a a a",
        Own(|args| Ok([args[0].items(), args[1].items()].concat().into())),
    ),
    row("array.flatten", "a a", Own(c::flatten)),
    row("array.reverse", "a a", Regorus),
    row("array.slice", "a n n a", Own(c::slice)),
    row("object.get", "o x x x", Own(c::get)),
    row("object.keys", "o t", Regorus),
    row(
        "object.filter",
        "o aot o",
        Own(|args| c::select(args, true)),
    ),
    row(
        "object.remove",
        "o aot o",
        Own(|args| c::select(args, false)),
    ),
    row("object.subset", "aot aot b", Own(c::subset)),
    row("object.union", "o o o", Own(c::union)),
    row(
        "object.union_n",
        "a o",
        Own(|args| c::union(args[0].items())),
    ),
    row(
        "json.filter",
        "o at o",
        Own(|args| c::select_paths(args, true)),
    ),
    row(
        "json.remove",
        "o at o",
        Own(|args| c::select_paths(args, false)),
    ),
    row("json.patch", "x a x", Own(c::patch)),
    row("graph.reachable", "o at t", Own(c::reachable)),
    row("graph.reachable_paths", "o at t", Own(c::reachable_paths)),
    // Types
    row(
        "is_array",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Array(_)).into())),
    ),
    row(
        "is_boolean",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Bool(_)).into())),
    ),
    row(
        "is_null",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Null).into())),
    ),
    row(
        "is_number",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Number(_)).into())),
    ),
    row(
        "is_object",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Object(_)).into())),
    ),
    row(
        "is_set",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::Set(_)).into())),
    ),
    row(
        "is_string",
        "x b",
        Own(|args| Ok(matches!(args[0], Value::String(_)).into())),
    ),
    row("type_name", "x s", Regorus),
    row(
        "cast_array",
        "at a",
        Own(|args| Ok(array(args[0].members().cloned()))),
    ),
    row(
        "cast_set",
        "at t",
        Own(|args| Ok(set(args[0].members().cloned()))),
    ),
    row("cast_boolean", "b b", SAME),
    row("cast_null", "z z", SAME),
    row("cast_object", "o o", SAME),
    row("cast_string", "s s", SAME),
    // Strings
    row("concat", "s at s", Own(s::concat)),
    row(
        "contains",
        "s s b",
        Own(|args| Ok(args[0].str().contains(args[1].str()).into())),
    ),
    row(
        "startswith",
        "s s b",
        Own(|args| Ok(args[0].str().starts_with(args[1].str()).into())),
    ),
    row(
        "endswith",
        "s s b",
        Own(|args| Ok(args[0].str().ends_with(args[1].str()).into())),
    ),
    row("indexof", "s s n", Own(s::index_of)),
    row("indexof_n", "s s a", Own(s::indexes_of)),
    row("lower", "s s", Own(s::lower)),
    row("upper", "s s", Own(s::upper)),
    row("replace", "s s s s", Own(s::replace)),
    row("split", "s s a", Own(s::split)),
    row("sprintf", "s a s", Own(format::sprintf)),
    row("substring", "s n n s", Own(s::substring)),
    row("trim", "s s s", Own(|args| s::trim(args, true, true))),
    row("trim_left", "s s s", Own(|args| s::trim(args, true, false))),
    row(
        "trim_right",
        "s s s",
        Own(|args| s::trim(args, false, true)),
    ),
    row("trim_prefix", "s s s", Regorus),
    row("trim_suffix", "s s s", Regorus),
    row("trim_space", "s s", Regorus),
    row(
        "strings.any_prefix_match",
        "sat sat b",
        Own(|args| s::any_match(args, |text, part| text.starts_with(part))),
    ),
    row(
        "strings.any_suffix_match",
        "sat sat b",
        Own(|args| s::any_match(args, |text, part| text.ends_with(part))),
    ),
    row(
        "strings.count",
        "s s n",
        Own(|args| Ok(args[0].str().matches(args[1].str()).count().into())),
    ),
    row("strings.replace_n", "o s s", Own(s::replace_each)),
    row("strings.reverse", "s s", Regorus),
    // Patterns
    row("regex.match", "s s b", Own(p::is_match)),
    row("re_match", "s s b", Own(p::is_match)),
    row("regex.is_valid", "x b", Own(p::is_valid)),
    row("regex.find_n", "s s n a", Own(p::find)),
    row(
        "regex.find_all_string_submatch_n",
        "s s n a",
        Own(p::find_groups),
    ),
    row("regex.replace", "s s s s", Own(p::replace)),
    row("regex.split", "s s a", Own(p::split)),
    row("regex.template_match", "s s s s b", Own(p::template_match)),
    row("glob.match", "s za s b", Own(p::glob_match)),
    row("glob.quote_meta", "s s", Own(p::glob_quote)),
    // Encodings
    row("base64.encode", "s s", Regorus),
    row("base64.decode", "s s", Own(e::base64_decode)),
    row(
        "base64.is_valid",
        "x b",
        Own(|args| Ok((args[0].text().is_some() && e::base64_decode(args).is_ok()).into())),
    ),
    row("base64url.encode", "s s", Regorus),
    row("base64url.encode_no_pad", "s s", Regorus),
    row("base64url.decode", "s s", Own(e::base64url_decode)),
    row("hex.encode", "s s", Regorus),
    row("hex.decode", "s s", Own(e::hex_decode)),
    row(
        "urlquery.encode",
        "s s",
        Own(|args| Ok(e::query_escape(args[0].str()).into())),
    ),
    row("urlquery.encode_object", "o s", Own(e::query_encode_object)),
    row(
        "urlquery.decode",
        "s s",
        Own(|args| e::query_unescape(args[0].str())),
    ),
    row("urlquery.decode_object", "s o", Own(e::query_decode_object)),
    row("json.marshal", "x s", Own(e::json_marshal)),
    row(
        "json.marshal_with_options",
        "x o s",
        Own(e::json_marshal_with_options),
    ),
    row("json.unmarshal", "s x", Own(e::json_unmarshal)),
    row(
        "json.is_valid",
        "x b",
        Own(|args| e::is_readable(args, e::json_unmarshal)),
    ),
    row("yaml.marshal", "x s", Own(e::yaml_marshal)),
    row("yaml.unmarshal", "s x", Own(e::yaml_unmarshal)),
    row(
        "yaml.is_valid",
        "x b",
        Own(|args| e::is_readable(args, e::yaml_unmarshal)),
    ),
    row("parse_config", "s s x", InTests(e::parse_config)),
    row("parse_config_file", "s x", InTests(e::parse_config_file)),
    row(
        "parse_combined_config_files",
        "a x",
        InTests(e::parse_combined_config_files),
    ),
    row("crypto.md5", "s s", Own(e::digest::<Md5>)),
    row("crypto.sha1", "s s", Own(e::digest::<Sha1>)),
    row("crypto.sha256", "s s", Own(e::digest::<Sha256>)),
    row("crypto.hmac.md5", "s s s", Own(e::hmac::<Md5>)),
    row("crypto.hmac.sha1", "s s s", Own(e::hmac::<Sha1>)),
    row("crypto.hmac.sha256", "s s s", Own(e::hmac::<Sha256>)),
    row("crypto.hmac.sha512", "s s s", Own(e::hmac::<Sha512>)),
    row(
        "crypto.hmac.equal",
        "s s b",
        Own(|args| Ok((args[0] == args[1]).into())),
    ),
    // Addresses, versions and times
    row("net.cidr_contains", "s s b", Own(network::contains)),
    row("net.cidr_overlap", "s s b", Own(network::contains)),
    row(
        "net.cidr_contains_matches",
        "x x t",
        Own(network::contains_matches),
    ),
    row("net.cidr_expand", "s t", Own(network::expand)),
    row("net.cidr_intersects", "s s b", Own(network::intersects)),
    row("net.cidr_is_valid", "x b", Own(network::is_valid)),
    row("net.cidr_merge", "at t", Own(network::merge)),
    row("semver.compare", "s s n", Own(s::compare_versions)),
    row("semver.is_valid", "x b", Own(s::is_version)),
    row("uuid.parse", "s o", Regorus),
    row("time.now_ns", "n", Effect(times::now)),
    row("time.add_date", "n n n n n", Own(times::add_date)),
    row("time.clock", "na a", Regorus),
    row("time.date", "na a", Regorus),
    row("time.diff", "na na a", Own(times::diff)),
    row("time.format", "na s", Own(times::format)),
    row("time.parse_duration_ns", "s n", Own(times::parse_duration)),
    row("time.parse_ns", "s s n", Own(times::parse)),
    row("time.parse_rfc3339_ns", "s n", Own(times::parse_rfc3339)),
    row("time.weekday", "na s", Regorus),
    // Refused
    row("http.send", "x x", NO_NETWORK),
    row("net.lookup_ip_addr", "x x", NO_NETWORK),
    row(
        "opa.runtime",
        "x",
        Refused("a policy cannot read the environment"),
    ),
    row("rand.intn", "x x x", NO_CHANCE),
    row("uuid.rfc4122", "x x", NO_CHANCE),
    row("crypto.parse_private_keys", "x x", MISSING),
    row("crypto.x509.parse_and_verify_certificates", "x x", MISSING),
    row(
        "crypto.x509.parse_and_verify_certificates_with_options",
        "x x x",
        MISSING,
    ),
    row("crypto.x509.parse_certificate_request", "x x", MISSING),
    row("crypto.x509.parse_certificates", "x x", MISSING),
    row("crypto.x509.parse_keypair", "x x x", MISSING),
    row("crypto.x509.parse_rsa_private_key", "x x", MISSING),
    row("graphql.is_valid", "x x x", MISSING),
    row("graphql.parse", "x x x", MISSING),
    row("graphql.parse_and_verify", "x x x", MISSING),
    row("graphql.parse_query", "x x", MISSING),
    row("graphql.parse_schema", "x x", MISSING),
    row("graphql.schema_is_valid", "x x", MISSING),
    row("io.jwt.decode", "x x", MISSING),
    row("io.jwt.decode_verify", "x x x", MISSING),
    row("io.jwt.encode_sign", "x x x x", MISSING),
    row("io.jwt.encode_sign_raw", "x x x x", MISSING),
    row("io.jwt.verify_eddsa", "x x x", MISSING),
    row("io.jwt.verify_es256", "x x x", MISSING),
    row("io.jwt.verify_es384", "x x x", MISSING),
    row("io.jwt.verify_es512", "x x x", MISSING),
    row("io.jwt.verify_hs256", "x x x", MISSING),
    row("io.jwt.verify_hs384", "x x x", MISSING),
    row("io.jwt.verify_hs512", "x x x", MISSING),
    row("io.jwt.verify_ps256", "x x x", MISSING),
    row("io.jwt.verify_ps384", "x x x", MISSING),
    row("io.jwt.verify_ps512", "x x x", MISSING),
    row("io.jwt.verify_rs256", "x x x", MISSING),
    row("io.jwt.verify_rs384", "x x x", MISSING),
    row("io.jwt.verify_rs512", "x x x", MISSING),
    row("json.match_schema", "x x x", MISSING),
    row("json.verify_schema", "x x", MISSING),
    row("providers.aws.sign_req", "x x x x", MISSING),
    row("regex.globs_match", "x x x", MISSING),
    row("rego.parse_module", "x x x", MISSING),
    row("strings.render_template", "x x x", MISSING),
    row("uri.is_valid", "x x", MISSING),
    row("uri.parse", "x x", MISSING),
];
