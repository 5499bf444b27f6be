format: 1
name: changing another manager's field conflicts, and forcing takes it
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a, count: 1}
- manager: B
  apply: {note: b}
  expect:
    conflicts:
      A: [.note]
    error: 'conflict with "A": .note'
    object: {note: a, count: 1}
    owners:
      A: [.note, .count]
- manager: B
  forceApply: {note: b}
  expect:
    object: {note: b, count: 1}
    owners:
      A: [.count]
      B: [.note]
---
format: 1
name: an update takes fields without a conflict, and the containers it creates
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a}
- manager: B
  update: {note: b, labels: {app.kubernetes.io/name: web}}
  expect:
    owners:
      B:
      - .note
      - .labels
      - .labels."app.kubernetes.io/name"
- manager: A
  apply: {note: a}
  expect:
    conflicts:
      B: [.note]
---
format: 1
name: conflicts with several managers are sorted by manager
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: B
  apply: {note: b, labels: {k: b}}
- manager: A
  apply: {count: 1}
- manager: C
  apply: {note: c, count: 3, labels: {k: c}}
  expect:
    conflicts:
      A: [.count]
      B: [.note, .labels.k]
    error: "conflicts with \"A\":\n- .count\nconflicts with \"B\":\n- .note\n- .labels.k"
---
format: 1
name: an atomic value conflicts as a whole
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ref: {kind: a}, args: [one]}
- manager: B
  apply: {ref: {kind: a, name: b}, args: [one, two]}
  expect:
    conflicts:
      A: [.ref, .args]
- manager: B
  forceApply: {ref: {name: b}}
  expect:
    object: {ref: {name: b}, args: [one]}
    owners:
      A: [.args]
      B: [.ref]
---
format: 1
name: removing a field by update conflicts with nobody
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: a, env: [{name: e, value: v}]}
- manager: B
  update: {note: a}
  expect:
    owners:
      A: [.note]
---
format: 1
name: a change of shape in deduced data conflicts
schema: {deduced: true}
steps:
- manager: A
  apply: {k: text}
- manager: B
  apply: {k: {inner: 1}}
  expect:
    conflicts:
      A: [.k]
- manager: B
  forceApply: {k: {inner: 1}}
  expect:
    object: {k: {inner: 1}}
    owners:
      B: [.k, .k.inner]
