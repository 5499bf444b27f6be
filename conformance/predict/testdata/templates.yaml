# What the random histories draw manifests from: one template for each stable kind that
# people apply. A key that ends in ~ is there half of the time. {$pick: […]} is one of
# its items, and a key $any, or $any2, adds the fields of one of its items to its map.
# NAME is the object's name. Every value is valid, so a refusal comes from the merge.
parts:
- &quantities {cpu~: {$pick: [1000m, "0.0001", 0.5, 2]}, memory~: {$pick: [1024Mi, 1Gi, 100M]}}
- &resources
  $pick:
  - {limits~: *quantities}
  - {requests~: *quantities}
  - {limits: {cpu: 2, memory: 1Gi}, requests~: {cpu~: {$pick: [2, 100m]}, memory~: 1024Mi}}
- &handler
  - {exec: {command: [check]}}
  - {httpGet: {port: {$pick: [80, http]}, path~: /ready, scheme~: HTTPS, httpHeaders~: [{name: Accept, value: text}]}}
- &probe
  $any: [{$any: *handler}, {tcpSocket: {port: 80}}, {grpc: {port: 81, service~: health}}]
  periodSeconds~: 5
  timeoutSeconds~: 2
  initialDelaySeconds~: 3
- &hook {$any: [{$any: *handler}, {sleep: {seconds: 1}}]}
- &source
  - {value~: text}
  - {valueFrom: {$any: [{fieldRef: {fieldPath: spec.nodeName}}, {resourceFieldRef: {resource: limits.cpu, divisor~: 1000m}}]}}
  - {valueFrom: {$any: [{configMapKeyRef: {name: config, key: a, optional~: true}}, {secretKeyRef: {name: secret, key: a}}]}}
- &profile {$any: [{type: RuntimeDefault}, {type: Localhost, localhostProfile: profile}]}
- &image
  $pick: [web, "web:1", "web:latest", "host:5000/web", "host:5000/a/web:latest", Web,
    "web@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"]
- &web
  name: web
  image: *image
  imagePullPolicy~: {$pick: [Always, Never]}
  args~: {$pick: [[], [a, b]]}
  resources~: *resources
  ports~: {$pick: [[{containerPort: 80, name~: http}], [{containerPort: 81, name~: http, protocol~: UDP}, {containerPort: 82}]]}
  env~: [{name: A, $any: *source}, {name: {$pick: [B, C]}, $any: *source}]
  envFrom~: [{$any: [{configMapRef: {name: config}}, {secretRef: {name: secret}}], prefix~: P_}]
  livenessProbe~: *probe
  readinessProbe~: *probe
  lifecycle~: {preStop~: *hook}
  securityContext~: {runAsUser~: {$pick: [0, 1000]}, readOnlyRootFilesystem~: false, seccompProfile~: *profile, capabilities~: {drop: [ALL]}}
- &claim
  accessModes: [{$pick: [ReadWriteOnce, ReadWriteOnce, ReadWriteMany]}]
  resources: {requests: {storage: {$pick: [1Gi, 1024Mi, "1073741824", 2Gi]}}}
  storageClassName~: fast
  $any:
  - {}
  - {volumeMode: Block}
  - {dataSource: {$pick: [{kind: PersistentVolumeClaim, name: old}, {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: old}]}}
  - {dataSourceRef: {apiGroup: example.test, kind: Backup, name: old}}
- &files [{path: labels, fieldRef: {fieldPath: metadata.labels}}]
- &volume
  - {}
  - {emptyDir: {sizeLimit~: 1024Mi, medium~: Memory}}
  - {configMap: {name: config, items~: [{key: a, path: a}], defaultMode~: 256}}
  - {secret: {secretName: secret}}
  - {persistentVolumeClaim: {claimName: data}}
  - {hostPath: {path: /data, type~: Directory}}
  - {nfs: {server: nfs, path: /data}}
  - {csi: {driver: example.test}}
  - {downwardAPI: {items~: *files}}
  - {projected: {sources~: [{serviceAccountToken: {path: token}}, {$any: [{configMap: {name: config}}, {secret: {name: secret}}, {downwardAPI: {items: *files}}]}]}}
  - {ephemeral: {volumeClaimTemplate: {spec: *claim}}}
  - {$any: [{azureDisk: {diskName: disk, diskURI: "https://disk.example.test/disk"}}, {iscsi: {targetPortal: "127.0.0.1", iqn: "iqn.2001-04.test.example:disk", lun: 0}}]}
