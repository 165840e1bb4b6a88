# Random expressions about testdata/cel/object.yaml, and random policies with an object each, for
# the comparison with a real API server. tests/e2e/admitted/grammar.rs explains the notation.
apiVersion: test.moorline/v1
kind: Grammar
metadata: {name: cel}
parts:
  surroundings:
  - {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {env: prod}, annotations: {limit: "2"}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: prod}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: default, labels: {role: limit}}, data: {most: "5"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: default, labels: {role: limit}}, data: {most: "2"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: prod}, data: {least: "1"}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: specimens.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Sample, plural: specimens}
      versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {replicas: {type: integer, default: 4}}

  bool:
    text:
      one:
      - "@int @order @int"
      - "@int @order @double"
      - "@string @order @string"
      - "@any @equal @any"
      - "@any @order @int"
      - "@ints @equal @ints"
      - "@strings @equal @strings"
      - "@double @equal @double"
      - "@time @order @time"
      - "@duration @order @duration"
      - "(@bool) && (@bool)"
      - "(@bool) || (@bool)"
      - "!(@bool)"
      - "(@bool) ? (@bool) : (@bool)"
      - "has(@field)"
      - "has(@field.name)"
      - "@int in @ints"
      - "@any in @field"
      - "@string in object.metadata.labels"
      - "@string.@search(@string)"
      - "@string.matches(@pattern)"
      - "@ints.@quantifier(n, n @order @int)"
      - "@field.@quantifier(x, x @equal @any)"
      - "@ints.all(i, n, i + n @order @int)"
      - "@ints.isSorted()"
      - "sets.@relation(@ints, @ints)"
      - "@optional.hasValue()"
      - "@quantity.@relative(@quantity)"
      - "@quantity == @quantity"
      - "@quantity.isInteger()"
      - "@test(@string)"
      - "@test(@odd)"
      - "cidr('10.0.0.0/8').containsIP(@odd)"
      - "semver(@odd).isGreaterThan(semver('1.2.0'))"
      - "format.@format().validate(@string).hasValue()"
      - "type(@any) == type(@any)"
  bool-leaf: {one: ["true", "false", object.spec.enabled == true, object.spec.missing == 1]}
  order: {one: ["<", "<=", ">", ">="]}
  equal: {one: ["==", "!="]}
  search: {one: [contains, startsWith, endsWith]}
  quantifier: {one: [all, exists, exists_one]}
  relation: {one: [contains, intersects, equivalent]}
  relative: {one: [isLessThan, isGreaterThan]}
  test: {one: [isQuantity, isURL, isIP, isCIDR, isSemver]}
  format: {one: [dns1123Label, dns1123Subdomain, dns1035Label, qualifiedName, labelValue, uri, uuid, byte, date]}
  arithmetic: {one: [+, "-", "*", /, "%"]}
  pattern: {one: ["'^h'", "'\\\\w+ \\\\w+'", "'[0-9]+'", "'(?i)A|b$'", "'^.{5} '", "''", "'\\\\Q.\\\\E'", "'l*'"]}
  odd:
    one: ["'10.1.2.3'", "'::1'", "'10.0.0.1/8'", "'1.2.3'", "'1.2.3-rc.1'", "'v1.2'", "'1e3'", "'1.5Gi'", "'100m'", "'+.5'",
      "'https://a.example:8443/p%20q?x=1&x=2'", "'/path'", "'a b://c'", "'http://[::1]:80/'", "''"]

  field:
    one: [object.spec.count, object.spec.negative, object.spec.ratio, object.spec.enabled, object.spec.nothing,
      object.spec.name, object.spec.empty, object.spec.numbers, object.spec.words, object.spec.mixed, object.spec.none,
      object.spec.limits, object.spec.ports, object.spec.missing, object.spec.replicas, oldObject.spec]
  any:
    text: {one: ["@field", "@field", "@field[@int]", "@field[@string]", "dyn(@int)", "dyn(@string)", "dyn(@double)",
      "dyn(@ints)", "@optional.orValue(dyn(@int))", "dyn(null)", "(@field + @field)", "dyn(2u)"]}
  any-leaf: {use: field}
  optional:
    text: {one: ["object.spec.?count", "object.spec.?missing", "@field.?name", "@field[?@int]", "object.?spec.limits.cpu",
      "optional.ofNonZeroValue(@any)", "object.spec.?missing.or(object.spec.?name)", "object.spec.none.first()"]}

  int:
    text:
      one: ["@int-leaf", "@int-leaf", "(@int @arithmetic @int)", "-(@int)", "size(@string)", "size(@any)", "int(@any)",
        "int(@double)", "int(@odd)", "@ints[@int]", "@ints.sum()", "@ints.max()", "@ints.indexOf(@int)", "@string.indexOf(@string)",
        "@string.lastIndexOf(@string, @int)", "@quantity.compareTo(@quantity)", "@quantity.asInteger()",
        "@time.getDayOfYear()", "@time.getHours('America/New_York')", "@duration.getMinutes()", "size(bytes(@string))"]
  int-leaf: {one: ["0", "1", "2", "3", "-1", "9223372036854775807", int(object.spec.count), int(object.spec.negative)]}
  double:
    text: {one: ["@double-leaf", "double(@int)", "double(@any)", "(@double / @double)", "(@double * @double)",
      "@quantity.asApproximateFloat()"]}
  double-leaf: {one: ["0.0", "1.5", "-2.0", "1e300", double(object.spec.ratio)]}
  string:
    text:
      one: ["@string-leaf", "@string-leaf", "(@string + @string)", "string(@any)", "string(@double)", "string(@duration)",
        "string(@time)", "@string.upperAscii()", "@string.trim()", "@string.substring(@int)", "@string.substring(@int, @int)",
        "@string.charAt(@int)", "@string.replace(@string, @string)", "@string.replace(@string, '-', @int)", "@strings.join(@string)",
        "@strings[@int]", "@string.find(@pattern)", "strings.quote(@string)", "'%s and %d'.format([@any, @int])",
        "'%.2f %e'.format([@double, @double])", "url(@odd).getHost()", "url(@odd).getEscapedPath()"]
  string-leaf: {one: ["''", "'a'", "'l'", "'app'", "' é '", "'12'", string(object.spec.name), string(object.spec.image)]}
  ints:
    text: {one: ["@ints-leaf", "[@int, @int]", "(@ints + @ints)", "@ints.map(n, n @arithmetic @int)", "@ints.filter(n, n @order @int)",
      "@strings.map(s, size(s))", "@ints.transformList(i, n, i * n)"]}
  ints-leaf: {one: ["[1, 2, 3]", "[2]", "[0].filter(n, false)", "object.spec.numbers.map(n, int(n))"]}
  strings:
    text: {one: ["@strings-leaf", "@string.split(@string)", "@string.split(@string, @int)", "@string.findAll(@pattern)", "[@string]"]}
  strings-leaf: {one: ["['a', 'b']", "object.spec.words.map(w, string(w))"]}
  quantity:
    text: {one: ["@quantity-leaf", "quantity(@odd)", "@quantity.add(@quantity)", "@quantity.sub(@int)"]}
  quantity-leaf: {one: [quantity(object.spec.memory), quantity(object.spec.limits.cpu), quantity('2'), quantity('1500M')]}
  time:
    text: {one: ["@time-leaf", "(@time + @duration)", "timestamp(@int)"]}
  time-leaf: {one: ["timestamp('2024-02-29T23:30:00Z')", "timestamp('2025-01-01T00:00:00.5+02:00')"]}
  duration:
    text: {one: ["@duration-leaf", "(@time - @time)", "(@duration + @duration)"]}
  duration-leaf: {one: [duration('90m'), duration('-1.5s'), duration('0')]}

  # The test gives each its name, and ties the three together with a label.
  case:
    one:
    - {policy: {with: {use: policy}, validations: [{use: validation}, {use: validation}]}, binding: {use: binding}, object: {use: object}}
    - {policy: {with: {use: policy}, validations: [{use: validation}]}, binding: {use: binding}, object: {use: object}}
    - policy:
        with: {use: policy}
        paramKind: {apiVersion: v1, kind: ConfigMap}
        validations:
        - expression: {one: [int(params.data.most) >= variables.replicas, params == null, "params.metadata.name == 'limits'"]}
          messageExpression?: "'not by ' + params.metadata.name"
      binding:
        with: {use: binding}
        paramRef?85:
          with: {one: [{name: limits}, {name: limits}, {name: absent}, {selector: {}}, {selector: {matchLabels: {role: limit}}}]}
          namespace?: {one: [default, prod]}
          parameterNotFoundAction: {one: [Allow, Deny]}
      object: {use: object}
  policy:
    failurePolicy?: {one: [Fail, Ignore]}
    matchConstraints: {with: {use: match}, resourceRules: [{use: rule}, {use: rule}]}
    matchConditions?:
    - {name: first, expression: {use: condition}}
    - {name: second, expression: {use: condition}}
    variables:
    - {name: replicas, expression: object.spec.replicas}
    - {name: doubled, expression: variables.replicas * 2}
    - {name: broken, expression: object.missing}
    auditAnnotations?10:
    - {key: note, valueExpression: {one: [string(object.spec.replicas), "null", "'seen'"]}}
  binding:
    validationActions: {one: [[Deny], [Deny], [Deny, Audit], [Warn], [Warn, Audit], [Audit]]}
    matchResources: {with: {use: match}, "resourceRules?15": [{use: rule}]}
  match:
    matchPolicy?10: {one: [Exact, Equivalent]}
    excludeResourceRules?8: [{use: rule}]
    namespaceSelector?15:
      one:
      - {matchLabels: {env: prod}}
      - {matchExpressions: [{key: env, operator: DoesNotExist}]}
      - {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [prod]}]}
  rule:
    apiGroups: {one: [["*"], ["*"], ["*"], ["", apps, example.com], [apps]]}
    apiVersions: {one: [["*"], ["*"], [v1], [v1], [v1], [v2]]}
    operations: {one: [["*"], [CREATE], [CREATE], [CREATE, UPDATE], [CREATE, DELETE], [UPDATE]]}
    resources: {one: [["*"], ["*"], ["*/*"], [deployments, pods, specimens, namespaces], [pods/*, secrets], [samples], [deployments/scale]]}
    resourceNames?8: {one: [[web], [other]]}
    scope?15: {one: ["*", Cluster, Namespaced]}
  condition:
    one: ["true", "true", "object.kind != 'Pod'", object.spec.replicas > 0, "request.namespace != 'prod'", namespaceObject == null,
      "request.userInfo.username != 'admin'"]
  validation:
    message?: it is not allowed
    messageExpression?: {one: ["'about ' + object.kind", "'has ' + string(variables.replicas)", "' '", "'two\\nlines'"]}
    expression:
      one:
      - "false"
      - variables.doubled < 5
      - variables.broken == 1
      - object.spec.replicas == 1
      - "object.spec.template.spec.containers.all(c, c.imagePullPolicy == 'Always')"
      - "object.spec.containers.all(c, c.resources.requests.cpu == '500m')"
      - has(object.spec.hostNetwork)
      - size(object.spec.tolerations) == 2
      - "object.type == 'Opaque' && object.data.key == 'dmFsdWU='"
      - "object.metadata.labels['kubernetes.io/metadata.name'] == 'web'"
      - "object.metadata.namespace == 'default'"
      - oldObject != null
      - "namespaceObject.metadata.labels.env == 'prod'"
      - int(namespaceObject.metadata.annotations.limit) >= variables.replicas
      - "namespaceObject.metadata.name == 'default'"
      - "request.operation == 'CREATE' && request.name == 'web' && request.kind.kind == 'Pod'"
      - "request.resource.resource in ['specimens', 'deployments'] && !has(request.subResource)"
      - "request.namespace == 'web'"
      - "'system:masters' in request.userInfo.groups"
      - "authorizer.group('').resource('pods').check('create').allowed()"
      - object.spec.replicas
  object:
    one:
    - {apiVersion: v1, kind: Namespace, metadata: {name: web, labels: {"env?": prod}}}
    - {apiVersion: v1, kind: Secret, metadata: {use: metadata}, stringData: {key: value}}
    - {apiVersion: example.com/v1, kind: Sample, metadata: {use: metadata}, spec: {"replicas?": 1}}
    - {apiVersion: v1, kind: Pod, metadata: {use: metadata}, spec: {use: pod}}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {use: metadata}, value: 1}
    - {use: deployment}
    - {use: deployment}
  metadata: {name: web, "namespace?60": {one: [default, prod]}, labels: {}}
  pod:
    hostNetwork?: false
    containers: [{name: web, image: {one: [web, "web:1"]}, "resources?60": {limits: {cpu: 0.5}}}]
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {use: metadata}
    spec:
      replicas?: {one: [0, 3]}
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {use: pod}}
