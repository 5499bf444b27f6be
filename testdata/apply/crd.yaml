apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: things.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            properties:
              phase: {type: string}
          spec:
            type: object
            properties:
              note: {type: string}
              mode: {type: string, default: auto}
              opt:
                type: object
                properties:
                  a: {type: string}
              ref:
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  name: {type: string}
                  kind: {type: string, default: Secret}
              ids:
                type: array
                x-kubernetes-list-type: set
                items: {type: integer}
              env:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    value: {type: string}
                    extra: {type: string}
