apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: data
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: tickets
  source:
    repoURL: https://git.example.com/tickets/fleet
    targetRevision: main
    path: data
