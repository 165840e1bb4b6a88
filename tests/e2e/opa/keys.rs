//! Certificates and tokens that `openssl` makes, with each kind of key, whole and damaged.

use data_encoding::{BASE64, BASE64URL_NOPAD};
use fastrand::Rng;
use serde_json::{Value, json};

use super::oracle::{Calls, assert_same_results, quoted, random, word};
use crate::support::{Project, Run};

/// Each with what `openssl genpkey` needs to make it, and the algorithms that sign with it.
const KEYS: [(&str, &str, &str); 5] = [
    (
        "rsa",
        "RSA -pkeyopt rsa_keygen_bits:2048",
        "RS256 RS384 RS512 PS256 PS384 PS512",
    ),
    ("P-256", "EC -pkeyopt ec_paramgen_curve:P-256", "ES256"),
    ("P-384", "EC -pkeyopt ec_paramgen_curve:P-384", "ES384"),
    ("P-521", "EC -pkeyopt ec_paramgen_curve:P-521", "ES512"),
    ("Ed25519", "ED25519", "EdDSA"),
];
const SUBJECTS: &str = "/CN=a /CN=é.example/CN=b/O=One/O=Two/OU=U /O=a+OU=b \
    /C=DE/ST=P/L=L/street=S/postalCode=1/serialNumber=12/emailAddress=a@b.example/DC=x";
/// Each extension, with values for it.
const EXTENSIONS: [(&str, &str); 12] = [
    (
        "subjectAltName",
        "DNS:a.example,DNS:*.b.example IP:10.0.0.1,IP:::1,email:x@y.example critical,RID:1.2.3 \
         URI:spiffe://td/ns/a,URI:URN:a:b?c,URI:file:/a \
         URI:https://u:p@h:80/a%20b%2Fc?,URI:a://h/{a}",
    ),
    (
        "basicConstraints",
        "CA:FALSE critical,CA:TRUE CA:TRUE,pathlen:0 CA:TRUE,pathlen:200",
    ),
    (
        "keyUsage",
        "digitalSignature critical,keyCertSign,cRLSign keyAgreement,decipherOnly",
    ),
    (
        "extendedKeyUsage",
        "clientAuth,serverAuth 1.2.3.4,codeSigning anyExtendedKeyUsage,msCodeCom",
    ),
    (
        "nameConstraints",
        "critical,permitted;DNS:example,excluded;IP:10.0.0.0/255.0.0.0 \
         permitted;email:y.example,excluded;URI:.example critical,permitted;RID:1.2.3",
    ),
    (
        "crlDistributionPoints",
        "URI:http://c.example/a.crl,URI:http://c.example/b.crl",
    ),
    (
        "authorityInfoAccess",
        "OCSP;URI:http://o.example,caIssuers;URI:http://i.example",
    ),
    ("certificatePolicies", "2.23.140.1.2.1,1.2.3"),
    (
        "policyConstraints",
        "requireExplicitPolicy:0 inhibitPolicyMapping:2",
    ),
    ("inhibitAnyPolicy", "0 3"),
    ("policyMappings", "1.2.3:1.2.4"),
    ("1.2.3.9", "critical,DER:0500 DER:0500"),
];

#[track_caller]
fn openssl(project: &Project, arguments: &str) -> String {
    let mut command = crate::tool("openssl");
    command.args(arguments.split_whitespace());
    let run = Run::of(command.current_dir(project.path("")));
    assert_eq!(run.status, 0, "{arguments}: {run:?}");
    run.stdout
}

/// The bytes that the command writes.
fn output(project: &Project, command: &str, rest: &str) -> Vec<u8> {
    openssl(project, &format!("{command} -out out {rest}"));
    std::fs::read(project.path("out")).unwrap()
}

fn project_with_keys() -> Project {
    let project = Project::new(&[("empty.cnf", "[req]\ndistinguished_name=none\n[none]\n")]);
    for (name, options, _) in KEYS {
        openssl(
            &project,
            &format!("genpkey -out {name} -algorithm {options}"),
        );
    }
    project
}

