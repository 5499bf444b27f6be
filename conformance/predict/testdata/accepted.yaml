# Objects that look refusable, and that the server accepts. Each list is applied in order.
parts:
- &containers [{name: c, image: i}]
- &template {metadata: {labels: &labels {app: a}}, spec: {containers: *containers}}
- &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- &volume {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}
histories:
  gated-field-in-a-job:
  - &job {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, hostnameOverride: a, containers: *containers}}}}
  - *job
  gated-volumes-in-a-pod:
  - &pod
    apiVersion: v1
    kind: Pod
    spec:
      containers: *containers
      volumes:
      - {name: a, image: {reference: x}}
      - {name: b, projected: {sources: [{configMap: {name: a}, clusterTrustBundle: {name: a, path: a}}]}}
  - *pod
  volume-named-like-a-claim-template:
  - apiVersion: apps/v1
    kind: StatefulSet
    spec:
      selector: {matchLabels: *labels}
      volumeClaimTemplates: [{metadata: {name: d}, spec: *claim}]
      template: {metadata: {labels: *labels}, spec: {containers: *containers, volumes: [{name: d, persistentVolumeClaim: {claimName: ""}, emptyDir: {}}]}}
  reordered-scopes:
  - {apiVersion: v1, kind: ResourceQuota, spec: {scopes: [NotTerminating, NotBestEffort]}}
  - {apiVersion: v1, kind: ResourceQuota, spec: {scopes: [NotBestEffort, NotTerminating]}}
  beta-label-renamed:
  - apiVersion: v1
    kind: PersistentVolume
    spec: {<<: *volume, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: failure-domain.beta.kubernetes.io/zone, operator: Exists}]}]}}}
  - apiVersion: v1
    kind: PersistentVolume
    spec: {<<: *volume, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: Exists}]}]}}}
  selector-of-a-metric:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      maxReplicas: 2
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
      metrics: [{type: External, external: {metric: {name: a, selector: {matchExpressions: [{key: a, operator: In}]}}, target: {type: Value, value: 1}}}]
  resource-version-zero:
  - {apiVersion: v1, kind: ConfigMap, metadata: {resourceVersion: "0"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {resourceVersion: "0"}, data: {a: b}}
  empty-data-source:
  - {apiVersion: v1, kind: PersistentVolumeClaim, spec: {<<: *claim, dataSource: {}}}
