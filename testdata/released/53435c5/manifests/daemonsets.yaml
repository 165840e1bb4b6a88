apiVersion: apps/v1
kind: DaemonSet
metadata: {name: by-class}
spec:
  selector: {matchLabels: {app: by-class}}
  template:
    metadata: {labels: {app: by-class}}
    spec:
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: some-taints}
spec:
  selector: {matchLabels: {app: some-taints}}
  template:
    metadata: {labels: {app: some-taints}}
    spec:
      priorityClassName: system-node-critical
      tolerations: [{key: spot, operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: by-annotation, annotations: {moorline/critical: 'true'}}
spec:
  selector: {matchLabels: {app: by-annotation}}
  template:
    metadata: {labels: {app: by-annotation}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: by-old-annotation}
spec:
  selector: {matchLabels: {app: by-old-annotation}}
  template:
    metadata:
      labels: {app: by-old-annotation}
      annotations: {scheduler.alpha.kubernetes.io/critical-pod: ''}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: configured-agent}
spec:
  selector: {matchLabels: {app: configured-agent}}
  template:
    metadata: {labels: {app: configured-agent}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: configured-debugger, labels: {app: configured-debugger}}
spec:
  selector: {matchLabels: {app: configured-debugger}}
  template:
    metadata: {labels: {app: configured-debugger}}
    spec:
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network}
spec:
  selector: {matchLabels: {app: network}}
  template:
    metadata: {labels: {app: network}}
    spec:
      volumes: [{name: host, hostPath: {path: /opt/cni/bin}}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: storage}
spec:
  selector: {matchLabels: {app: storage}}
  template:
    metadata: {labels: {app: storage}}
    spec:
      volumes: [{name: host, hostPath: {path: /var/lib/kubelet/plugins/csi.example.com}}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: host-pid}
spec:
  selector: {matchLabels: {app: host-pid}}
  template:
    metadata: {labels: {app: host-pid}}
    spec:
      hostPID: true
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: devices}
spec:
  selector: {matchLabels: {app: devices}}
  template:
    metadata: {labels: {app: devices}}
    spec:
      volumes: [{name: host, hostPath: {path: /var/lib/kubelet/device-plugins}}]
      tolerations: [{key: example.com/gpu, operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: evicted}
spec:
  selector: {matchLabels: {app: evicted}}
  template:
    metadata: {labels: {app: evicted}}
    spec:
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists, effect: NoSchedule}]
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: evicted-later}
spec:
  selector: {matchLabels: {app: evicted-later}}
  template:
    metadata: {labels: {app: evicted-later}}
    spec:
      priorityClassName: system-node-critical
      tolerations:
      - {operator: Exists, effect: NoSchedule}
      - {operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: 'registry.example.com/app:1'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surges}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: surges}}
  template:
    metadata: {labels: {app: surges}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: main
        image: registry.example.com/app:1
        ports: [{containerPort: 80, hostPort: 80}]
