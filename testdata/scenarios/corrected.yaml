format: 1
name: a filled struct applied as empty is empty
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: A
  apply: {opt: {a: p}}
- manager: A
  apply: {opt: {}}
  expect:
    object: {opt: {}}
- manager: A
  apply: {opt: {}}
  expect:
    changed: false
---
format: 1
name: a filled struct applied as null is still null
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: A
  apply: {opt: {a: p}}
- manager: A
  apply: {opt: null}
  expect:
    object: {opt: null}
---
format: 1
name: a filled list applied as empty is empty
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: A
  apply: {note: k, env: [{name: e}]}
- manager: A
  apply: {note: k, env: []}
  expect:
    object: {note: k, env: []}
---
format: 1
name: a list that loses an item with another manager's field is removed
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: A
  apply: {note: k, env: [{name: e}]}
- manager: B
  update: {note: k, env: [{name: e, extra: b}]}
- manager: A
  apply: {note: k}
  expect:
    object: {note: k}
---
format: 1
name: pruning everything leaves an empty root
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: A
  apply: {note: k}
- manager: A
  apply: {}
  expect:
    object: {}
---
format: 1
name: a field stays when its item is owned at another version
schema: {file: ../scenario-schemas/thing.yaml}
corrected: true
steps:
- manager: B
  version: v2
  apply: {env: [{name: e}]}
- manager: C
  update: {env: [{name: e, value: p}]}
- manager: A
  apply: {note: k, env: [{name: e, value: p}]}
- manager: A
  apply: {note: k}
  expect:
    object: {note: k, env: [{name: e, value: p}]}
    owners:
      A: [.note]
      B:
      - .env[name="e"]
      - .env[name="e"].name
      C:
      - .env[name="e"].value
