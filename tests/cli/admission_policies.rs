//! ValidatingAdmissionPolicies, and Gatekeeper's templates that have only CEL. The end-to-end tests
//! hold their verdicts to the API server's. These are about loading, and about what has no verdict.

use crate::support::{Project, Run};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
";
const DENY: &str = "validationActions: [Deny]";
const WITH_PARAMS: &str = "validationActions: [Deny]
  paramRef: {name: limits, parameterNotFoundAction: Deny}";
const LIMITS: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {most: '0'}}";

/// The validation is on line 9, and `more` starts on line 10.
fn policy(expression: &str, more: &str, binding: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: policy}}
spec:
  matchConstraints:
    resourceRules:
    - {{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}}
  validations:
  - expression: \"{expression}\"
  {more}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: bound}}
spec:
  policyName: policy
  {binding}
"
    )
}

fn with_params() -> String {
    let expression = "object.spec.replicas <= int(params.data.most)";
    let kind = "paramKind: {apiVersion: v1, kind: ConfigMap}";
    policy(expression, kind, WITH_PARAMS)
}

fn check(policy: &str, objects: &str) -> Run {
    let project = Project::new(&[("policy.yaml", policy), ("app.yaml", objects)]);
    project.run("check app.yaml --no-builtin -p policy.yaml -o json")
}

#[test]
fn the_action_decides_what_a_failed_validation_is() {
    for (actions, status, listed) in [
        ("[Deny, Audit]", 1, "findings"),
        ("[Warn]", 0, "findings"),
        ("[Audit]", 0, "suppressed"),
    ] {
        let binding = format!("validationActions: {actions}");
        let run = check(
            &policy("object.spec.replicas > 1", "", &binding),
            DEPLOYMENT,
        );
        assert_eq!(run.status, status, "{run:?}");
        let listed = run.json()[listed].to_string();
        assert!(listed.contains("failed expression: object.spec.replicas > 1"));
    }
}

#[test]
fn parameters_come_from_the_policies_or_from_the_inventory() {
    let beside_policy = check(&format!("{}---\n{LIMITS}", with_params()), DEPLOYMENT);
    assert_eq!(beside_policy.findings(), ["app.yaml:1 bound web"]);
    let limits = LIMITS.replace("name: limits", "name: limits, namespace: shop");
    let beside_object = check(&with_params(), &format!("{DEPLOYMENT}---\n{limits}"));
    assert_eq!(beside_object.findings(), ["app.yaml:1 bound web"]);
    let elsewhere = check(
        &with_params(),
        &format!("{DEPLOYMENT}---\n{}", limits.replace("shop", "other")),
    );
    assert_eq!(elsewhere.status, 2, "{elsewhere:?}");
}

#[test]
fn what_the_input_lacks_is_an_error_that_says_how_to_add_it() {
    let selector =
        format!("{DENY}\n  matchResources: {{namespaceSelector: {{matchLabels: {{a: b}}}}}}");
    for policy in [
        with_params(),
        policy("true", "", &selector),
        policy("has(namespaceObject.metadata.labels)", "", DENY),
    ] {
        let errors = check(&policy, DEPLOYMENT).errors();
        assert!(
            errors[0].contains("use --inventory or --live"),
            "{errors:?}"
        );
    }
    let by_name = policy("namespaceObject.metadata.name == 'shop'", "", DENY);
    assert_eq!(check(&by_name, DEPLOYMENT).status, 0);
}

#[test]
fn what_only_the_api_server_knows_is_named_as_skipped() {
    let never = policy("false", "", DENY);
    for (policy, reason) in [
        (
            policy("request.userInfo.username == 'a'", "", DENY),
            "`request.userInfo`",
        ),
        (
            policy("authorizer.path('/').check('get').allowed()", "", DENY),
            "`authorizer`",
        ),
        (never.replace("[CREATE]", "[UPDATE]"), "only for updates"),
        (never.replace("[v1]", "[v1beta2]"), "another API version"),
    ] {
        let run = check(&policy, DEPLOYMENT);
        assert_eq!(run.status, 0, "{run:?}");
        assert!(
            run.json()["skipped"].to_string().contains(reason),
            "{run:?}"
        );
    }
}

#[test]
fn what_is_never_judged_gets_a_notice() {
    let never = policy("false", "", DENY);
    let (unbound, _) = never.split_once("---").unwrap();
    for (policy, notice) in [
        (unbound.to_owned(), "no binding names it"),
        (never.replace("[CREATE]", "[DELETE]"), "for DELETE"),
        (never.replace("deployments", "deployment"), "`deployment`"),
    ] {
        let project = Project::new(&[("policy.yaml", &policy), ("app.yaml", DEPLOYMENT)]);
        let notices = project.run("check app.yaml -p policy.yaml -o json").json()["notices"].take();
        assert!(notices.to_string().contains(notice), "{notices}");
    }
}

