# No file names are passed: rules compare objects across files, and a named file that is no manifest is an error.
- id: moorline
  name: moorline check
  description: Check Kubernetes manifests with the moorline that is on the PATH
  language: system
  entry: moorline check
  files: (?i)\.(ya?ml|json|rego|tpl)$
  pass_filenames: false
  args: [.]
