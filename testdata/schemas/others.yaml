# Objects that the API server accepts, for the tests that damage them.
apiVersion: v1
kind: Service
metadata: {name: storefront}
spec:
  type: LoadBalancer
  selector: {app: storefront}
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  loadBalancerSourceRanges: [192.0.2.0/24]
  ports:
  - {name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http}
  - {name: metrics, port: 9090, targetPort: 9090, nodePort: 30090}
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec: {clusterIP: None, publishNotReadyAddresses: true, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: mail}
spec: {type: ExternalName, externalName: mail.example.com}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
immutable: true
data: {level: debug, app.properties: "a=1\n"}
binaryData: {seed: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
type: kubernetes.io/tls
data: {tls.crt: Y2VydGlmaWNhdGU=}
stringData: {tls.key: sample}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: storefront}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: source}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: shared
  selector: {matchLabels: {use: source}}
  resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  persistentVolumeReclaimPolicy: Retain
  local: {path: /mnt/disk}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: shop}
spec:
  hard: {pods: "20", requests.cpu: "8", limits.memory: 16Gi}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [batch]}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: shop}
spec:
  limits:
  - {type: Container, default: {cpu: 500m}, defaultRequest: {cpu: 100m}, max: {cpu: 2}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: storefront}
spec:
  ingressClassName: public
  defaultBackend: {service: {name: fallback, port: {number: 80}}}
  tls: [{hosts: [shop.example.com], secretName: keys}]
  rules:
  - host: shop.example.com
    http:
      paths:
      - {path: /cart, pathType: Prefix, backend: {service: {name: storefront, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec: {controller: example.com/ingress}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: storefront}
spec:
  podSelector: {matchLabels: {app: storefront}}
  policyTypes: [Ingress, Egress]
  ingress:
  - from: [{namespaceSelector: {matchLabels: {team: edge}}}]
    ports: [{port: http, protocol: TCP}]
  egress:
  - to: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.128/25]}}]
    ports: [{port: 8000, endPort: 8100}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: storefront}
spec:
  maxUnavailable: 30%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: storefront}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: storefront}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storefront}
  minReplicas: 2
  maxReplicas: 9
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  - {type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      selectPolicy: Min
      policies: [{type: Pods, value: 1, periodSeconds: 60}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:reader"}
rules:
- {apiGroups: [""], resources: [pods], resourceNames: [toolbox], verbs: [get, list]}
- {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: leases}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "shop:reader"}
subjects:
- {kind: ServiceAccount, name: storefront, namespace: shop}
- {kind: Group, apiGroup: rbac.authorization.k8s.io, name: shopkeepers}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: leases}
roleRef: {kind: Role, name: leases}
subjects: [{kind: ServiceAccount, name: storefront}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.example.com
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
parameters: {type: ssd}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
spec: {attachRequired: false, fsGroupPolicy: File, volumeLifecycleModes: [Persistent]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: batch}
value: 100
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: mail-1}
addressType: IPv4
endpoints: [{addresses: [192.0.2.25], conditions: {ready: true}}]
ports: [{name: smtp, port: 25, protocol: TCP}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: mail}
subsets: [{addresses: [{ip: 192.0.2.25}], ports: [{name: smtp, port: 25}]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: injector}
webhooks:
- name: inject.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  timeoutSeconds: 5
  clientConfig: {service: {name: injector, namespace: shop, path: /inject, port: 8443}}
  objectSelector: {matchExpressions: [{key: inject, operator: Exists}]}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: metrics, namespace: shop}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: coupons.shop.example.com}
spec:
  group: shop.example.com
  scope: Cluster
  names: {kind: Coupon, listKind: CouponList, plural: coupons, singular: coupon, shortNames: [cpn]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Percent, type: integer, jsonPath: .spec.percent}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [percent]
            properties:
              percent: {type: integer, maximum: 100}
              codes: {type: array, x-kubernetes-list-type: set, items: {type: string}}
---
apiVersion: shop.example.com/v1
kind: Cache
metadata: {name: sessions, labels: {app: storefront}}
spec:
  engine: memory
  replicas: 3
  minReplicas: 2
  ratio: 0.5
  size: 2Gi
  host: sessions.example.com
  expires: "2030-01-02T03:04:05Z"
  note: null
  tls: {enabled: true}
  zones: [east, west]
  ports: [{name: data, port: 6379}, {name: admin, port: 8001, protocol: UDP}]
  limits: {keys: 1000}
  options: {anything: {goes: [1]}}
  backup: {bucket: sessions}
  probe: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {a: b}}
status: {phase: Ready}
