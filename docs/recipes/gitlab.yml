# Save as .gitlab-ci.yml. Set two CI/CD variables: OC_URL, the address of an oc
# release archive for the runner, and OC_SHA256, its sum from checksums.txt.
stages: [test, deploy]

variables:
  DEEP: "false" # true also stages faults at every point of a turn, which takes minutes

default:
  image: node:22 # or any Debian image with curl and what your setup and build need
  before_script:
    - apt-get update -qq && apt-get install -qq --no-install-recommends bubblewrap
    # Outside the project, so that oc does not end up in the image.
    - oc_dir=$(mktemp -d)
    - curl --fail --silent --show-error --location --output "$oc_dir/oc.tar.gz" "$OC_URL"
    - echo "$OC_SHA256  $oc_dir/oc.tar.gz" | sha256sum --check
    - tar -xzf "$oc_dir/oc.tar.gz" -C "$oc_dir" oc
    - export PATH="$oc_dir:$PATH"

validate:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - oc runtime validate --deep="$DEEP" --junit report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml

push:
  stage: deploy
  rules:
    - if: $CI_COMMIT_TAG =~ /^v[0-9]/
  resource_group: runtime # one push at a time
  retry:
    max: 2
    exit_codes: 5
  script:
    - printf %s "$CI_REGISTRY_PASSWORD" | oc runtime login "$CI_REGISTRY" --username "$CI_REGISTRY_USER" --password-stdin
    - reference=$(oc runtime push --deep="$DEEP" --repository "$CI_REGISTRY_IMAGE" --version "${CI_COMMIT_TAG#v}" --channel stable)
    - echo "RUNTIME_REFERENCE=$reference" | tee runtime.env
  artifacts:
    reports:
      dotenv: runtime.env
