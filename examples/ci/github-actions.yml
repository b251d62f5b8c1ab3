# Deploys a Helm chart, and fails with the cause as soon as waiting will not help.
#
# Copy it to .github/workflows/deploy.yml, and set these in the repository:
#   the variable CRASHLOOP_BREAKER_URL   the address of a release's crashloop-breaker-VERSION-linux-amd64.tar.gz
#   the secret KUBECONFIG                the text of a kubeconfig
name: Deploy
on:
  push:
    branches: [main]
permissions:
  contents: read
concurrency: deploy
env:
  RELEASE: shop
  NAMESPACE: shop
  CHART: ./chart
jobs:
  deploy:
    runs-on: ubuntu-latest # It has helm and kubectl.
    steps:
      - uses: actions/checkout@v5
      - name: Install crashloop-breaker
        env:
          URL: ${{ vars.CRASHLOOP_BREAKER_URL }}
        run: |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL "$URL" | tar -xz -C "$RUNNER_TEMP/bin" crashloop-breaker
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Connect to the cluster
        env:
          TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printenv TEXT >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"
      # Leave out Helm's --wait, which would sit out its timeout first. A failed hook fails Helm itself, so
      # this step explains the hooks' Jobs then. One with the delete policy hook-failed is gone by that time.
      - name: Deploy
        run: |
          if ! helm upgrade --install "$RELEASE" "$CHART" -n "$NAMESPACE"; then
            helm get hooks "$RELEASE" -n "$NAMESPACE" |
              kubectl get -n "$NAMESPACE" -f - --ignore-not-found -o name |
              sed -n 's|^job.batch/|job/|p' |
              xargs -r -n 1 crashloop-breaker explain -n "$NAMESPACE"
            exit 1
          fi
      - name: Wait
        run: crashloop-breaker wait --release "$RELEASE" -n "$NAMESPACE"
