format: 1
name: an absent key without a default is left out, never null
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {routes: [{host: h, opt: {a: p}}]}
  expect:
    object: {routes: [{host: h, opt: {a: p}}]}
    fieldsV1: {A: '{"f:routes":{"k:{\"host\":\"h\"}":{".":{},"f:host":{},"f:opt":{"f:a":{}}}}}'}
- manager: A
  apply: {routes: [{host: h}]}
  expect:
    object: {routes: [{host: h}]}
    owners:
      A:
      - .routes[host="h"]
      - .routes[host="h"].host
---
format: 1
name: an absent key with a default takes it, in the key only
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ports: [{port: 53}]}
  expect:
    object: {ports: [{port: 53}]}
    owners:
      A:
      - .ports[port=53,proto="TCP"]
      - .ports[port=53,proto="TCP"].port
- manager: B
  apply: {ports: [{port: 53, proto: TCP}, {port: 53, proto: UDP}]}
  expect:
    object: {ports: [{port: 53, proto: TCP}, {port: 53, proto: UDP}]}
---
format: 1
name: an explicit null does not take the default
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {ports: [{port: 53}, {port: 53, proto: null}]}
  expect:
    owners:
      A:
      - .ports[port=53,proto="TCP"]
      - .ports[port=53,proto="TCP"].port
      - .ports[port=53,proto=null]
      - .ports[port=53,proto=null].port
      - .ports[port=53,proto=null].proto
---
format: 1
name: absent, empty, null and a value are four items
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {routes: [{host: h, weight: 1}]}
- manager: B
  apply: {routes: [{host: h, zone: "", weight: 2}]}
- manager: C
  apply: {routes: [{host: h, zone: null, weight: 3}]}
- manager: D
  apply: {routes: [{host: h, zone: z, weight: 4}]}
  expect:
    object: {routes: [{host: h, weight: 1}, {host: h, zone: "", weight: 2}, {host: h, zone: null, weight: 3}, {host: h, zone: z, weight: 4}]}
    owners:
      A:
      - .routes[host="h"]
      - .routes[host="h"].host
      - .routes[host="h"].weight
      B:
      - .routes[host="h",zone=""]
      - .routes[host="h",zone=""].host
      - .routes[host="h",zone=""].zone
      - .routes[host="h",zone=""].weight
      C:
      - .routes[host="h",zone=null]
      - .routes[host="h",zone=null].host
      - .routes[host="h",zone=null].zone
      - .routes[host="h",zone=null].weight
      D:
      - .routes[host="h",zone="z"]
      - .routes[host="h",zone="z"].host
      - .routes[host="h",zone="z"].zone
      - .routes[host="h",zone="z"].weight
# Each conflicts only with its own owner.
- manager: E
  apply: {routes: [{host: h, weight: 0}, {host: h, zone: null, weight: 0}]}
  expect:
    conflicts:
      A:
      - .routes[host="h"].weight
      C:
      - .routes[host="h",zone=null].weight
# Each is extracted alone.
- manager: A
  extractApply: {}
  expect:
    changed: false
- manager: C
  extractApply: {routes: [{host: h, zone: null, weight: 30}]}
# Each is pruned alone.
- manager: A
  apply: {}
- manager: D
  apply: {}
  expect:
    object: {routes: [{host: h, zone: "", weight: 2}, {host: h, zone: null, weight: 30}]}
    owners:
      B:
      - .routes[host="h",zone=""]
      - .routes[host="h",zone=""].host
      - .routes[host="h",zone=""].zone
      - .routes[host="h",zone=""].weight
      C:
      - .routes[host="h",zone=null]
      - .routes[host="h",zone=null].host
      - .routes[host="h",zone=null].zone
      - .routes[host="h",zone=null].weight
---
format: 1
name: items with one value under different keys are distinct
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {routes: [{host: p}, {zone: p}, {host: p, zone: p}]}
  expect:
    owners:
      A:
      - .routes[host="p"]
      - .routes[host="p"].host
      - .routes[zone="p"]
      - .routes[zone="p"].zone
      - .routes[host="p",zone="p"]
      - .routes[host="p",zone="p"].host
      - .routes[host="p",zone="p"].zone
- manager: A
  apply: {routes: [{zone: p}]}
  expect:
    object: {routes: [{zone: p}]}
---
format: 1
name: setting a key by update removes one item and adds another
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {note: k, routes: [{host: h, weight: 1}]}
- manager: B
  update: {note: k, routes: [{host: h, zone: z, weight: 1}]}
  expect:
    owners:
      A: [.note]
      B:
      - .routes[host="h",zone="z"]
      - .routes[host="h",zone="z"].host
      - .routes[host="h",zone="z"].zone
      - .routes[host="h",zone="z"].weight
- manager: A
  apply: {note: k, routes: [{host: h, weight: 1}]}
  expect:
    object: {note: k, routes: [{host: h, zone: z, weight: 1}, {host: h, weight: 1}]}
---
format: 1
name: partial keys that are equal are duplicates
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {routes: [{host: h, weight: 1}, {host: h, weight: 2}]}
  expect:
    error: '.routes: duplicate entries for key [host="h"]'
---
format: 1
name: an item needs at least one key
schema: {file: ../scenario-schemas/thing.yaml}
steps:
- manager: A
  apply: {routes: [{host: h}, {weight: 1}]}
  expect:
    error: ".routes: element 1: associative list with keys has an element that omits all key fields [\"host\" \"zone\"] (and doesn't have default values for any key fields)"
---
format: 1
name: optional keys hold for Go structs too
schema: {file: ../scenario-schemas/thing.yaml}
form: structs
steps:
- manager: A
  update: {routes: [{host: h}, {host: h, zone: ""}]}
  expect:
    owners:
      A:
      - .routes
      - .routes[host="h"]
      - .routes[host="h"].host
      - .routes[host="h",zone=""]
      - .routes[host="h",zone=""].host
      - .routes[host="h",zone=""].zone
