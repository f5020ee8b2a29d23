mutations:
  - type: default_labels
    labels:
      tier: standard
validations:
  - type: require_label
    label: owner
