apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: spellings.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Spelling, plural: spellings}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              labels: {type: object, additionalProperties: {type: string}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              rules:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, rate]
                items:
                  type: object
                  required: [name, rate]
                  properties: {name: {type: string}, rate: {type: number}, value: {type: string}}
