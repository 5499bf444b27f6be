format: 1
name: applied items keep their order among the others
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ids: [a, b, c]}
- manager: B
  apply: {ids: [p, b, z]}
  expect:
    object: {ids: [a, p, b, c, z]}
---
format: 1
name: shared items follow the applier's order
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ids: [a, b, c, d]}
- manager: B
  apply: {ids: [d, p, b]}
  expect:
    object: {ids: [a, c, d, p, b]}
---
format: 1
name: reordering changes the object and no ownership
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {env: [{name: e}, {name: f}]}
- manager: B
  update: {env: [{name: f}, {name: e}]}
  expect:
    changed: true
    owners:
      A:
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="f"]
      - .env[name="f"].name
- manager: A
  apply: {env: [{name: e}, {name: f}]}
  expect:
    changed: true
    object: {env: [{name: e}, {name: f}]}
