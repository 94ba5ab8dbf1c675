# The controller and the namespace of its pods. See docs/controller-cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - controller.yaml
  - runs.yaml
images:
  # Built from images/runtime/Containerfile. Set image.loop in profile.toml too.
  - name: crucible
    newName: registry.example.com/acme/crucible
    newTag: latest
configMapGenerator:
  - name: crucible-profile
    namespace: crucible
    files: [profile.toml]
