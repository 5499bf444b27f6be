format: 1
name: a manifest may not repeat a key
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {env: [{name: e}, {name: e}]}
  expect:
    error: '.env: duplicate entries for key [name="e"]'
- manager: A
  apply: {ports: [{port: 53}, {port: 53, proto: TCP}]}
  expect:
    error: '.ports: duplicate entries for key [port=53,proto="TCP"]'
    object: {}
    owners: {}
---
format: 1
name: an updater owns duplicates as one member, which other applies keep
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  update: {env: [{name: e, value: p}, {name: f}, {name: e, value: q}]}
  expect:
    owners:
      A:
      - .env
      - .env[name="e"]
      - .env[name="f"]
      - .env[name="f"].name
- manager: B
  apply: {env: [{name: g}]}
  expect:
    object: {env: [{name: e, value: p}, {name: f}, {name: e, value: q}, {name: g}]}
---
format: 1
name: applying a duplicated key replaces all its items
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  update: {env: [{name: e, value: p}, {name: e, value: q}]}
- manager: B
  apply: {env: [{name: e, extra: b}]}
  expect:
    conflicts:
      A:
      - .env[name="e"]
- manager: B
  forceApply: {env: [{name: e, extra: b}]}
  expect:
    object: {env: [{name: e, extra: b}]}
    owners:
      A: [.env]
      B:
      - .env[name="e"]
      - .env[name="e"].name
      - .env[name="e"].extra
---
format: 1
name: a leftover duplicate decides where a new item goes
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  update: {ids: [a, b, a, c]}
- manager: B
  forceApply: {ids: [a, p]}
  expect:
    object: {ids: [a, b, p, c]}