- &labels {app: web}
- &selector {$pick: [{matchLabels: *labels}, {matchLabels: *labels}, {matchExpressions: [{key: app, $any: [{operator: Exists}, {operator: In, values: [web]}]}]}]}
- &nodeSelector {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [{$pick: [east, west]}]}]}]}
- &term {topologyKey: zone, $any: [{}, {labelSelector: {matchLabels: {tier: db}}, $any: [{}, {matchLabelKeys: [app]}, {mismatchLabelKeys: [app]}]}]}
- &pod
  containers: {$pick: [[*web], [*web, {name: side, image: *image, resources~: *resources, volumeMounts~: [{name: data, mountPath: /data, subPath~: a}]}]]}
  initContainers~: [{name: init, image: *image, resources~: *resources, restartPolicy~: Always}]
  volumes: [{name: data, $any: *volume}]
  $any: [{}, {}, {serviceAccountName: robot}, {serviceAccount: old}, {hostNetwork: true}]
  $any2:
  - {terminationGracePeriodSeconds~: {$pick: [0, 5]}, nodeSelector~: {zone: {$pick: [east, west]}}}
  - {dnsPolicy: None, dnsConfig: {nameservers: [10.0.0.10], options~: [{name: ndots, value: "2"}]}}
  - {securityContext: {fsGroup~: 1, sysctls~: [{name: net.ipv4.tcp_syncookies, value: "1"}], appArmorProfile~: *profile}}
  - {tolerations: [{$any: [{operator: Exists}, {key: node.kubernetes.io/not-ready, operator: Exists}, {key: gpu, value: "yes", effect: NoExecute, tolerationSeconds~: 5}]}]}
  - affinity:
      nodeAffinity~: {requiredDuringSchedulingIgnoredDuringExecution: *nodeSelector}
      podAffinity~: {requiredDuringSchedulingIgnoredDuringExecution: [*term]}
      podAntiAffinity~: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: *term}]}
  - {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, $any: [{}, {labelSelector: {matchLabels: {tier: db}}, matchLabelKeys~: [app]}]}]}
  - {hostAliases~: [{ip: 10.0.0.1, hostnames: [db]}], imagePullSecrets~: [{name: registry}], os~: {name: linux}, readinessGates~: [{conditionType: example.test/up}]}
  - {schedulingGates: [{name: example.test/wait}], nodeSelector~: {zone: east}}
  - {priorityClassName: {$pick: [system-node-critical, system-cluster-critical]}}
  - {resources: {limits: {cpu: 8, memory~: 8Gi}}}
  - {resourceClaims: [{name: gpu, $any: [{resourceClaimName: gpu}, {resourceClaimTemplateName: gpu}]}]}
- &podMetadata {labels: {app: web, tier~: front}, annotations~: {$pick: [{}, {note: a}, {pod.beta.kubernetes.io/init-containers: "[]"}]}}
- &template {metadata: *podMetadata, spec: *pod}
- &job
  template: {metadata~: *podMetadata, spec: {<<: *pod, restartPolicy: Never}}
  parallelism~: {$pick: [1, 2]}
  suspend~: true
  ttlSecondsAfterFinished~: 60
  $any:
  - {completions~: 2, backoffLimit~: 0}
  - {completionMode: Indexed, completions: {$pick: [2, 3]}, backoffLimitPerIndex~: 1}
  - {podFailurePolicy: {rules: [{action: Ignore, $any: [{onPodConditions: [{type: DisruptionTarget}]}, {onExitCodes: {operator: In, values: [1]}}]}]}}
