name: Deploy
on: workflow_dispatch
permissions: {}
jobs:
  deploy:
    runs-on: ubuntu-24.04
    steps:
      - run: crashloop-breaker --version
