source:
  repository: knative/serving
  version: after 1.23.0 (98e5ef90aa)
  files: [pkg/reconciler/revision/resources/deploy.go, pkg/reconciler/revision/resources/meta.go,
          pkg/reconciler/configuration/resources/revision.go, pkg/apis/autoscaling/register.go]
kinds:
  - kind: Service
    group: serving.knative.dev
    operator: Knative
    like: Knative
    template: spec.template
    pod:
      - &revision
        add:
          metadata:
            labels:
              serving.knative.dev/configuration: $(metadata.name)
              serving.knative.dev/configurationUID: <any>
              serving.knative.dev/configurationGeneration: <revision>
              serving.knative.dev/revisionUID: <revision>
      # `app` is the name of the revision, of which the first stands for all.
      - &app
        add: {metadata: {labels: {app: "$(spec.template.metadata.labels.app|spec.template.metadata.name)"}}}
      - &unnamed
        when: {spec.template.metadata.labels.app: null, spec.template.metadata.name: null}
        add: {metadata: {labels: {app: $(metadata.name)-00001}}}
      - add: {metadata: {labels: {serving.knative.dev/service: $(metadata.name), serving.knative.dev/serviceUID: <any>}}}

  - kind: Configuration
    group: serving.knative.dev
    operator: Knative
    like: Knative
    template: spec.template
    pod: [*revision, *app, *unnamed]
