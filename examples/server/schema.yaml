type: object
properties:
  timeout: {type: integer}
  backends:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [host]
    items:
      type: object
      properties:
        host: {type: string}
        weight: {type: integer}
