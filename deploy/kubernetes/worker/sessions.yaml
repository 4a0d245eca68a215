# Sessions have a namespace of their own, because anyone who can create a pod in a namespace can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: andon-sessions
  labels: { pod-security.kubernetes.io/enforce: baseline }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: worker, namespace: andon-sessions }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, create, delete] }
  - { apiGroups: [""], resources: [pods/attach, pods/exec], verbs: [get, create] }
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - { apiGroups: [""], resources: [events], verbs: [list] } # to say why a pod does not start
  - { apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create, delete] } # for offline sessions
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: worker, namespace: andon-sessions }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: worker }
subjects:
  - { kind: ServiceAccount, name: worker, namespace: andon }
