name: Moorline
description: Check Kubernetes manifests, Helm charts and Kustomize overlays, and annotate the pull request
branding:
  icon: anchor
  color: blue

inputs:
  paths:
    description: Files, folders, charts and overlays to check, one a line
    default: .
  baseline:
    description: A baseline file, so that only new findings fail
  fail-on:
    description: The least severity that fails the step, error or warning, or never
    default: error
  sarif:
    description: A file to write SARIF to, for code scanning
  args:
    description: Further arguments for `moorline check`, split at white space and never read by a shell

outputs:
  status:
    description: 0 passed, 1 findings, 2 could not check everything
    value: ${{ steps.check.outputs.status }}

# Inputs reach the scripts only as environment variables.
runs:
  using: composite
  steps:
    - name: Install Moorline
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        MOORLINE_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
    - name: Check
      id: check
      shell: bash
      env:
        MOORLINE_PATHS: ${{ inputs.paths }}
        MOORLINE_BASELINE: ${{ inputs.baseline }}
        MOORLINE_FAIL_ON: ${{ inputs.fail-on }}
        MOORLINE_SARIF: ${{ inputs.sarif }}
        MOORLINE_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/check.sh"
