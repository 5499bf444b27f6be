types:
- name: claim
  map:
    fields:
    - name: devices
      type:
        list:
          elementRelationship: associative
          keys: [name, share]
          elementType: {namedType: device}
- name: device
  map:
    fields:
    - {name: name, type: {scalar: string}}
    - {name: share, type: {scalar: string}}
