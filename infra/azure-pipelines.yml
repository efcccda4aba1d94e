# Gates each pull request. Add it as a build validation policy.
# Variables: GATEWRIGHT_PACKAGE (what pip installs), FOUNDRY_PROJECT_ENDPOINT, and the secret GATEWRIGHT_REDACTION_KEY.
# `gatewright` is a service connection with workload identity federation.
trigger: none
pr: ["*"]

pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
    fetchDepth: 0

  - task: UsePythonVersion@0
    inputs:
      versionSpec: "3.12"

  - bash: pip install "$GATEWRIGHT_PACKAGE"
    displayName: Install Gatewright

  - task: AzureCLI@2
    displayName: Gate
    inputs:
      azureSubscription: gatewright
      scriptType: bash
      scriptLocation: inlineScript
      inlineScript: >-
        gatewright gate --against "origin/${SYSTEM_PULLREQUEST_TARGETBRANCH#refs/heads/}"
        --out gatewright-out --html gatewright-out/report.html
    env:
      GATEWRIGHT_REDACTION_KEY: $(GATEWRIGHT_REDACTION_KEY)

  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFiles: gatewright-out/junit.xml

  - bash: echo "##vso[task.uploadsummary]$PWD/gatewright-out/summary.md"
    displayName: Show the summary
    condition: succeededOrFailed()

  - publish: gatewright-out
    artifact: gatewright-decision
    condition: succeededOrFailed()