- &rolling {maxSurge~: {$pick: [1, 50%]}, maxUnavailable~: 0}
- &backend {$any: [{service: {name: web, port: {$any: [{number: 80}, {name: http}]}}}, {resource: {apiGroup: example.test, kind: Bucket, name: web}}]}
- &peer {$any: [{ipBlock: {cidr: 10.0.0.0/8}}, {podSelector: {}}, {namespaceSelector: *selector, podSelector~: *selector}]}
- &rule {apiGroups: [""], resources: [pods], verbs: [{$pick: [get, list]}], resourceNames~: [web]}
- &subjects [{kind: {$pick: [User, Group]}, name: reader}, {kind: ServiceAccount, name: reader, namespace: default}]
- &nothing {apiGroups: [none.example.test], apiVersions: [v1], operations: [CREATE], resources: [nothings], scope~: Cluster}
- &webhook
  name: none.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {$any: [{url: "https://127.0.0.1:1"}, {service: {namespace: default, name: none, path~: /hook}}]}
  rules~: [*nothing]
  failurePolicy~: Ignore
  objectSelector~: *selector
  matchConditions~: [{name: always, expression: "true"}]
- &device {deviceClassName: gpu, $any: [{}, {count: 2}, {allocationMode: All}], selectors~: [{cel: {expression: "true"}}]}
- &devices {requests~: [{name: gpu, $any: [{exactly: *device}, {firstAvailable: [{<<: *device, name: first}]}]}]}
- &scaling {stabilizationWindowSeconds~: 60, selectPolicy~: Min, policies~: [{type: Pods, value: 1, periodSeconds: 30}]}
- &version
  served: true
  schema:
    openAPIV3Schema:
      type: object
      description~: ""
      properties~: {spec: {type: object, properties: {names: {type: array, items: {type: string, nullable~: false}}, size~: {type: integer, default: 1}}}}
  subresources~: {status: {}}
  additionalPrinterColumns~: [{name: Size, type: integer, jsonPath: .spec.size, priority~: 0}]

metadata:
  labels~: {team~: {$pick: [a, b]}}
  annotations~: {note~: {$pick: [a, ""]}}
  $any:
  - {}
  - {}
  - {finalizers: [{$pick: [example.test/a, example.test/b]}]}
  - {ownerReferences: [{apiVersion: v1, kind: Node, name: owner, uid: {$pick: [a, b]}, controller~: true}]}

kinds:
- {apiVersion: v1, kind: ConfigMap, data~: {a~: {$pick: [one, two]}, b~: ""}, binaryData~: {$any: [{c: "YQ\n=="}, {b: Yg==}]}, $any: [{}, {}, {immutable: true}]}
- apiVersion: v1
  kind: Secret
  $any:
  - {type~: Opaque, data~: {a~: {$pick: [b25l, "dH\ndv"]}}, stringData~: {$any: [{a: one}, {b: two}]}}
  - {type: kubernetes.io/tls, data: {tls.crt: YQ==, tls.key: Yg==}, immutable~: true}
- apiVersion: v1
  kind: Service
  spec:
    selector~: *labels
    ports:
      $pick:
      - [{port: {$pick: [80, 8080]}, name~: http, targetPort~: {$pick: [0, 8080, http]}}]
      - [{port: 80, name: http}, {port: {$pick: [53, 443]}, name: other, protocol~: UDP}]
    sessionAffinity~: {$pick: [None, ClientIP]}
    $any:
    - {type~: ClusterIP, externalIPs~: [192.0.2.1], ipFamilyPolicy~: {$pick: [SingleStack, PreferDualStack]}, internalTrafficPolicy~: Local}
    - {clusterIP: None}
    - {type: NodePort, externalTrafficPolicy~: Local}
    - {type: LoadBalancer, externalTrafficPolicy~: Local, allocateLoadBalancerNodePorts~: false, $any: [{}, {loadBalancerClass: example.test/lb}, {loadBalancerSourceRanges: [10.0.0.0/8]}]}
    - {type: ExternalName, externalName: db.example.test}
- {apiVersion: v1, kind: ServiceAccount, secrets~: [{name: {$pick: [a, b]}, namespace~: other}], imagePullSecrets~: [{name: registry}], automountServiceAccountToken~: false}
- apiVersion: v1
  kind: Endpoints
  subsets~: [{addresses: [{ip: 10.1.0.2}, {ip: 10.1.0.1, hostname~: a}], ports~: {$pick: [[{port: 80}], [{port: 81, name: b}, {port: 80, name: a, protocol~: UDP}]]}}]
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  $any: [{addressType: IPv4, endpoints~: [{addresses: [10.1.0.1], conditions~: {ready: true}, deprecatedTopology~: {rack: a}}]}, {addressType: IPv6}]
  ports~: [{port: 80, name~: http}]
