format: 1
name: a CRD gives the keys, their defaults and the versions
schema: {file: ../scenario-schemas/crd.yaml}
steps:
- manager: A
  apply: {apiVersion: example.com/v1alpha1, kind: Gateway, metadata: {name: g, labels: {k: v}}, spec: {ports: [{port: 53, name: dns}]}}
  expect:
    owners:
      A:
      - .metadata.labels.k
      - .spec.ports[port=53,proto="TCP"]
      - .spec.ports[port=53,proto="TCP"].port
      - .spec.ports[port=53,proto="TCP"].name
- manager: B
  apply: {spec: {ports: [{port: 53, proto: TCP, name: other}]}}
  expect:
    conflicts:
      A:
      - .spec.ports[port=53,proto="TCP"].name
- manager: B
  apply: {spec: {ports: [{port: 53, proto: UDP}]}}
  expect:
    versions: {A: v1alpha1, B: v1beta1}
- manager: A
  apply: {apiVersion: example.com/v1beta1, kind: Gateway, metadata: {name: g, labels: {k: w}}}
  expect:
    object: {apiVersion: example.com/v1beta1, kind: Gateway, metadata: {name: g, labels: {k: w}}, spec: {ports: [{port: 53, proto: UDP}]}}
