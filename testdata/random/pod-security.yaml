# Random pods for the comparison of `pod-security` with a real API server. Most are close to the
# level `restricted`, so that one field decides. tests/e2e/admitted/grammar.rs explains the notation.
apiVersion: test.moorline/v1
kind: Grammar
metadata: {name: pod-security}
parts:
  pod: {one: [{use: linux}, {use: linux}, {use: linux}, {use: linux}, {use: linux}, {use: linux}, {use: linux}, {use: windows}]}
  linux:
    apiVersion: v1
    kind: Pod
    metadata:
      annotations?15:
        one:
        - {container.apparmor.security.beta.kubernetes.io/a: {one: [runtime/default, localhost/own, unconfined, ""]}}
        - {seccomp.security.alpha.kubernetes.io/pod: {use: seccomp-annotation}}
        - {container.seccomp.security.alpha.kubernetes.io/a: {use: seccomp-annotation}}
        - {container.seccomp.security.alpha.kubernetes.io/absent: unconfined}
    spec:
      os?10: {name: linux}
      hostNetwork?6: {use: flag}
      hostPID?5: {use: flag}
      hostIPC?5: {use: flag}
      hostUsers?20: {one: [false, false, true]}
      securityContext?95:
        runAsNonRoot?85: {use: mostly-true}
        runAsUser?15: {use: user}
        seccompProfile?85: {use: profile}
        appArmorProfile?8: {use: profile}
        seLinuxOptions?8: {use: selinux}
        sysctls?20: [{name: {use: sysctl}, value: "1"}]
      containers:
        one:
        - [{name: a, with: {use: container}}]
        - [{name: a, with: {use: container}}]
        - [{name: a, with: {use: container}}, {name: b, with: {use: container}}]
      initContainers?15: [{name: init, restartPolicy: Always, with: {use: container}}]
      volumes?30: [{name: v, with: {use: volume}}]
  windows:
    apiVersion: v1
    kind: Pod
    metadata: {}
    spec:
      os: {name: windows}
      with:
        one:
        - {securityContext: {"runAsNonRoot?80": {use: mostly-true}}, containers: [{name: a, image: a}]}
        - {securityContext: {runAsNonRoot: true, windowsOptions: {hostProcess: false}}, containers: [{name: a, image: a}]}
        - {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}, containers: [{name: a, image: a}]}
        - {hostNetwork: true, containers: [{name: a, image: a, securityContext: {windowsOptions: {hostProcess: true}}}]}
  container:
    image: a
    ports?15: [{containerPort: {one: [80, 81, 82]}, "hostPort?": {one: [0, 80, 81]}}]
    livenessProbe?5: {use: handler}
    readinessProbe?5: {use: handler}
    startupProbe?5: {use: handler}
    lifecycle?8: {"postStart?60": {use: handler}, "preStop?60": {use: handler}}
    securityContext?95:
      with:
        one:
        - {use: unprivileged}
        - {use: unprivileged}
        - {use: unprivileged}
        - {use: unprivileged}
        - {use: unprivileged}
        - {use: unprivileged}
        - {"privileged?50": {use: flag}, "allowPrivilegeEscalation?50": {one: [true, null]}}
      capabilities?92:
        drop?92: {one: [[ALL], [ALL], [ALL], [ALL], [ALL], [ALL], [KILL, ALL], [all], [NET_RAW], []]}
        add?20: [{use: capability}]
      runAsNonRoot?20: {use: mostly-true}
      runAsUser?8: {use: user}
      seccompProfile?20: {use: profile}
      appArmorProfile?5: {use: profile}
      seLinuxOptions?5: {use: selinux}
      procMount?12: {one: [Default, Unmasked]}
  unprivileged: {allowPrivilegeEscalation: false, "privileged?": false}
  flag: {one: [true, true, false, null]}
  mostly-true: {one: [true, true, true, true, true, true, true, true, false, null]}
  user: {one: [0, 1000, null]}
  profile:
    one:
    - {type: RuntimeDefault}
    - {type: RuntimeDefault}
    - {type: RuntimeDefault}
    - {type: RuntimeDefault}
    - {type: Localhost, localhostProfile: own}
    - {type: Localhost, localhostProfile: own}
    - {one: [{type: Unconfined}, {type: Unconfined}, null]}
  seccomp-annotation: {one: [runtime/default, docker/default, localhost/own, unconfined, unconfined]}
  selinux:
    type?70: {one: ["", container_t, container_init_t, container_kvm_t, container_engine_t, container_engine_t, spc_t]}
    user?15: {one: ["", system_u]}
    role?15: {one: ["", system_r]}
    level?: s0
  handler: {one: [{httpGet: {use: endpoint}}, {tcpSocket: {use: endpoint}}]}
  endpoint: {port: 80, "host?70": {one: ["", example.com, example.com]}}
  capability:
    one: [
      AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, MKNOD, NET_BIND_SERVICE, NET_BIND_SERVICE, SETFCAP, SETGID,
      SETPCAP, SETUID, SYS_CHROOT, NET_RAW, NET_ADMIN, SYS_ADMIN, CAP_CHOWN, chown, ALL,
    ]
  sysctl:
    one: [
      kernel.shm_rmid_forced, net.ipv4.ip_local_port_range, net.ipv4.ip_unprivileged_port_start, net.ipv4.ping_group_range,
      net.ipv4.tcp_syncookies, net.ipv4.ip_local_reserved_ports, net.ipv4.tcp_fin_timeout, net.ipv4.tcp_keepalive_intvl,
      net.ipv4.tcp_keepalive_probes, net.ipv4.tcp_keepalive_time, net.ipv4.tcp_rmem, net.ipv4.tcp_wmem,
      net.ipv4.tcp_notsent_lowat, net.core.somaxconn, net/ipv4/tcp_syncookies,
    ]
  volume:
    one:
    - {}
    - {hostPath: null}
    - {hostPath: {path: /}}
    - {hostPath: {path: /var/log}}
    - {emptyDir: {}}
    - {configMap: {name: a}}
    - {secret: {secretName: a}}
    - {csi: {driver: a}}
    - {downwardAPI: {}}
    - {projected: {}}
    - {persistentVolumeClaim: {claimName: a}}
    - {ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
    - {nfs: {server: a, path: /}}
    - {flexVolume: {driver: a}}
    - {gcePersistentDisk: {pdName: a}}
