# The definition of the Cache in others.yaml.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          status:
            type: object
            properties: {phase: {type: string, enum: [Ready]}}
          spec:
            type: object
            description: What is asked for.
            required: [engine, replicas, eviction]
            x-kubernetes-validations:
            - rule: self.minReplicas <= self.replicas
              message: minReplicas is above replicas
              fieldPath: .minReplicas
            - rule: self.engine == oldSelf.engine
            properties:
              engine: {type: string, enum: [memory, disk]}
              eviction: {type: string, default: oldest}
              description: {type: string}
              replicas: {type: integer, format: int32, minimum: 1, maximum: 9}
              minReplicas: {type: integer, default: 1}
              ratio: {type: number, minimum: 0, exclusiveMinimum: true}
              size:
                x-kubernetes-int-or-string: true
                anyOf: [{type: integer}, {type: string}]
                pattern: ^\d+[KMG]i$
              host: {type: string, maxLength: 40, pattern: "^[a-z.]+$"}
              expires: {type: string, format: date-time}
              note: {type: string, nullable: true}
              tls:
                type: object
                default: {}
                properties: {enabled: {type: boolean, default: false}}
              zones:
                type: array
                minItems: 2
                maxItems: 5
                x-kubernetes-list-type: set
                items:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: self == self.lowerAscii()}]
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name, port]
                  properties:
                    name: {type: string, minLength: 1}
                    port: {type: integer}
                    protocol: {type: string, enum: [TCP, UDP], default: TCP}
              limits: {type: object, additionalProperties: {type: integer}}
              options: {type: object, x-kubernetes-preserve-unknown-fields: true}
              backup:
                type: object
                oneOf: [{required: [bucket]}, {required: [volume]}]
                properties: {bucket: {type: string}, volume: {type: string}}
              probe:
                type: object
                x-kubernetes-embedded-resource: true
                x-kubernetes-preserve-unknown-fields: true