fn certificate(project: &Project, key: &str, random: &mut Rng) -> String {
    let subject = word(SUBJECTS, random);
    let days = word("1 365 40000", random);
    let mut line = format!("req -x509 -config empty.cnf -utf8 -key {key} -subj {subject}");
    line += &format!(
        " -days {days} {}",
        word("∅ -set_serial␣0 -set_serial␣128", random)
    );
    if key != "Ed25519" {
        line += &word("␣-sha256 ␣-sha384 ␣-sha512 ␣-sha224", random);
    }
    if key == "rsa" && random.bool() {
        line += " -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:";
        line += &word("digest 20", random);
    }
    for (name, values) in EXTENSIONS {
        if random.u8(..3) == 0 {
            line += &format!(" -addext {name}={}", word(values, random));
        }
    }
    openssl(project, &line)
}

/// The forms in which certificates come, and a few in which they cannot be read.
fn spellings(one: &str, other: &str) -> [String; 8] {
    let der = pem::parse(one).unwrap().into_contents();
    [
        one.to_owned(),
        format!("{one}between\n{}after", other.replace('\n', "\r\n")),
        BASE64.encode(one.as_bytes()),
        BASE64.encode(&[&der[..], &der].concat()),
        BASE64.encode(&der[..der.len() - 1]),
        format!("\n{one}"),
        one.replace("CERTIFICATE", "PUBLIC KEY"),
        one[..one.len() / 2].to_owned(),
    ]
}

#[test]
fn random_certificates() {
    let random = &mut random();
    let project = project_with_keys();
    let keys = KEYS.iter().cycle().take(60);
    let all: Vec<_> = keys
        .map(|(key, ..)| certificate(&project, key, random))
        .collect();
    let mut texts = all.clone();
    texts.extend(spellings(&all[0], &all[1]));
    texts.push(String::new());
    // As JSON text, the large numbers are compared digit by digit.
    let calls = Calls {
        expression: "json.marshal(crypto.x509.parse_certificates(args[0]))".to_owned(),
        arguments: texts.iter().map(|text| quoted(text)).collect(),
    };
    assert!(assert_same_results(&[calls]).len() > all.len());
}

fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64URL_NOPAD.encode(bytes.as_ref())
}

/// The bytes of one coordinate.
fn curve_size(key: &str) -> usize {
    key[2..].parse::<usize>().unwrap().div_ceil(8)
}

/// A token has the two numbers side by side, where `openssl` writes a sequence.
fn side_by_side(der: &[u8], size: usize) -> Vec<u8> {
    let (_, sequence) = x509_parser::der_parser::parse_der(der).unwrap();
    let mut out = Vec::new();
    for number in sequence.as_sequence().unwrap() {
        let padded = [&vec![0; size], number.as_slice().unwrap()].concat();
        out.extend(&padded[padded.len() - size..]);
    }
    out
}

fn token(project: &Project, key: &str, algorithm: &str, header: &Value) -> String {
    let payload = json!({"sub": "é", "n": [1, 2.5]});
    let signed = format!(
        "{}.{}",
        encoded(header.to_string()),
        encoded(payload.to_string())
    );
    project.write("signed", &signed);
    let (family, bits) = algorithm.split_at(2);
    let pss = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest";
    let command = match family {
        "Ed" => format!("pkeyutl -sign -rawin -inkey {key} -in signed"),
        "HS" => format!("dgst -binary -sha{bits} -hmac {key}"),
        "PS" => format!("dgst -sha{bits} -sign {key} {pss}"),
        _ => format!("dgst -sha{bits} -sign {key}"),
    };
    let mut signature = output(
        project,
        &command,
        if family == "Ed" { "" } else { "signed" },
    );
    if family == "ES" {
        signature = side_by_side(&signature, curve_size(key));
    }
    format!("{signed}.{}", encoded(signature))
}

