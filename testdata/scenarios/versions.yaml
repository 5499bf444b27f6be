format: 1
name: managers at two versions conflict under their own names for a field
schema:
  file: ../scenario-schemas/evolving.yaml
  type: withNote
  versions:
    v1: {}
    v2: {type: withRemark, rename: {note: remark}}
steps:
- manager: A
  apply: {note: a, count: 1}
- manager: B
  version: v2
  apply: {remark: b}
  expect:
    conflicts:
      A: [.note]
- manager: B
  version: v2
  forceApply: {remark: b}
  expect:
    object: {remark: b, count: 1}
    owners:
      A: [.count]
      B: [.remark]
    versions: {A: v1, B: v2}
# What was applied at one version is pruned at another.
- manager: B
  version: v1
  apply: {count: 1}
  expect:
    object: {count: 1}
    versions: {B: v1}
---
format: 1
name: a field shared across versions survives pruning
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: same, count: 1}
- manager: B
  version: v2
  apply: {note: same}
- manager: A
  apply: {count: 1}
  expect:
    object: {note: same, count: 1}
---
format: 1
name: a manager at a version that is gone is dropped
schema: {file: ../scenario-schemas/thing.yaml, versions: {v1: {}, v2: {}}}
steps:
- manager: A
  apply: {note: a, count: 1}
- changeSchema: {file: ../scenario-schemas/thing.yaml, versions: {v2: {}}}
- manager: B
  version: v2
  apply: {note: b}
  expect:
    object: {note: b, count: 1}
    owners:
      B: [.note]
- manager: A
  apply: {note: a}
  expect:
    error: the schema has no version "v1"
