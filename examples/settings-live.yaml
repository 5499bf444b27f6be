apiVersion: v1
data:
  debug: "true"
  mode: fast
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"debug":"true","mode":"fast"},"kind":"ConfigMap","metadata":{"name":"settings","namespace":"shop"}}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:mode: {}
    manager: gitops
    operation: Apply
    time: "2026-12-24T09:00:00Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:debug: {}
        f:mode: {}
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-10-01T09:00:00Z"
  name: settings
  namespace: shop
  resourceVersion: "771"
