source:
  repository: argoproj/argo-rollouts
  version: after 1.10.0-rc1 (9f8d111d8f)
  files: [utils/replicaset/canary.go, utils/replicaset/replicaset.go, rollout/templateref.go, rollout/sync.go, rollout/ephemeralmetadata.go]
kinds:
  - &rollout
    kind: Rollout
    group: argoproj.io
    operator: Argo Rollouts
    like: Rollout
    when: {spec.workloadRef: null}
    template: spec.template
    replicas: spec.replicas
    mayHaveLabels:
      - spec.strategy.canary.canaryMetadata.labels
      - spec.strategy.canary.stableMetadata.labels
      - spec.strategy.blueGreen.previewMetadata.labels
      - spec.strategy.blueGreen.activeMetadata.labels
    # Its own anti-affinity keeps new pods off the nodes of the stable ones.
    pod:
      - when: {spec.strategy.canary.antiAffinity.requiredDuringSchedulingIgnoredDuringExecution: "*"}
        add: &away-from-stable
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - topologyKey: kubernetes.io/hostname
                    labelSelector: $(spec.selector|related.spec.selector)
                    mismatchLabelKeys: [rollouts-pod-template-hash]
      - when: {spec.strategy.blueGreen.antiAffinity.requiredDuringSchedulingIgnoredDuringExecution: "*"}
        add: *away-from-stable

  # It is judged as it runs after the migration.
  - <<: *rollout
    when: {spec.workloadRef.kind: [Deployment, ReplicaSet]}
    template: related.spec.template
    related:
      kind: $(spec.workloadRef.kind)
      name: $(spec.workloadRef.name)
      takesOver:
        - when: {spec.workloadRef.scaleDown: [onsuccess, progressively]}
        - when: {related.spec.replicas: 0}

  - <<: *rollout
    when: {spec.workloadRef.kind: PodTemplate}
    template: related.template
