# One small object of each stable built-in kind that has a status subresource, and of
# each that has defaults inside an atomic value.
- {apiVersion: v1, kind: Namespace}
- {apiVersion: v1, kind: Node, spec: {podCIDR: 10.1.0.0/24}}
- apiVersion: v1
  kind: Pod
  spec: &pod
    containers:
    - name: web
      image: web:1
      args: []
      resources: {limits: {cpu: 1000m, memory: 1024Mi}}
      ports: [{containerPort: 80}]
      env:
      - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
      - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
- apiVersion: v1
  kind: ReplicationController
  spec: {replicas: 1, selector: &labels {app: web}, template: &template {metadata: {labels: *labels, annotations: {}}, spec: *pod}}
- {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
- {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]}
- {apiVersion: v1, kind: Secret, stringData: {a: one}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {secrets: "100"}}}
- apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, selector: &selector {matchLabels: *labels}, template: *template}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 1, selector: *selector, template: *template}}
- {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
- apiVersion: apps/v1
  kind: StatefulSet
  spec: {replicas: 1, selector: *selector, template: *template, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}
- {apiVersion: batch/v1, kind: Job, spec: &job {template: {spec: {<<: *pod, restartPolicy: Never}}}}
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: *selector}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: *selector, ingress: [{ports: [{port: 80}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [10.9.0.0/24]}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {kind: Role, name: reader}
  subjects: [{kind: User, name: reader}, {kind: ServiceAccount, name: reader, namespace: default}]
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  spec: {attacher: example.test, nodeName: node, source: {persistentVolumeName: volume}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: {devices: {}}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, spec: {priorityLevelConfiguration: {name: global-default}}}
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  spec: {type: Limited, limited: {limitResponse: {type: Reject}}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  spec:
    matchConstraints: {resourceRules: [{apiGroups: [none.example.test], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]}
    validations: [{expression: "true"}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  webhooks:
  - name: none.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: none}}
    rules: [{apiGroups: [none.example.test], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.local.example.test}
  spec: {group: local.example.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: things.builtin.example.test}
  spec:
    group: builtin.example.test
    scope: Cluster
    names: {kind: Thing, plural: things}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  spec:
    signerName: example.test/none
    usages: [client auth]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQUFVUWtMUFBteEp0R0Y4VAovNEJkS3B0eSs5dmxXaUI1MXYxZDJlell4VVdLb0FBd0JRWURLMlZ3QTBFQVNJME8wdzV0bkFScjVYcTBqaEVyCmFEZUVXTlZyZFpROWI2SEpIclRzT3hFdVZ0NEJHakgxSjE2QkhPMXF6eXdUNm5ScG1xeFp1Q1dGeDRNenhlSWUKQUE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
