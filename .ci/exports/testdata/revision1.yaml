# Each member is one way in which a reader in another language could refuse what Go writes.
type: object
additionalProperties: false # tolerated by the catalog's settings
required: [id, status, payment, code, wait, host]
properties:
  id: {type: integer}
  status: {enum: [placed, paid], x-open-enum: true}
  payment:
    x-open-union: true
    oneOf:
      - type: object
        required: [kind, last4]
        properties:
          kind: {const: card}
          last4: {type: string, pattern: '^\d{4}$'}
      - type: object
        required: [kind]
        properties:
          kind: {const: cash}
  code: {type: string, pattern: '(?i)\A[\w-.]{2}\:x\z'}
  wait: {type: string, format: duration, examples: [PT1.5S]}
  host: {type: string, format: hostname, examples: [not a host name]}
  lines:
    type: array
    items: {$ref: '#/$defs/line', description: One line of the order.}
$defs:
  line:
    type: object
    properties:
      count: {type: [integer, 'null']}
      parts:
        type: array
        items: {$ref: '#/$defs/line'}
