# Root types for scenarios that move from one to another.
types:
- name: byPort
  map:
    fields:
    - {name: ports, type: {list: {elementType: {namedType: barePort}, elementRelationship: associative, keys: [port]}}}
- name: byPortWithProtoField
  map:
    fields:
    - {name: ports, type: {list: {elementType: {namedType: port}, elementRelationship: associative, keys: [port]}}}
- name: byPortAndOptionalProto
  map:
    fields:
    - {name: ports, type: {list: {elementType: {namedType: port}, elementRelationship: associative, keys: [port, proto]}}}
- name: byPortAndDefaultedProto
  map:
    fields:
    - {name: ports, type: {list: {elementType: {namedType: defaultedPort}, elementRelationship: associative, keys: [port, proto]}}}
- name: atomicPorts
  map:
    fields:
    - {name: ports, type: {list: {elementType: {namedType: port}, elementRelationship: atomic}}}
- name: granularRef
  map:
    fields:
    - {name: ref, type: {namedType: ref}}
- name: atomicRef
  map:
    fields:
    - {name: ref, type: {namedType: ref, elementRelationship: atomic}}
- name: withNote
  map:
    fields:
    - {name: note, type: {scalar: string}}
    - {name: count, type: {scalar: numeric}}
- name: withRemark
  map:
    fields:
    - {name: remark, type: {scalar: string}}
    - {name: count, type: {scalar: numeric}}
- name: ref
  map:
    fields:
    - {name: kind, type: {scalar: string}}
    - {name: name, type: {scalar: string}}
- name: barePort
  map:
    fields:
    - {name: port, type: {scalar: numeric}}
    - {name: name, type: {scalar: string}}
- name: port
  map:
    fields:
    - {name: port, type: {scalar: numeric}}
    - {name: proto, type: {scalar: string}}
    - {name: name, type: {scalar: string}}
- name: defaultedPort
  map:
    fields:
    - {name: port, type: {scalar: numeric}}
    - {name: proto, type: {scalar: string}, default: TCP}
    - {name: name, type: {scalar: string}}
