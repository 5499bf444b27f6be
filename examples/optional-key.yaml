# Run this with: fieldmerge play examples/optional-key.yaml
format: 1
name: Add an optional key, then go back
schema: &before
  types:
  - name: service
    map:
      fields:
      - name: ports
        type:
          list:
            elementRelationship: associative
            keys: [port]
            elementType:
              map:
                fields:
                - {name: port, type: {scalar: numeric}}
steps:
- manager: web
  apply: {ports: [{port: 53}]}

# protocol has no default, so an item without it keeps its old key.
- changeSchema:
    types:
    - name: service
      map:
        fields:
        - name: ports
          type:
            list:
              elementRelationship: associative
              keys: [port, protocol]
              elementType:
                map:
                  fields:
                  - {name: port, type: {scalar: numeric}}
                  - {name: protocol, type: {scalar: string}}

- manager: dns
  apply: {ports: [{port: 53, protocol: UDP}]}
  expect:
    object: {ports: [{port: 53}, {port: 53, protocol: UDP}]}
    owners:
      web:
      - .ports[port=53]
      - .ports[port=53].port
      dns:
      - .ports[port=53,protocol="UDP"]
      - .ports[port=53,protocol="UDP"].port
      - .ports[port=53,protocol="UDP"].protocol

# Now that an item uses the key, going back breaks every write, even web's.
- changeSchema: *before

- manager: web
  apply: {ports: [{port: 53}]}
  expect:
    error: field not declared in schema
