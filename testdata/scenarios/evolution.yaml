format: 1
name: a new optional key leaves stored fields as they were, and so does going back
schema: {file: ../scenario-schemas/evolving.yaml, type: byPort}
steps:
- manager: A
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    fieldsV1: &stored {A: '{"f:ports":{"k:{\"port\":53}":{".":{},"f:name":{},"f:port":{}}}}'}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
- manager: A
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    changed: false
    fieldsV1: *stored
- manager: B
  apply: {ports: [{port: 53, name: other}]}
  expect:
    conflicts:
      A:
      - .ports[port=53].name
    fieldsV1: *stored
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPort}
- manager: A
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    changed: false
    fieldsV1: *stored
---
format: 1
name: going back to a schema without the field fails once the key is used
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
steps:
- manager: A
  apply: {ports: [{port: 53, proto: UDP}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPort}
- manager: A
  apply: {ports: [{port: 53}]}
  expect:
    error: '.ports[port=53].proto: field not declared in schema'
---
format: 1
name: going back once the key is used loses ownership of the item
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
steps:
- manager: A
  apply: {ports: [{port: 53, proto: UDP, name: dns}, {port: 80}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
# A's paths match nothing now: they neither conflict nor prune.
- manager: B
  update: {ports: [{port: 53, proto: UDP, name: taken}, {port: 80}]}
  expect:
    owners:
      A:
      - .ports[port=53,proto="UDP"]
      - .ports[port=53,proto="UDP"].port
      - .ports[port=53,proto="UDP"].proto
      - .ports[port=53,proto="UDP"].name
      - .ports[port=80]
      - .ports[port=80].port
      B:
      - .ports[port=53].name
- manager: A
  apply: {ports: [{port: 80}]}
  expect:
    object: {ports: [{port: 53, proto: UDP, name: taken}, {port: 80}]}
---
format: 1
name: going back makes duplicates of items that only the key told apart
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
steps:
- manager: A
  apply: {ports: [{port: 53}, {port: 53, proto: UDP}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
- manager: A
  apply: {ports: [{port: 53}, {port: 53, proto: UDP}]}
  expect:
    error: 'duplicate entries for key [port=53]'
- manager: A
  apply: {ports: [{port: 53}]}
  expect:
    object: {ports: [{port: 53}]}
---
format: 1
name: a new key with a default renames every item
schema: {file: ../scenario-schemas/evolving.yaml, type: byPort}
steps:
- manager: A
  apply: {ports: [{port: 53, name: dns}, {port: 80}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndDefaultedProto}
# The item that A drops is recorded under its old key, so it is not pruned.
- manager: A
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    changed: false
    object: {ports: [{port: 53, name: dns}, {port: 80}]}
    owners:
      A:
      - .ports[port=53,proto="TCP"]
      - .ports[port=53,proto="TCP"].port
      - .ports[port=53,proto="TCP"].name
- manager: B
  apply: {ports: [{port: 53, proto: UDP}]}
  expect:
    object: {ports: [{port: 53, name: dns}, {port: 80}, {port: 53, proto: UDP}]}
---
format: 1
name: after a field is promoted to a key, an identical item merges
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
steps:
- manager: A
  apply: {ports: [{port: 53, proto: TCP}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
- manager: B
  apply: {ports: [{port: 53, proto: TCP, name: dns}]}
  expect:
    object: {ports: [{port: 53, proto: TCP, name: dns}]}
    owners:
      A:
      - .ports[port=53]
      - .ports[port=53].port
      - .ports[port=53].proto
      B:
      - .ports[port=53,proto="TCP"]
      - .ports[port=53,proto="TCP"].port
      - .ports[port=53,proto="TCP"].proto
      - .ports[port=53,proto="TCP"].name
---
format: 1
name: after a field is promoted to a key, a distinct item is added
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
steps:
- manager: A
  apply: {ports: [{port: 53, proto: TCP}]}
- manager: B
  apply: {ports: [{port: 53, proto: UDP}]}
  expect:
    conflicts:
      A:
      - .ports[port=53].proto
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
- manager: B
  apply: {ports: [{port: 53, proto: UDP}]}
  expect:
    object: {ports: [{port: 53, proto: TCP}, {port: 53, proto: UDP}]}
---
format: 1
name: after a field is promoted to a key, an item without it stays distinct
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
steps:
- manager: A
  apply: {ports: [{port: 53, proto: TCP}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortAndOptionalProto}
# Until A writes again, its old paths name the item that B is adding.
- manager: B
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    conflicts:
      A:
      - .ports[port=53]
      - .ports[port=53].port
- manager: A
  apply: {ports: [{port: 53, proto: TCP}]}
- manager: B
  apply: {ports: [{port: 53, name: dns}]}
  expect:
    object: {ports: [{port: 53, proto: TCP}, {port: 53, name: dns}]}
---
format: 1
name: the owner of a map that turns granular guards nothing inside it
schema: {file: ../scenario-schemas/evolving.yaml, type: atomicRef}
steps:
- manager: A
  apply: {ref: {kind: a, name: a}}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: granularRef}
- manager: B
  apply: {ref: {name: b}}
  expect:
    object: {ref: {kind: a, name: b}}
    owners:
      A: [.ref]
      B: [.ref.name]
# Going back gives both the whole.
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: atomicRef}
- manager: C
  apply: {ref: {name: c}}
  expect:
    conflicts:
      A: [.ref]
      B: [.ref]
---
format: 1
name: owners of parts of a map that turns atomic come to share it
schema: {file: ../scenario-schemas/evolving.yaml, type: granularRef}
steps:
- manager: A
  apply: {ref: {kind: a}}
- manager: B
  apply: {ref: {name: b}}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: atomicRef}
- manager: A
  apply: {ref: {kind: a}}
  expect:
    conflicts:
      B: [.ref]
- manager: A
  forceApply: {ref: {kind: a}}
  expect:
    object: {ref: {kind: a}}
    owners:
      A: [.ref]
---
format: 1
name: a list turns atomic and back
schema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
steps:
- manager: A
  apply: {ports: [{port: 53}]}
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: atomicPorts}
- manager: B
  apply: {ports: [{port: 53}]}
  expect:
    owners:
      A: [.ports]
      B: [.ports]
- changeSchema: {file: ../scenario-schemas/evolving.yaml, type: byPortWithProtoField}
- manager: C
  apply: {ports: [{port: 80}]}
  expect:
    object: {ports: [{port: 53}, {port: 80}]}
    owners:
      A: [.ports]
      B: [.ports]
      C:
      - .ports[port=80]
      - .ports[port=80].port
---
format: 1
name: a dangling type fails only when it is used
schema:
  unchecked: true
  types:
  - name: broken
    map:
      fields:
      - {name: good, type: {scalar: string}}
      - {name: bad, type: {namedType: missing}}
steps:
- manager: A
  apply: {good: p}
- manager: A
  apply: {bad: p}
  expect:
    error: 'schema error: no type found matching: missing'
