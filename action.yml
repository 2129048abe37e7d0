name: oc runtime
description: Validate an OpenComputer custom runtime, compare it with a release, and publish its image on a tag

inputs:
  command:
    description: validate, test, diff, push, or auto, which pushes on a tag and otherwise validates
    default: auto
  directory:
    description: The folder that holds runtime.yaml
    default: .
  strict:
    description: For validate and push, true to fail on warnings too
    default: "false"
  deep:
    description: For validate and push, true to stage faults at every point of a turn too, which takes minutes
    default: "false"
  junit:
    description: For validate and test, a file to write a JUnit report to
  against:
    description: For diff, the published build or the folder to compare with. With it, auto also runs diff after validate
  env-file:
    description: For validate, test and diff, a dotenv file of variables for the brain
  repository:
    description: Where to push, instead of image.repository
  version:
    description: The version to push. By default the tag's last part, less a leading v; without a tag, the one in runtime.yaml
  channel:
    description: A channel to point at the pushed version
  sign:
    description: For push, true to sign with the cosign on PATH, with COSIGN_KEY or else keyless
    default: "false"
  platform:
    description: What to build for, instead of image.platforms
  registry:
    description: The registry to log in to. By default, the host in repository
  username:
    description: The account at that registry
  password:
    description: Its password or token. Without one, Docker's stored credentials are used
  oc-path:
    description: An oc to use, instead of one built from this action's source

outputs:
  digest:
    description: The digest that was pushed, as sha256:HEX. Empty after validate
    value: ${{ steps.oc.outputs.digest }}
  reference:
    description: The same as repository@digest
    value: ${{ steps.oc.outputs.reference }}

# Inputs reach the shell through env alone. In a run line they would be code.
runs:
  using: composite
  steps:
    - name: Identify oc's source
      id: source
      if: inputs.oc-path == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/identify.sh"

    - name: Restore oc
      if: inputs.oc-path == ''
      uses: actions/cache@v4
      with:
        path: ${{ steps.source.outputs.binary }}
        key: oc-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - name: Build oc
      if: inputs.oc-path == ''
      shell: bash
      env:
        BINARY: ${{ steps.source.outputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"

    - name: Prepare the sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"

    - name: Run oc
      id: oc
      shell: bash
      env:
        INPUT_OC: ${{ inputs.oc-path || steps.source.outputs.binary }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_DEEP: ${{ inputs.deep }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ENV_FILE: ${{ inputs.env-file }}
        INPUT_REPOSITORY: ${{ inputs.repository }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_CHANNEL: ${{ inputs.channel }}
        INPUT_SIGN: ${{ inputs.sign }}
        INPUT_PLATFORM: ${{ inputs.platform }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_USERNAME: ${{ inputs.username }}
        INPUT_PASSWORD: ${{ inputs.password }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
