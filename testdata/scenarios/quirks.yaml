format: 1
name: a filled struct applied as empty is left null, until the apply is repeated
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {opt: {a: p}}
- manager: A
  apply: {opt: {}}
  expect:
    object: {opt: null}
- manager: A
  apply: {opt: {}}
  expect:
    object: {opt: {}}
---
format: 1
name: a filled struct applied as null is null
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {opt: {a: p}}
- manager: A
  apply: {opt: null}
  expect:
    object: {opt: null}
---
format: 1
name: a filled list applied as empty vanishes, until the apply is repeated
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k, env: [{name: e}]}
- manager: A
  apply: {note: k, env: []}
  expect:
    object: {note: k}
- manager: A
  apply: {note: k, env: []}
  expect:
    object: {note: k, env: []}
---
format: 1
name: a list that loses an item with another manager's field is left null
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k, env: [{name: e}]}
- manager: B
  update: {note: k, env: [{name: e, extra: b}]}
- manager: A
  apply: {note: k}
  expect:
    object: {note: k, env: null}
---
format: 1
name: pruning everything leaves a null root
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k}
- manager: A
  apply: {}
  expect:
    object: null
    owners: {}
---
format: 1
name: a field is lost when its item is owned at another version
schema: {file: ../scenario-schemas/thing.yaml}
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
    object: {note: k, env: [{name: e}]}
---
format: 1
name: stored keys above 2^53 are rounded, and values are not
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ids: [9007199254740993]}
  expect:
    object: {ids: [9007199254740993]}
- manager: B
  apply: {ids: [9007199254740992]}
  expect:
    conflicts:
      A:
      - .ids[=9007199254740992]
    object: {ids: [9007199254740993]}
---
format: 1
name: keys above 2^53 stay exact in memory
schema: {file: ../scenario-schemas/thing.yaml}
inMemory: true
steps:
- manager: A
  apply: {ids: [9007199254740993]}
- manager: B
  apply: {ids: [9007199254740992]}
  expect:
    object: {ids: [9007199254740993, 9007199254740992]}
