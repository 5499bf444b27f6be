format: 1
name: what a manager no longer applies is removed
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a, labels: {k: v, l: w}, ids: [1, 2]}
- manager: A
  apply: {labels: {k: v}, ids: [2]}
  expect:
    object: {labels: {k: v}, ids: [2]}
- manager: A
  apply: {data: {k: v}}
  expect:
    object: {data: {k: v}}
    owners:
      A: [.data.k]
---
format: 1
name: an unchanged apply changes nothing
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a, env: [{name: e, value: v}], ids: [1]}
  expect:
    changed: true
- manager: A
  apply: {note: a, env: [{name: e, value: v}], ids: [1]}
  expect:
    changed: false
---
format: 1
name: what an updater wrote is pruned when it applies without it
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  update: {note: a, count: 1}
- manager: A
  apply: {count: 1}
  expect:
    object: {count: 1}
---
format: 1
name: an item goes whole, with fields that an updater put in it
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {env: [{name: e}, {name: f}]}
- manager: B
  update: {env: [{name: e, extra: b}, {name: f}]}
- manager: A
  apply: {env: [{name: f}]}
  expect:
    object: {env: [{name: f}]}
    owners:
      A:
      - .env[name="f"]
      - .env[name="f"].name
---
format: 1
name: a struct stays while another manager owns a field in it
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k, opt: {a: p, sub: {a: q}}}
- manager: B
  apply: {opt: {b: r}}
- manager: A
  apply: {note: k}
  expect:
    object: {note: k, opt: {b: r}}
---
format: 1
name: an item applied with no fields takes the defaults of its keys
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k, ports: [{}]}
  expect:
    object: {note: k, ports: [{}]}
    owners:
      A:
      - .note
      - .ports[proto="TCP"]
- manager: A
  apply: {note: k}
  expect:
    object: {note: k}
---
format: 1
name: ignored fields are merged, and never owned
schema: {file: ../scenario-schemas/thing.yaml}
ignore:
  v1: {exclude: [.count, .labels]}
steps:
- manager: A
  apply: {note: a, count: 1, labels: {k: a}}
- manager: B
  apply: {count: 2, labels: {k: b}}
  expect:
    object: {note: a, count: 2, labels: {k: b}}
    owners:
      A: [.note]
---
format: 1
name: only included fields are owned
schema: {file: ../scenario-schemas/thing.yaml}
ignore:
  v1: {include: ['.env[*].value']}
steps:
- manager: A
  apply: {note: a, env: [{name: e, value: a}]}
  expect:
    owners:
      A:
      - .env[name="e"]
      - .env[name="e"].value
- manager: B
  apply: {note: b, env: [{name: e, value: b}]}
  expect:
    conflicts:
      A:
      - .env[name="e"].value
