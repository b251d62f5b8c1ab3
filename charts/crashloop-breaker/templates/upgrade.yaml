{{- /* Helm never upgrades CRDs, and an old one drops the fields that it does not know. */}}
{{- range list "crashloopbreakers" "clustercrashlooppolicies" "crashloopincidents" }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (print . ".crashloopbreaker.io") }}
{{- if semverCompare (print "<" $.Chart.AppVersion) (dig "metadata" "labels" "app.kubernetes.io/version" "0.1.0" .) }}
{{- fail "The CRDs are older than this chart. Run `kubectl apply -f crds/` in this release, or `crashloop-breaker crds | kubectl apply -f -`, and then try again." }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Without these two, the policies would scale workloads to zero, and give them no grace. */}}
{{- if or (not (.Values.policy.template).stop) (kindIs "invalid" ((.Values.policy.template).trip).grace) }}
{{- fail "policy.template.stop and policy.template.trip.grace must be set. To upgrade from an earlier release, use --reset-then-reuse-values in place of --reuse-values." }}
{{- end }}
