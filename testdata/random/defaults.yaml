# Random objects for the comparison of defaults with a real API server.
# tests/e2e/admitted/grammar.rs explains the notation.
apiVersion: test.moorline/v1
kind: Grammar
metadata: {name: defaults}
parts:
  surroundings:
  - {apiVersion: v1, kind: Namespace, metadata: {name: ranged}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: capped}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: ranged}, imagePullSecrets: [{name: registry}]}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: capped}, automountServiceAccountToken: false}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: ranged}, automountServiceAccountToken: false}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: capped}, imagePullSecrets: [{name: a}, {name: b}]}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: range, namespace: capped}
    spec: {limits: [{type: Container, max: {cpu: 64, memory: 65536Mi}, min: {ephemeral-storage: 1000}}]}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: range, namespace: ranged}
    spec:
      limits:
      - {type: Container, default: {cpu: 8, memory: 8Gi}, defaultRequest: {cpu: 0.25}}
      - {type: PersistentVolumeClaim, max: {storage: 1Ti}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 100, preemptionPolicy: Never}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 7, globalDefault: true}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: plain}, handler: runc}
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: runsc
    overhead: {podFixed: {cpu: 0.25, memory: 1024Mi}}
    scheduling:
      nodeSelector: {sandbox: "true"}
      tolerations: [{key: sandbox, value: "true", effect: NoSchedule}, {key: pool, operator: Exists}]
  probe-pod:
    apiVersion: v1
    kind: Pod
    metadata: {name: probe, namespace: ranged}
    spec: {runtimeClassName: sandbox, containers: [{name: a, image: a}]}

  object:
    metadata:
      with: {one: [{name: app}, {name: app}, {generateName: generated-}, {name: app, generateName: other-}]}
      namespace?70: {one: [ranged, capped, default, ""]}
      labels?: {one: [{}, null, {app: web, tier: null}, {app: web}]}
      annotations?: {one: [{}, {note: ""}, {container.apparmor.security.beta.kubernetes.io/a: {one: [runtime/default, unconfined, localhost/own]}}]}
      creationTimestamp?10: null
      finalizers?10: {some: [example.com/hold]}
    with:
      one:
      - {use: pod}
      - {use: pod}
      - {use: pod}
      - {use: pod}
      - {use: pod}
      - {use: service}
      - {use: service}
      - {use: deployment}
      - {use: daemon-set}
      - {use: stateful-set}
      - {apiVersion: apps/v1, kind: ReplicaSet, spec: {use: replicated}}
      - {apiVersion: v1, kind: PodTemplate, template: {use: template}}
      - apiVersion: v1
        kind: ReplicationController
        spec: {template: {use: template}, "selector?": {one: [{}, {app: web}]}, "replicas?": {use: count}}
      - {apiVersion: batch/v1, kind: Job, spec: {use: job}}
      - {use: cron-job}
      - {use: other}
      - {use: other}
      - {use: other}

  other:
    one:
    - {apiVersion: v1, kind: Namespace, "spec?": {finalizers: {some: [kubernetes, example.com/hold]}}}
    - {apiVersion: v1, kind: ConfigMap, data: {"a?": "", "b?": text}, "immutable?": {use: flag}}
    - {apiVersion: v1, kind: Secret, "data?": {a: YQ==, b: ""}, "stringData?": {"a?": other, "c?": ""}, "type?": {one: ["", own]}}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: other}, "automountServiceAccountToken?": {use: flag}, "imagePullSecrets?": []}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}, "storageClassName?": "", "volumeMode?": Block}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      roleRef: {kind: Role, name: reader, "apiGroup?": {one: ["", rbac.authorization.k8s.io]}}
      subjects: {some: [{kind: User, name: a}, {kind: Group, name: b, apiGroup: ""}, {kind: ServiceAccount, name: c, "apiGroup?": ""}]}
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      spec:
        podSelector?: {}
        ingress?: {some: [{}, {ports: [{port: 80}]}]}
        egress?: {some: [{}, {ports: [{port: 53, protocol: UDP}]}]}
        policyTypes?: {some: [Ingress, Egress]}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, "tls?": []}}

  flag: {one: [true, false, null]}
  count: {one: [0, 1, 3, null]}

  pod:
    apiVersion: v1
    kind: Pod
    spec: {with: {use: pod-spec}, "restartPolicy?": {one: [Never, OnFailure, ""]}}
    status?10: {phase: Running}
  template:
    metadata: {labels: {app: web}, "annotations?": {}, "creationTimestamp?": null}
    spec: {use: pod-spec}
  replicated:
    selector: {matchLabels: {app: web}, "matchExpressions?": []}
    template: {use: template}
    replicas?: {use: count}
    minReadySeconds?: {use: count}
  rolling-update: {"maxSurge?": {one: [1, 50%]}, "maxUnavailable?": {one: [0, 2]}}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    status?10: {replicas: 3}
    spec:
      with: {use: replicated}
      paused?: {use: flag}
      revisionHistoryLimit?: {use: count}
      strategy?60: {one: [{type: Recreate}, {"type?": RollingUpdate, "rollingUpdate?": {use: rolling-update}}]}
  daemon-set:
    apiVersion: apps/v1
    kind: DaemonSet
    spec:
      selector: {matchLabels: {app: web}}
      template: {use: template}
      updateStrategy?60: {one: [{type: OnDelete}, {"type?": RollingUpdate, "rollingUpdate?": {"maxUnavailable?": 10%}}]}
  stateful-set:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      with: {use: replicated}
      serviceName?: {one: [web, ""]}
      podManagementPolicy?: Parallel
      ordinals?: {"start?": {use: count}}
      persistentVolumeClaimRetentionPolicy?: {"whenScaled?": Delete}
      updateStrategy?60: {one: [{type: OnDelete}, {"type?": RollingUpdate, "rollingUpdate?": {"partition?": {use: count}}}]}
      volumeClaimTemplates?: [{metadata: {name: data}, spec: {use: claim}}]
  claim:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: {use: bytes}}}
    storageClassName?: {one: ["", fast, null]}
    selector?: {}
    volumeMode?: Block
  job:
    template:
      metadata?: {"labels?": {app: web}}
      spec: {with: {use: pod-spec}, restartPolicy: Never}
    backoffLimit?: {use: count}
    suspend?: {use: flag}
    ttlSecondsAfterFinished?: {use: count}
    podFailurePolicy?: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, "status?70": "False"}]}]}
    with:
      one:
      - {"completions?": {use: count}, "parallelism?": {use: count}, "manualSelector?": false}
      - {completionMode: Indexed, completions: 3, "backoffLimitPerIndex?": {use: count}}
  cron-job:
    apiVersion: batch/v1
    kind: CronJob
    spec:
      schedule: "@daily"
      jobTemplate: {spec: {use: job}}
      concurrencyPolicy?: {one: [Forbid, ""]}
      failedJobsHistoryLimit?: {use: count}
      suspend?: {use: flag}

  service:
    apiVersion: v1
    kind: Service
    spec:
      selector?70: {one: [{app: web}, {app: web}, {}]}
      ports:
      - {name: a, port: 80, "targetPort?": {one: [0, "", http, 8080]}, "protocol?": {one: [UDP, ""]}, "nodePort?": 0}
      - {name: b, port: 443, "appProtocol?": https}
      publishNotReadyAddresses?: {use: flag}
      externalIPs?15: {some: [198.51.100.7]}
      internalTrafficPolicy?15: Local
      sessionAffinity?: {one: [ClientIP, None, ""]}
      sessionAffinityConfig?15: {"clientIP?": {"timeoutSeconds?": 60}}
      with:
        one:
        - {"type?": ClusterIP, "clusterIP?": "", "ipFamilyPolicy?": {one: [SingleStack, PreferDualStack]}, "ipFamilies?": [IPv4]}
        - {clusterIP: None, "ipFamilyPolicy?": {one: [SingleStack, PreferDualStack]}, "ipFamilies?": [IPv4]}
        - {type: NodePort, "externalTrafficPolicy?": Local}
        - {type: LoadBalancer, "externalTrafficPolicy?": Local, "allocateLoadBalancerNodePorts?": {use: flag}}
        - {type: ExternalName, externalName: example.com}

  pod-spec:
    containers:
      one:
      - [{name: a, with: {use: container}}]
      - [{name: a, with: {use: container}}, {name: b, with: {use: container}}]
    initContainers?:
      some:
      - {name: init, image: {use: image}, "resources?": {use: resources}}
      - {name: sidecar, restartPolicy: Always, with: {use: container}}
    resources?8: {one: [{limits: {cpu: 32, memory: 64Gi}}, {limits: {memory: 64G}, requests: {cpu: 20}}, {requests: {cpu: 32, memory: 64Gi}, limits: {cpu: 32, memory: 64Gi}}, {}]}
    volumes:
    - {name: data, with: {use: volume}}
    - {name: more, with: {use: volume}}
    hostNetwork?15: {use: flag}
    hostPID?10: false
    hostUsers?10: true
    shareProcessNamespace?10: {use: flag}
    enableServiceLinks?15: {use: flag}
    automountServiceAccountToken?: {use: flag}
    serviceAccount?15: {one: [app, ""]}
    serviceAccountName?: {one: [app, default, ""]}
    imagePullSecrets?15: {some: [{name: own}]}
    priorityClassName?: {one: [polite, system-node-critical, system-cluster-critical, ""]}
    runtimeClassName?20: {one: [plain, sandbox]}
    schedulerName?10: {one: [other, ""]}
    schedulingGates?10: {some: [{name: example.com/gate}]}
    terminationGracePeriodSeconds?15: {use: count}
    dnsPolicy?15: {one: [Default, ""]}
    dnsConfig?10: {"searches?": [], options: [{name: ndots, "value?70": {one: ["2", ""]}}]}
    nodeSelector?: {one: [{}, {pool: a}, {pool: null}]}
    securityContext?:
      runAsUser?: {use: count}
      runAsNonRoot?: {use: flag}
      supplementalGroups?: {some: [0]}
      seLinuxOptions?: {"level?": ""}
      sysctls?: [{name: kernel.shm_rmid_forced, "value?": {one: ["", "1"]}}]
      appArmorProfile?10: {type: RuntimeDefault}
    tolerations?50:
      some:
      - {key: pool, "operator?": Equal, "value?": {one: [a, ""]}, "effect?": {one: [NoSchedule, ""]}}
      - {one: [{operator: Exists, "effect?70": {one: [NoSchedule, NoExecute]}}, {key: sandbox, operator: Exists}]}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, "tolerationSeconds?": {use: count}}
      - {key: node.kubernetes.io/unreachable, "effect?": NoSchedule}
    topologySpreadConstraints?10: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: zone, labelSelector: {}, "matchLabelKeys?70": [app, other]}]
    affinity?20:
      nodeAffinity?: {}
      podAffinity?: {requiredDuringSchedulingIgnoredDuringExecution: {some: [{use: term}]}}
      podAntiAffinity?: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {use: term}}]}
  term:
    topologyKey: zone
    labelSelector: {"matchLabels?": {}}
    namespaceSelector?: {}
    matchLabelKeys?60: [app]
    mismatchLabelKeys?: [tier]

  container:
    image: {use: image}
    imagePullPolicy?15: {one: [Never, ""]}
    args?15: {some: ["", run]}
    workingDir?10: ""
    stdin?10: {use: flag}
    tty?10: false
    terminationMessagePolicy?10: FallbackToLogsOnError
    resources?60: {use: resources}
    ports?15: [{containerPort: {one: [80, 81, 82, 83, 84, 85]}, "hostPort?": 0, "name?": "", "protocol?": UDP}]
    env?:
      some:
      - {name: A, "value?70": {one: ["", "0", null]}}
      - {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu, "divisor?": {one: [1, 1m, 1000m]}}}}
      - {name: D, valueFrom: {secretKeyRef: {name: s, key: k, "optional?": {use: flag}}}}
    envFrom?10: [{configMapRef: {name: c}, "prefix?": ""}]
    livenessProbe?20: {use: probe}
    readinessProbe?20: {use: probe}
    startupProbe?10: {use: probe}
    lifecycle?10: {"preStop?70": {one: [{httpGet: {port: 80}}, {sleep: {seconds: 0}}]}}
    volumeMounts?: [{name: data, mountPath: {one: [/data, /data, /var/run/secrets/kubernetes.io/serviceaccount]}, "readOnly?": {use: flag}, "subPath?": ""}]
    securityContext?20: {"privileged?": false, "readOnlyRootFilesystem?": {use: flag}, "capabilities?": {"add?": []}, "runAsGroup?": 0}
  image:
    one:
    - web
    - web:1.2
    - web:latest
    - registry.example.com:5000/team/web
    - Registry.example.com/team/my__web:latest
    - team/Web
    - ${IMAGE}
    - web@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    - web:latest@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  probe:
    with:
      one:
      - {exec: {command: ["true"]}}
      - {tcpSocket: {port: 80, "host?": ""}}
      - {grpc: {port: 80, "service?": health}}
      - {httpGet: {port: http, "path?": {one: ["", /ready]}, "scheme?": HTTPS, "httpHeaders?": [{name: A, "value?": ""}]}}
    initialDelaySeconds?: {use: count}
    periodSeconds?: {use: count}
    timeoutSeconds?: {use: count}
    failureThreshold?: {use: count}
  resources:
    one:
    - {"requests?80": {"cpu?70": {use: cores}, "memory?70": {use: bytes}}, "limits?": {"cpu?70": 4, "memory?70": 4096Mi}}
    - {limits: {"cpu?80": {use: cores}, "memory?80": {use: bytes}, "example.com/gpu?10": 1}}
  cores: {one: [0, 1, 0.5, 0.0001, "2", "1.5", "1.250", "+1", 100m, 1000m, 1500m, "0.10", 250000u, 1e-1, "1e-3", "01"]}
  bytes: {one: [1, 128Mi, 1024Mi, 1.5Gi, 0.1Gi, 0.5Ki, 1000Ki, 1000M, 1500k, 1.5G, 1000000, 134217728, "1e6", "12e7", "1E3", 400m]}
  volume:
    one:
    - {}
    - {emptyDir: {one: [null, {"medium?": {one: ["", Memory]}, "sizeLimit?": {use: bytes}}]}}
    - {hostPath: {path: /a, "type?": {one: ["", Directory]}}}
    - {configMap: {name: c, "defaultMode?": {use: count}, "items?": [{key: a, path: a, "mode?": 0}], "optional?": false}}
    - {secret: {secretName: s, "defaultMode?": 256}}
    - {persistentVolumeClaim: {claimName: c, "readOnly?": {use: flag}}}
    - {ephemeral: {volumeClaimTemplate: {spec: {use: claim}}}}
    - {csi: {driver: d, "readOnly?": {use: flag}, "fsType?": "", "volumeAttributes?": {one: [{}, {a: ""}]}}}
    - {downwardAPI: {use: downward}}
    - {projected: {sources: {some: [{serviceAccountToken: {path: t, "audience?": ""}}, {secret: {name: s}}, {downwardAPI: {use: downward}}]}}}
    - one:
      - {nfs: {server: s, path: /a, "readOnly?": false}}
      - {iscsi: {targetPortal: "a:3260", iqn: "iqn.2001-04.com.example:a", "lun?": 0, "chapAuthSession?": false}}
      - {rbd: {monitors: [a], image: i}}
      - {azureDisk: {diskName: a, diskURI: "https://example.com/a.vhd", "readOnly?": {use: flag}, "fsType?": ""}}
      - {gcePersistentDisk: {pdName: a, "partition?": 0}}
      - {scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
      - {flexVolume: {driver: d, "options?": {one: [{}, {a: ""}]}}}
  downward:
    items:
      some:
      - {path: a, fieldRef: {fieldPath: metadata.name}}
      - {path: b, resourceFieldRef: {containerName: a, resource: limits.cpu}}
