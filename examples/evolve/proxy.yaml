apiVersion: example.com/v1
kind: Proxy
metadata:
  name: edge
  namespace: demo
  resourceVersion: "812"
  managedFields:
  - manager: platform
    operation: Apply
    apiVersion: example.com/v1
    time: "2026-01-05T09:00:00Z"
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:ports:
          k:{"port":53}: {.: {}, f:port: {}, f:protocol: {}}
  - manager: dns-team
    operation: Apply
    apiVersion: example.com/v1
    time: "2026-01-06T14:30:00Z"
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:ports:
          k:{"port":53}: {.: {}, f:port: {}, f:backend: {}}
spec:
  ports:
  - {port: 53, protocol: UDP, backend: coredns}
