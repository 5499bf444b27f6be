apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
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
            required: [size]
            properties:
              mode: {type: string, enum: [a, b]}
              size: {type: integer}
              host: {type: string, format: k8s-short-name}
              address: {type: string, format: ipv4}
              ratio: {type: number, enum: [1, 2]}
