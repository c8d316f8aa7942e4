apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: venues
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - venue: arena
          - venue: opera
  template:
    metadata:
      name: "gate-{{ .venue }}"
    spec:
      project: default
      destination:
        server: https://kubernetes.default.svc
        namespace: gates
      source:
        repoURL: https://git.example.com/tickets/fleet
        targetRevision: main
        path: charts/service
