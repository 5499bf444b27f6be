apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.releases.example.test}
spec:
  group: releases.example.test
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec: &sized {type: object, properties: {size: {type: integer}}}
          status: *sized
  - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: *schema}
