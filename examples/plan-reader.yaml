# Lets a pull-request check plan and find drift in the namespace shop. Name the kinds of your manifests.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: plan-reader, namespace: shop}
rules:
- {apiGroups: [""], resources: [configmaps, services], verbs: [get, list]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: plan-reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: plan-reader}
subjects: [{kind: ServiceAccount, name: plan-reader, namespace: shop}]
