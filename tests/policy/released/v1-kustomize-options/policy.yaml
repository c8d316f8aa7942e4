version: 1
repository: https://git.example.com/acme/ops
environments:
  text:
    argocd:
      from: {files: argocd/root.yaml}
      kustomize_options: --enable-helm --load-restrictor LoadRestrictionsNone --enable-alpha-plugins
  list:
    argocd:
      from: {files: argocd/root.yaml}
      kustomize_options: [--load-restrictor=LoadRestrictionsNone]
  none:
    argocd:
      from: {files: argocd/root.yaml}
      kustomize_options: ""
