# One check across eight pods. Not run on a cluster.
# IMAGE holds samesink and your pipeline, in /pipeline. The claim is ReadWriteMany and starts empty.
# Once the Job is complete, the verdict comes from any pod that mounts the claim:
#   samesink merge /reports/shard-*.json --html /reports/report.html
apiVersion: batch/v1
kind: Job
metadata:
  name: samesink
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: IMAGE
          env:
            - { name: SHARDS, value: "8" } # as `completions`
          command:
            - sh
            - -c
            # The verdict is the merge's: a shard that left a report has done its work.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              samesink run /pipeline --shard "$shard/$SHARDS" --out "/reports/$shard" --json "/reports/shard-$shard.json"
              test -s "/reports/shard-$shard.json"
          resources:
            requests: { cpu: "2", memory: 1Gi }
          volumeMounts:
            - { name: reports, mountPath: /reports }
      volumes:
        - name: reports
          persistentVolumeClaim: { claimName: samesink-reports }
