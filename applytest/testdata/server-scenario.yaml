format: 1
name: Defaults, pruning, subresources and refusals
server: true
schema: {file: crd.yaml}
steps:
- manager: creator
  update: {spec: {mode: fast, unknown: 1}, status: {size: 9}}
  expect:
    object: {spec: {mode: fast, size: 1}}
- manager: gitops
  apply: {spec: {mode: medium}}
  expect:
    conflicts: {creator: [.spec.mode]}
- manager: gitops
  forceApply: {spec: {mode: medium}}
  expect:
    error: refused .spec.mode
    object: {spec: {mode: fast, size: 1}}
- manager: controller
  subresource: status
  apply: {spec: {mode: fast}, status: {size: 1}}
- manager: autoscaler
  subresource: scale
  update: {spec: {replicas: 3}}
- manager: gitops
  extractApply: {spec: {mode: fast}}
  expect:
    changed: false
    object: {spec: {mode: fast, size: 3}, status: {size: 1}}
    owners:
      autoscaler/scale: [.spec.size]
      controller/status: [.status.size]
      creator: [.spec, .spec.mode]
      gitops: [.spec.mode]
---
format: 1
name: A built-in kind needs no schema
server: true
steps:
- manager: gitops
  apply: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
- manager: gitops
  apply: {spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
  expect: {changed: false, versions: {gitops: v2}}