/// The numbers are at the end of a public key's DER.
fn jwk(project: &Project, key: &str) -> Value {
    let der = output(project, &format!("pkey -in {key} -pubout -outform DER"), "");
    let mut reversed = der.iter().rev().copied();
    let sizes = match key {
        "rsa" => [5, 256],
        "Ed25519" => [32, 0],
        _ => [curve_size(key); 2],
    };
    let [last, before] = sizes.map(|size| {
        let mut number: Vec<_> = reversed.by_ref().take(size).collect();
        number.reverse();
        encoded(number)
    });
    match key {
        "rsa" => json!({"kty": "RSA", "n": before, "e": "AQAB"}),
        "Ed25519" => json!({"kty": "OKP", "crv": key, "x": last}),
        _ => json!({"kty": "EC", "crv": key, "x": before, "y": last}),
    }
}

fn with_field(object: &Value, key: &str, value: &str) -> Value {
    let mut object = object.clone();
    object[key] = value.into();
    object
}

/// The ways to give a public key, right and wrong.
fn key_sources(project: &Project, key: &str, random: &mut Rng) -> Vec<String> {
    let public = openssl(project, &format!("pkey -in {key} -pubout"));
    let own = jwk(project, key);
    let other = jwk(project, if key == "rsa" { "P-256" } else { "rsa" });
    vec![
        certificate(project, key, random),
        format!("note\n{}", public.trim_end()),
        format!("{public}\n"),
        public,
        openssl(project, &format!("pkey -in {key}")),
        own.to_string(),
        other.to_string(),
        with_field(&own, "alg", "RS384").to_string(),
        json!({"keys": [other, with_field(&own, "kid", "k")]}).to_string(),
        json!({"keys": [with_field(&other, "kid", "k"), own]}).to_string(),
        json!({"keys": [{"kty": "oct", "k": "YQ"}, own]}).to_string(),
        json!({"keys": []}).to_string(),
        "{}".to_owned(),
        "secret".to_owned(),
    ]
}

/// Tokens that this key has signed, and some that were changed afterwards.
fn tokens(project: &Project, key: &str, algorithm: &str) -> Vec<String> {
    let headers = [
        json!({"alg": algorithm}),
        json!({"alg": algorithm, "kid": "k", "typ": "JWT"}),
        json!({"alg": "none"}),
        json!({"alg": algorithm, "kid": 1}),
        json!({"alg": algorithm, "enc": "A128GCM"}),
    ];
    let mut all = headers
        .map(|header| token(project, key, algorithm, &header))
        .to_vec();
    let parts: Vec<_> = all[0].split('.').map(str::to_owned).collect();
    let [header, payload, signature] = &parts[..] else {
        panic!("{parts:?}");
    };
    let nested = encoded(format!("\"{}\"", all[0]));
    all.extend([
        format!("{header}.{}.{signature}", encoded("{}")),
        format!("{header}.{}.{signature}", encoded("[]")),
        format!("{}.{nested}.", encoded(r#"{"cty": "JWT"}"#)),
        format!("{header}.{payload}."),
        format!("{header}.{payload}.*"),
        format!("{header}.{payload}"),
        format!("{header}.{payload}.{signature}.a"),
    ]);
    all
}

fn verifications(algorithm: &str, tokens: &[String], sources: &[String]) -> Calls {
    let mut lists = Vec::new();
    for token in tokens {
        lists.extend(
            sources
                .iter()
                .map(|key| format!("{}, {}", quoted(token), quoted(key))),
        );
    }
    Calls::of(
        &format!("io.jwt.verify_{}", algorithm.to_lowercase()),
        2,
        lists,
    )
}

#[test]
fn tokens_of_each_algorithm() {
    let random = &mut random();
    let project = project_with_keys();
    let mut all = Vec::new();
    for (key, _, algorithms) in KEYS {
        let sources = key_sources(&project, key, random);
        for algorithm in algorithms.split(' ') {
            all.push(verifications(
                algorithm,
                &tokens(&project, key, algorithm),
                &sources,
            ));
        }
    }
    for algorithm in ["HS256", "HS384", "HS512"] {
        let tokens = tokens(&project, "secret", algorithm);
        let secrets = ["secret", "other", ""].map(str::to_owned);
        all.push(verifications(algorithm, &tokens, &secrets));
        all.push(Calls::of(
            "io.jwt.decode",
            1,
            tokens.iter().map(|token| quoted(token)),
        ));
    }
    let results = assert_same_results(&all);
    assert!(results.iter().filter(|result| **result == true).count() > 150);
}