- apiVersion: v1
  kind: LimitRange
  spec:
    limits:
    - {type: Container, max~: {cpu: 4, memory~: 4Gi}, min~: {cpu: "0.0001"}, default~: {cpu: 1}, defaultRequest~: {cpu: 500m}}
    - {$any: [{type: Pod, max~: {cpu: 8}}, {type: PersistentVolumeClaim, max: {storage: 10Gi}}]}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard~: {pods: {$pick: ["10", 1000]}}, scopes~: [NotTerminating]}}
- {apiVersion: v1, kind: Namespace, spec~: {finalizers~: [example.test/a]}}
- apiVersion: v1
  kind: Node
  spec~: {$any: [{}, {podCIDR: 10.1.0.0/24}, {podCIDRs: [10.2.0.0/24]}], providerID~: "test://a", unschedulable~: true, taints~: [{key: gpu, effect: NoSchedule}]}
  status~: {capacity~: *quantities, nodeInfo~: {architecture: amd64}}
- apiVersion: v1
  kind: PersistentVolume
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: {$pick: [1024Mi, 2Gi]}}
    persistentVolumeReclaimPolicy~: Delete
    volumeMode~: {$pick: [Filesystem, Block]}
    $any:
    - {hostPath: {path: /data}}
    - {nfs: {server: nfs, path: /data}}
    - {csi: {driver: example.test, volumeHandle: {$pick: [a, b]}}}
    - {local: {path: /data}, nodeAffinity: {required: *nodeSelector}}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {<<: *claim, volumeName~: volume, $any2: [{}, {}, {dataSource: {apiGroup: example.test, kind: Backup, name: old}}]}, status~: {phase: Bound}}
- apiVersion: v1
  kind: Pod
  metadata: {labels~: *labels, annotations~: {container.apparmor.security.beta.kubernetes.io/web: runtime/default}}
  spec: {<<: *pod, activeDeadlineSeconds~: 60}
  status~: {$any: [{podIP: 10.1.0.1}, {podIPs: [{ip: 10.1.0.2}]}]}
- {apiVersion: v1, kind: PodTemplate, template: *template}
- {apiVersion: v1, kind: ReplicationController, spec: {replicas~: {$pick: [0, 2]}, selector~: *labels, template: *template}}
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas~: {$pick: [0, 2]}
    selector: *selector
    template: *template
    strategy~: {$any: [{type: Recreate}, {type~: RollingUpdate, rollingUpdate~: *rolling}]}
    revisionHistoryLimit~: 2
  status~: {replicas: 1}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas~: 2, selector: *selector, template: *template}}
- apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: *selector
    template: *template
    updateStrategy~: {$any: [{type: OnDelete, rollingUpdate~: {}}, {type~: RollingUpdate, rollingUpdate~: {maxUnavailable~: 2}}]}
- apiVersion: apps/v1
  kind: StatefulSet
  spec:
    replicas~: 2
    selector: *selector
    template: *template
    serviceName~: web
    podManagementPolicy~: Parallel
    updateStrategy~: {$any: [{type: OnDelete}, {type~: RollingUpdate, rollingUpdate~: {partition~: 1}}]}
    persistentVolumeClaimRetentionPolicy~: {whenDeleted~: Delete}
    volumeClaimTemplates~: [{metadata: {name: store}, spec: *claim}]
