# Objects that the API server accepts, for the tests that damage them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  labels: {app.kubernetes.io/name: storefront, tier: web}
  annotations: {example.com/owner: shop}
spec:
  replicas: 3
  minReadySeconds: 5
  revisionHistoryLimit: 4
  progressDeadlineSeconds: 300
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  selector:
    matchLabels: {app: storefront}
    matchExpressions: [{key: tier, operator: In, values: [web]}]
  template:
    metadata:
      labels: {app: storefront, tier: web}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      serviceAccountName: storefront
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45
      restartPolicy: Always
      imagePullSecrets: [{name: registry}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [3000]
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        labelSelector: {matchLabels: {app: storefront}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 50
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchExpressions: [{key: app, operator: In, values: [storefront]}]
      initContainers:
      - name: migrate
        image: example.com/migrate:2
        command: [migrate, up]
        envFrom:
        - {prefix: DB_, secretRef: {name: database}}
        - configMapRef: {name: settings, optional: true}
      - name: proxy
        image: example.com/proxy:1
        restartPolicy: Always
        startupProbe: {grpc: {port: 9000}, failureThreshold: 30}
      containers:
      - name: app
        image: example.com/storefront:7
        imagePullPolicy: IfNotPresent
        args: [--listen, ":8080"]
        workingDir: /srv
        terminationMessagePolicy: FallbackToLogsOnError
        ports:
        - {name: http, containerPort: 8080, protocol: TCP}
        - {name: metrics, containerPort: 9090}
        env:
        - {name: MODE, value: live}
        - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: tokens, key: api}}}
        - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}
        resources:
          requests: {cpu: 250m, memory: 128Mi}
          limits: {cpu: 1, memory: 256Mi, example.com/gpu: 1}
        livenessProbe:
          httpGet:
            path: /healthz
            port: http
            scheme: HTTP
            httpHeaders: [{name: X-Probe, value: kubelet}]
          initialDelaySeconds: 10
          successThreshold: 1
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5, timeoutSeconds: 2}
        lifecycle:
          preStop: {exec: {command: [sleep, "5"]}}
          postStart: {sleep: {seconds: 1}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
        volumeMounts:
        - {name: settings, mountPath: /etc/app, readOnly: true}
        - {name: keys, mountPath: /etc/keys/tls.key, subPath: tls.key}
        - {name: scratch, mountPath: /tmp}
        - {name: identity, mountPath: /var/run/identity}
      volumes:
      - name: settings
        configMap: {name: settings, items: [{key: level, path: level.txt, mode: 0400}]}
      - {name: keys, secret: {secretName: keys, defaultMode: 0440}}
      - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
      - name: identity
        projected:
          sources:
          - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 3600}
          - configMap: {name: roots}
          - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      hostPID: true
      dnsPolicy: ClusterFirstWithHostNet
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
      - {operator: Exists}
      - {key: dedicated, operator: Equal, value: agents, effect: NoExecute, tolerationSeconds: 60}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 1
            preference: {matchExpressions: [{key: pool, operator: NotIn, values: [spot]}]}
      containers:
      - name: agent
        image: example.com/agent:3
        ports: [{containerPort: 9100, hostPort: 9100}]
        securityContext:
          privileged: true
          seLinuxOptions: {type: spc_t}
          appArmorProfile: {type: Localhost, localhostProfile: agent}
        volumeMounts: [{name: plugins, mountPath: /plugins, mountPropagation: Bidirectional}]
      volumes:
      - {name: plugins, hostPath: {path: /var/lib/plugins, type: DirectoryOrCreate}}
      - {name: shared, nfs: {server: files.example.com, path: /export}}
      - {name: secrets, csi: {driver: secrets.example.com, volumeAttributes: {class: agent}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  serviceName: ledger
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            namespaces: [default]
            labelSelector: {matchLabels: {app: ledger}}
      containers:
      - name: ledger
        image: example.com/ledger:5
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: fast
      volumeMode: Filesystem
      resources: {requests: {storage: 10Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: import}
spec:
  completions: 4
  parallelism: 2
  completionMode: Indexed
  backoffLimit: 3
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 60
  podFailurePolicy:
    rules:
    - {action: FailJob, onExitCodes: {operator: In, values: [42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    spec:
      restartPolicy: Never
      containers: [{name: import, image: "example.com/import:1"}]
      volumes:
      - {name: source, persistentVolumeClaim: {claimName: source, readOnly: true}}
      - name: work
        ephemeral:
          volumeClaimTemplate:
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "*/15 1-5 * * mon"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
  successfulJobsHistoryLimit: 2
  suspend: false
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: backup, image: "example.com/backup:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: toolbox, finalizers: [example.com/hold]}
spec:
  hostname: toolbox
  subdomain: tools
  activeDeadlineSeconds: 3600
  os: {name: linux}
  dnsPolicy: None
  dnsConfig:
    nameservers: [192.0.2.53]
    searches: [example.com]
    options: [{name: ndots, value: "2"}]
  hostAliases: [{ip: 192.0.2.7, hostnames: [legacy.example.com]}]
  readinessGates: [{conditionType: example.com/warm}]
  schedulingGates: [{name: example.com/quota}]
  containers:
  - name: shell
    image: example.com/shell:1
    stdin: true
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    resources:
      requests: {memory: 64Mi, hugepages-2Mi: 4Mi}
      limits: {hugepages-2Mi: 4Mi}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: legacy}
spec:
  replicas: 1
  selector: {app: legacy}
  template:
    metadata: {labels: {app: legacy}}
    spec: {containers: [{name: app, image: "example.com/legacy:1"}]}
