types:
- name: claim
  map:
    fields:
    - name: devices
      type:
        list:
          elementRelationship: associative
          keys: [name]
          elementType: {namedType: device}
- name: device
  map:
    fields:
    - {name: name, type: {scalar: string}}
