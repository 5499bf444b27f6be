apiVersion: v1
kind: ConfigMap
metadata:
  name: stuck
  namespace: shop
  deletionTimestamp: "2026-12-25T12:00:00Z"
  finalizers:
  - example.com/cleanup
  managedFields:
  - manager: operator
    operation: Update
    apiVersion: v1
    time: "2026-12-24T09:00:00Z"
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"example.com/cleanup": {}