- {apiVersion: batch/v1, kind: Job, spec: *job}
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", concurrencyPolicy~: Forbid, successfulJobsHistoryLimit~: 0, jobTemplate: {spec: *job}}}
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  spec: {minReplicas~: 2, maxReplicas: 3, targetCPUUtilizationPercentage~: 50, scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec:
    minReplicas~: 2
    maxReplicas: 3
    scaleTargetRef: *target
    behavior~: {scaleUp~: *scaling, scaleDown~: *scaling}
    metrics~:
    - $any:
      - {type: Resource, resource: {name: memory, target: {$any: [{type: Utilization, averageUtilization: 50}, {type: AverageValue, averageValue: 1024Mi}]}}}
      - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 1000m}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {$any: [{minAvailable: 1}, {maxUnavailable: {$pick: [0, 10%]}}], selector~: *selector}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec:
    ingressClassName~: web
    tls~: [{hosts: [web.example.test], secretName: tls}]
    $any: [{defaultBackend: *backend}, {rules: [{host~: web.example.test, http~: {paths: [{path: /, pathType: Prefix, backend: *backend}]}}]}]
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  spec: {controller: {$pick: [example.test/a, example.test/b]}, parameters~: {kind: Settings, name: web, $any: [{}, {scope: Namespace, namespace: default}]}}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  spec: {podSelector~: *selector, policyTypes~: [Egress], ingress~: [{from~: [*peer], ports~: [{port: 80, endPort~: 90}]}], egress~: [{to~: [*peer]}]}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [{$pick: [10.0.0.0/25, 10.0.0.0/26]}]}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules~: [*rule]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules~: [*rule, {nonResourceURLs: [/healthz], verbs: [get]}], aggregationRule~: {clusterRoleSelectors: [*selector]}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: {$pick: [Role, Role, ClusterRole]}, name: reader}, subjects~: *subjects}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: {$pick: [reader, reader, writer]}}, subjects~: *subjects}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  provisioner: example.test/disk
  parameters~: {type: ssd}
  reclaimPolicy~: {$pick: [Delete, Retain]}
  volumeBindingMode~: Immediate
  allowVolumeExpansion~: true
  allowedTopologies~: [{matchLabelExpressions: [{key: zone, values: [east]}]}]
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired~: false, podInfoOnMount~: true, fsGroupPolicy~: File, volumeLifecycleModes~: [Ephemeral]}}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: example.test, parameters: {iops: {$pick: ["1", "1", "2"]}}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value~: 10, description~: text, preemptionPolicy~: Never}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: {$pick: [a, a, b]}, overhead~: {podFixed: *quantities}, scheduling~: {nodeSelector: {zone: east}}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec~: {holderIdentity~: a, leaseDurationSeconds~: 15, renewTime~: "2026-01-01T12:00:00.500000+01:00"}}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  spec:
    signerName: example.test/none
    usages: [{$pick: [client auth, server auth]}]
    expirationSeconds~: 3600
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQUFVUWtMUFBteEp0R0Y4VAovNEJkS3B0eSs5dmxXaUI1MXYxZDJlell4VVdLb0FBd0JRWURLMlZ3QTBFQVNJME8wdzV0bkFScjVYcTBqaEVyCmFEZUVXTlZyZFpROWI2SEpIclRzT3hFdVZ0NEJHakgxSjE2QkhPMXF6eXdUNm5ScG1xeFp1Q1dGeDRNenhlSWUKQUE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  spec:
    priorityLevelConfiguration: {name: global-default}
    matchingPrecedence~: 500
    distinguisherMethod~: {type: ByUser}
    rules~: [{subjects: [{$any: [{kind: User, user: {name: nobody}}, {kind: Group, group: {name: nobody}}]}], nonResourceRules: [{verbs: [get], nonResourceURLs: [/none]}]}]
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {nominalConcurrencyShares~: 5, limitResponse: {$any: [{type: Reject}, {type: Queue, queuing: {queues~: 32}}]}}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks~: [*webhook]}
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks~: [{<<: *webhook, reinvocationPolicy~: IfNeeded}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  spec: {matchConstraints: {resourceRules: [*nothing], matchPolicy~: Exact}, validations: [{expression: "true", message~: never}], failurePolicy~: Ignore}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  spec:
    policyName: none
    validationActions: [Audit]
    matchResources~: {resourceRules~: [*nothing]}
    paramRef~: {$any: [{name: settings}, {selector: {}}], parameterNotFoundAction: Deny}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {selectors~: [{cel: {expression: "true"}}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: {devices: *devices}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {metadata~: {labels: *labels}, spec: {devices: *devices}}}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.NAME.example.test}
  spec: {group: NAME.example.test, version: v1, groupPriorityMinimum: {$pick: [100, 200]}, versionPriority: 100}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: things.NAME.example.test}
  spec:
    group: NAME.example.test
    scope: {$pick: [Cluster, Cluster, Namespaced]}
    names: {kind: Thing, plural: things, shortNames~: [th]}
    conversion~: {$any: [{strategy: None}, {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"}}}]}
    versions:
      $pick:
      - [{<<: *version, name: v1, storage: true}]
      - [{<<: *version, name: v1, storage: false}, {<<: *version, name: v2, storage: true}]
      - [{<<: *version, name: v2, storage: true}]
