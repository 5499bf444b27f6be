format: 1
name: applying an equal value shares the field
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: same, count: 1}
- manager: B
  apply: {note: same}
  expect:
    changed: false
    owners:
      A: [.note, .count]
      B: [.note]
- manager: A
  apply: {note: other, count: 1}
  expect:
    conflicts:
      B: [.note]
---
format: 1
name: a shared field stays until its last owner drops it
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: same, count: 1}
- manager: B
  apply: {note: same}
- manager: A
  apply: {count: 1}
  expect:
    changed: false
    owners:
      A: [.count]
      B: [.note]
- manager: B
  apply: {}
  expect:
    object: {count: 1}
    owners:
      A: [.count]
---
format: 1
name: two managers own different fields of one item
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {env: [{name: e, value: a}]}
- manager: B
  apply: {env: [{name: e, extra: b}]}
  expect:
    object: {env: [{name: e, value: a, extra: b}]}
    owners:
      A:
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].value
      B:
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].extra
- manager: A
  apply: {}
  expect:
    object: {env: [{name: e, extra: b}]}
---
format: 1
name: extracting and applying changes one field and keeps the rest
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a, env: [{name: e, value: a}]}
- manager: B
  apply: {count: 1, env: [{name: e, extra: b}]}
- manager: A
  extractApply: {}
  expect:
    changed: false
- manager: A
  extractApply: {note: changed}
  expect:
    object: {note: changed, count: 1, env: [{name: e, value: a, extra: b}]}
    owners:
      A:
      - .note
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].value
      B:
      - .count
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].extra
---
format: 1
name: extraction adds the keys of an item in which an updater owns one field
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {env: [{name: e}]}
- manager: B
  update: {env: [{name: e, extra: b}]}
- manager: B
  extractApply: {}
  expect:
    changed: false
    owners:
      A:
      - .env[name="e"]
      - .env[name="e"].name
      B:
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].extra
