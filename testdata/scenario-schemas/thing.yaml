# The schema of most scenarios: one field of each kind.
types:
- name: thing
  map:
    fields:
    - {name: note, type: {scalar: string}}
    - {name: count, type: {scalar: numeric}}
    - {name: labels, type: {namedType: strings}}
    - {name: data, type: {namedType: strings}}
    - {name: ref, type: {namedType: strings, elementRelationship: atomic}}
    - {name: opt, type: {namedType: options}}
    - {name: args, type: {list: {elementType: {scalar: string}, elementRelationship: atomic}}}
    - {name: ids, type: {list: {elementType: {scalar: untyped}, elementRelationship: associative}}}
    - {name: env, type: {list: {elementType: {namedType: variable}, elementRelationship: associative, keys: [name]}}}
    # proto has a default.
    - {name: ports, type: {list: {elementType: {namedType: port}, elementRelationship: associative, keys: [port, proto]}}}
    # Neither key has a default, so both are optional.
    - {name: routes, type: {list: {elementType: {namedType: route}, elementRelationship: associative, keys: [host, zone]}}}
    - {name: free, type: {namedType: __untyped_deduced_}}
- name: strings
  map: {elementType: {scalar: string}}
- name: options
  map:
    fields:
    - {name: a, type: {scalar: string}}
    - {name: b, type: {scalar: string}}
    - {name: note, type: {scalar: string}}
    - {name: sub, type: {namedType: options}}
- name: variable
  map:
    fields:
    - {name: name, type: {scalar: string}}
    - {name: value, type: {scalar: string}}
    - {name: extra, type: {scalar: string}}
- name: port
  map:
    fields:
    - {name: port, type: {scalar: numeric}}
    - {name: proto, type: {scalar: string}, default: TCP}
    - {name: name, type: {scalar: string}}
- name: route
  map:
    fields:
    - {name: host, type: {scalar: string}}
    - {name: zone, type: {scalar: string}}
    - {name: weight, type: {scalar: numeric}}
    - {name: opt, type: {namedType: options}}
- name: __untyped_atomic_
  scalar: untyped
  list: {elementType: {namedType: __untyped_atomic_}, elementRelationship: atomic}
  map: {elementType: {namedType: __untyped_atomic_}, elementRelationship: atomic}
- name: __untyped_deduced_
  scalar: untyped
  list: {elementType: {namedType: __untyped_atomic_}, elementRelationship: atomic}
  map: {elementType: {namedType: __untyped_deduced_}, elementRelationship: separable}