#[test]
fn what_the_api_server_would_not_take_is_refused_at_its_line() {
    for (policy, line, cause) in [
        (policy("1 +", "", DENY), 9, "validations[0].expression"),
        (policy("object.ok", "", DENY), 9, "must evaluate to bool"),
        (policy("params.a == 1", "", DENY), 9, "params"),
        (policy("true", "variable: []", DENY), 10, "`variables`"),
        (policy("true", "failurePolicy: fail", DENY), 10, "Fail"),
        (
            policy("true", "", "validationActions: [Deny, Warn]"),
            17,
            "both Deny and Warn",
        ),
        (
            policy("true", "", DENY).replace("Name: policy", "Name: polcy"),
            16,
            "`policy`",
        ),
    ] {
        let errors = check(&policy, DEPLOYMENT).errors();
        let place = format!("policy.yaml:{line} ");
        assert!(errors[0].starts_with(&place), "{errors:?}");
        assert!(errors[0].contains(cause), "{errors:?}");
    }
}

#[test]
fn a_policy_that_loops_or_nests_without_end_is_stopped() {
    let tree = ".map(x, dyn([x, x]))".repeat(45);
    for (expression, cause) in [
        (format!("[1]{tree}.all(x, x == x)"), "time"),
        (
            format!("{}true{}", "(1 == 1 && ".repeat(500), ")".repeat(500)),
            "nests",
        ),
    ] {
        let policy = policy(&expression, "", DENY);
        let project = Project::new(&[("policy.yaml", &policy), ("app.yaml", DEPLOYMENT)]);
        let run =
            project.run("check app.yaml -p policy.yaml -o json --eval-timeout 200ms --no-builtin");
        assert_eq!(run.status, 2);
        assert!(run.errors()[0].contains(cause), "{run:?}");
    }
}

#[test]
fn a_message_does_not_quote_a_secret() {
    let message = "  messageExpression: \"'it is ' + object.data.key\"";
    let policy = policy("false", message, DENY);
    let policy = policy
        .replace("[apps]", "['']")
        .replace("deployments", "secrets");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter22}}";
    let run = check(&policy, secret);
    assert!(run.stdout.contains("it is "), "{run:?}");
    assert!(!run.stdout.contains("aHVudGVyMjI"), "{run:?}");
}

#[test]
fn case_files_test_a_binding() {
    let cases = format!("# want: error bound Deployment/web\n{DEPLOYMENT}");
    let project = Project::new(&[
        ("policy/policy.yaml", &with_params()),
        ("policy/limits.yaml", LIMITS),
        ("policy/cases.yaml", &cases),
    ]);
    assert_eq!(project.run("test policy").status, 0);
    project.write("policy/limits.yaml", LIMITS.replace('0', "1"));
    assert_eq!(project.run("test policy").status, 1);
}

#[test]
fn a_template_with_only_cel_gets_its_parameters_and_the_defaults() {
    let template = "apiVersion: templates.gatekeeper.sh/v1beta1
kind: ConstraintTemplate
metadata: {name: least}
spec:
  crd: {spec: {names: {kind: Least}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - engine: K8sNativeValidation
      source:
        validations:
        - expression: variables.anyObject.spec.replicas >= variables.params.replicas
          messageExpression: params.metadata.name + ' wants more'
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Least
metadata: {name: two}
spec: {parameters: {replicas: 2}}
";
    let run = check(template, DEPLOYMENT);
    assert_eq!(run.json()["findings"][0]["message"], "two wants more");
    let lenient = template.replace("replicas: 2", "replicas: 1");
    assert_eq!(check(&lenient, DEPLOYMENT).status, 0);
}

#[test]
fn install_carries_a_file_of_parameters_or_says_that_it_does_not() {
    let project = Project::new(&[("p/policy.yaml", &with_params()), ("p/limits.yaml", LIMITS)]);
    let install = || project.run("install --image moorline:1 --no-builtin -p p");
    assert!(install().stdout.contains("path: p/limits.yaml"));

    project.write("p/limits.yaml", format!("{LIMITS}\n---\n{DEPLOYMENT}"));
    let run = install();
    assert!(!run.stdout.contains("limits.yaml"), "{run:?}");
    assert!(run.stderr.contains("ConfigMap limits is not in"), "{run:?}");
}

#[test]
fn a_remark_that_starts_with_never_does_not_make_a_policy_a_test_case() {
    let remarked = format!("# never: run alone\n{}", policy("false", "", DENY));
    assert_eq!(check(&remarked, DEPLOYMENT).status, 1);
}
