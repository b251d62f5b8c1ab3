# Deploys a Helm chart, and fails with the cause as soon as waiting will not help.
#
# Copy it into .gitlab-ci.yml, and set these CI/CD variables:
#   CRASHLOOP_BREAKER_URL   the address of a release's crashloop-breaker-VERSION-linux-amd64.tar.gz
#   DEPLOY_IMAGE            an image with a shell, curl, helm and kubectl
#   KUBECONFIG              a kubeconfig, with the type File
deploy:
  stage: deploy
  image: $DEPLOY_IMAGE
  resource_group: deploy
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    RELEASE: shop
    NAMESPACE: shop
    CHART: ./chart
  before_script:
    - bin=$(mktemp -d)
    - curl -fsSL "$CRASHLOOP_BREAKER_URL" | tar -xz -C "$bin" crashloop-breaker
    - export PATH="$bin:$PATH"
  script:
    # Leave out Helm's --wait, which would sit out its timeout first. A failed hook fails Helm itself, so
    # this explains the hooks' Jobs then. One with the delete policy hook-failed is gone by that time.
    - |
      if ! helm upgrade --install "$RELEASE" "$CHART" -n "$NAMESPACE"; then
        helm get hooks "$RELEASE" -n "$NAMESPACE" |
          kubectl get -n "$NAMESPACE" -f - --ignore-not-found -o name |
          sed -n 's|^job.batch/|job/|p' |
          xargs -r -n 1 crashloop-breaker explain -n "$NAMESPACE"
        exit 1
      fi
    - crashloop-breaker wait --release "$RELEASE" -n "$NAMESPACE"
