# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". It takes no native histograms as input, so
# selftests/export/prometheus.sh tries the rules on those.
rule_files:
  - ../alerts.yml
evaluation_interval: 1m

tests:
  - name: a hung disk alerts until its I/O completes, and a slow one does not
    interval: 1m
    input_series:
      - series: iotally_oldest_pending_seconds{instance="h", device="sda"}
        values: 0 5 65 125 0
      - series: iotally_oldest_pending_seconds{instance="h", device="sdb"}
        values: 29x4
    alert_rule_test:
      - { eval_time: 1m, alertname: IotallyDiskHung }
      - eval_time: 2m
        alertname: IotallyDiskHung
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, device: sda }
            exp_annotations:
              summary: sda on h has kept an I/O waiting for 1m 5s
              description: Read the kernel's log. On a stack of devices, the lowest one that alerts is the cause.
      - { eval_time: 4m, alertname: IotallyDiskHung }

  - name: a volume that stays suspended alerts, and a moment of it does not
    interval: 1m
    input_series:
      - series: iotally_device_state{instance="h", device="dm-0", state="suspended"}
        values: 1x3
      - series: iotally_device_state{instance="h", device="dm-1", state="suspended"}
        values: _ 1 stale
      - series: iotally_device_state{instance="h", device="md0", state="degraded"}
        values: 1x3
    alert_rule_test:
      - eval_time: 2m
        alertname: IotallyVolumeSuspended
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, device: dm-0, state: suspended }
            exp_annotations:
              summary: dm-0 on h is suspended
              description: All I/O to it waits. If no LVM or cryptsetup command is at work on it, run dmsetup resume.

  - name: I/O that is stuck before the driver alerts once, and so does a frozen queue
    interval: 1m
    input_series:
      - series: iotally_oldest_pending_seconds{instance="h", device="dm-0"}
        values: 0 40 0
      - series: iotally_oldest_in_flight_seconds{instance="h", device="dm-0"}
        values: 0x2
      - series: iotally_oldest_pending_seconds{instance="h", device="sda"}
        values: 0 50 0
      - series: iotally_oldest_in_flight_seconds{instance="h", device="sda"}
        values: 0 35 0
      - series: iotally_frozen_seconds{instance="h", device="sdb"}
        values: 0 45 0
      - series: iotally_frozen_seconds{instance="h", device="sdc"}
        values: 0 2 0
    alert_rule_test:
      - eval_time: 1m
        alertname: IotallyDiskHung
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, device: dm-0 }
            exp_annotations:
              summary: dm-0 on h has kept an I/O waiting for 40s
              description: Read the kernel's log. On a stack of devices, the lowest one that alerts is the cause.
          - exp_labels: { severity: critical, instance: h, device: sda }
            exp_annotations:
              summary: sda on h has kept an I/O waiting for 50s
              description: Read the kernel's log. On a stack of devices, the lowest one that alerts is the cause.
          - exp_labels: { severity: critical, instance: h, device: sdb }
            exp_annotations:
              summary: sdb on h has kept an I/O waiting for 45s
              description: Read the kernel's log. On a stack of devices, the lowest one that alerts is the cause.
      - { eval_time: 2m, alertname: IotallyDiskHung }

  # In minute 15, one read takes over 16 s on: sda, which is busy; sdb, which was
  # idle; sdc, whose first read was seen pending; and sdd, under the first module.
  # sde had such a read before Prometheus began to scrape.
  - name: a stall that no scrape saw warns for ten minutes
    interval: 1m
    input_series:
      - series: iotally_device_info{instance="h", device="sda", model="m"}
        values: 1x40
      - series: iotally_enabled{instance="h", device="sda"}
        values: 1x40
      - series: iotally_latency_seconds_count{instance="h", device="sda", operation="read"}
        values: 0+100x40
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="16.0"}
        values: 0+100x14 1499+100x25
      - series: iotally_device_info{instance="h", device="sdb", model="m"}
        values: 1x40
      - series: iotally_enabled{instance="h", device="sdb"}
        values: _x15 1x25
      - series: iotally_latency_seconds_count{instance="h", device="sdb", operation="read"}
        values: _x15 1x25
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="read", le="16"}
        values: _x15 0x25
      - series: iotally_device_info{instance="h", device="sdc", model="m"}
        values: 1x40
      - series: iotally_enabled{instance="h", device="sdc"}
        values: 1x40
      - series: iotally_latency_seconds_count{instance="h", device="sdc", operation="read"}
        values: _x15 1x25
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="read", le="16.0"}
        values: _x15 0x25
      - series: iotally_device_info{instance="h", device="sdd", model="m"}
        values: 1x40
      - series: iotally_enabled{instance="h", device="sdd"}
        values: 1x40
      - series: iotally_latency_seconds_count{instance="h", device="sdd", operation="read"}
        values: 5x14 6x25
      - series: iotally_latency_seconds_bucket{instance="h", device="sdd", operation="read", le="16.0"}
        values: 5x40
      - series: iotally_device_info{instance="h", device="sde", model="m"}
        values: 1x40
      - series: iotally_enabled{instance="h", device="sde"}
        values: 1x40
      - series: iotally_latency_seconds_count{instance="h", device="sde", operation="read"}
        values: 1+100x40
      - series: iotally_latency_seconds_bucket{instance="h", device="sde", operation="read", le="16.0"}
        values: 0+100x40
    alert_rule_test:
      - { eval_time: 1m, alertname: IotallyDiskStalled }
      - { eval_time: 14m, alertname: IotallyDiskStalled }
      - eval_time: 15m
        alertname: IotallyDiskStalled
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, device: sda }
            exp_annotations:
              summary: sda on h took over 16 s to complete an I/O
              description: Read the kernel's log for a reset, a lost path or a suspended volume at that time.
          - exp_labels: { severity: warning, instance: h, device: sdb }
            exp_annotations:
              summary: sdb on h took over 16 s to complete an I/O
              description: Read the kernel's log for a reset, a lost path or a suspended volume at that time.
          - exp_labels: { severity: warning, instance: h, device: sdc }
            exp_annotations:
              summary: sdc on h took over 16 s to complete an I/O
              description: Read the kernel's log for a reset, a lost path or a suspended volume at that time.
          - exp_labels: { severity: warning, instance: h, device: sdd }
            exp_annotations:
              summary: sdd on h took over 16 s to complete an I/O
              description: Read the kernel's log for a reset, a lost path or a suspended volume at that time.
      - { eval_time: 26m, alertname: IotallyDiskStalled }

  - name: a long queue before a fast device alerts
    interval: 1m
    input_series:
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="0.25"}
        values: 0+980x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="0.5"}
        values: 0+1000x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="+Inf"}
        values: 0+1000x15
      - series: iotally_service_seconds_bucket{instance="h", device="sda", operation="read", le="0.25"}
        values: 0+1000x15
      - series: iotally_service_seconds_bucket{instance="h", device="sda", operation="read", le="0.5"}
        values: 0+1000x15
      - series: iotally_service_seconds_bucket{instance="h", device="sda", operation="read", le="+Inf"}
        values: 0+1000x15
      - series: iotally_latency_seconds_count{instance="h", device="sda", operation="read"}
        values: 0+1000x15
      - series: iotally_service_seconds_count{instance="h", device="sda", operation="read"}
        values: 0+1000x15
    alert_rule_test:
      - eval_time: 11m
        alertname: IotallyTailLatencyHigh
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, device: sda, operation: read }
            exp_annotations:
              summary: The 99th percentile of reads of sda on h is 375ms
              description: iotally stat -x tells a slow device from a long queue, and iotally trace --slower-than 250ms shows the I/Os.

  - name: a new error alerts for ten minutes, and old or harmless ones do not
    interval: 1m
    input_series:
      - series: iotally_device_info{instance="h", device="sda"}
        values: 1x40
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="medium"}
        values: 7x14 8x25
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="notsupp"}
        values: 0+5x40
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="again"}
        values: 0+5x40
    alert_rule_test:
      - { eval_time: 1m, alertname: IotallyIOErrors }
      - { eval_time: 14m, alertname: IotallyIOErrors }
      - eval_time: 15m
        alertname: IotallyIOErrors
        exp_alerts: &medium_error
          - exp_labels: { severity: warning, instance: h, device: sda, status: medium }
            exp_annotations:
              summary: sda on h failed I/O with the status medium
              description: Read the kernel's log. iotally trace --errors shows each failure as it happens.
      - { eval_time: 26m, alertname: IotallyIOErrors }

  - name: an error in the first I/O of an idle device alerts
    interval: 1m
    input_series:
      - series: iotally_device_info{instance="h", device="sda", model="m"}
        values: 1x40
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="medium"}
        values: _x15 1x25
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="timeout"}
        values: _x15 0x25
    alert_rule_test:
      - { eval_time: 15m, alertname: IotallyIOErrors, exp_alerts: *medium_error }
      - { eval_time: 26m, alertname: IotallyIOErrors }

  - name: a reload of the module is no error
    interval: 1m
    input_series:
      - series: iotally_errors_by_status_total{instance="h", device="sda", status="medium"}
        values: 7x14 0x10
    alert_rule_test:
      - { eval_time: 16m, alertname: IotallyIOErrors }

  # Of sda's reads, 2% take 0.25 to 0.5 s, which puts the 99th percentile in the
  # middle of that bucket. Of sdb's, 0.5% do. All of sdc's do, but they are few.
  - name: a slow tail alerts after ten minutes
    interval: 1m
    input_series:
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="0.25"}
        values: 0+980x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="0.5"}
        values: 0+1000x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="read", le="+Inf"}
        values: 0+1000x15
      - series: iotally_latency_seconds_count{instance="h", device="sda", operation="read"}
        values: 0+1000x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="read", le="0.25"}
        values: 0+995x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="read", le="0.5"}
        values: 0+1000x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="read", le="+Inf"}
        values: 0+1000x15
      - series: iotally_latency_seconds_count{instance="h", device="sdb", operation="read"}
        values: 0+1000x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="read", le="0.25"}
        values: 0x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="read", le="0.5"}
        values: 0+2x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="read", le="+Inf"}
        values: 0+2x15
      - series: iotally_latency_seconds_count{instance="h", device="sdc", operation="read"}
        values: 0+2x15
    alert_rule_test:
      - { eval_time: 10m, alertname: IotallyTailLatencyHigh }
      - eval_time: 11m
        alertname: IotallyTailLatencyHigh
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, device: sda, operation: read }
            exp_annotations:
              summary: The 99th percentile of reads of sda on h is 375ms
              description: iotally stat -x tells a slow device from a long queue, and iotally trace --slower-than 250ms shows the I/Os.

  - name: an absent module alerts, and a short reload does not
    interval: 1m
    input_series:
      - series: iotally_up{instance="h"}
        values: 1 0x15
      - series: iotally_up{instance="g"}
        values: 1x8 0 0 0 0 1x5
    alert_rule_test:
      - { eval_time: 10m, alertname: IotallyUnavailable }
      - eval_time: 12m
        alertname: IotallyUnavailable
        exp_alerts:
          - exp_labels: { severity: warning, instance: h }
            exp_annotations:
              summary: The exporter on h cannot read the iotally module
              description: Its log says why. After a kernel upgrade, dkms status shows whether the module was built.

  # Of sda's flushes, 20% take 0.5 to 1 s. Of sdb's, 5% do. All of sdc's do, but they
  # are few. sdd is as sda, under the first module.
  - name: slow flushes alert after ten minutes
    interval: 1m
    input_series:
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="flush", le="0.5"}
        values: 0+16x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="flush", le="1.0"}
        values: 0+20x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sda", operation="flush", le="+Inf"}
        values: 0+20x15
      - series: iotally_latency_seconds_count{instance="h", device="sda", operation="flush"}
        values: 0+20x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="flush", le="0.5"}
        values: 0+19x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="flush", le="1.0"}
        values: 0+20x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdb", operation="flush", le="+Inf"}
        values: 0+20x15
      - series: iotally_latency_seconds_count{instance="h", device="sdb", operation="flush"}
        values: 0+20x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="flush", le="0.5"}
        values: 0+0x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="flush", le="1.0"}
        values: 0+1x15
      - series: iotally_latency_seconds_bucket{instance="h", device="sdc", operation="flush", le="+Inf"}
        values: 0+1x15
      - series: iotally_latency_seconds_count{instance="h", device="sdc", operation="flush"}
        values: 0+1x15
      - series: iotally_service_seconds_bucket{instance="h", device="sdd", operation="flush", le="0.5"}
        values: 0+16x15
      - series: iotally_service_seconds_bucket{instance="h", device="sdd", operation="flush", le="1.0"}
        values: 0+20x15
      - series: iotally_service_seconds_bucket{instance="h", device="sdd", operation="flush", le="+Inf"}
        values: 0+20x15
      - series: iotally_service_seconds_count{instance="h", device="sdd", operation="flush"}
        values: 0+20x15
    alert_rule_test:
      - { eval_time: 10m, alertname: IotallyFlushLatencyHigh }
      - { eval_time: 12m, alertname: IotallyTailLatencyHigh }
      - eval_time: 12m
        alertname: IotallyFlushLatencyHigh
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, device: sda, operation: flush }
            exp_annotations:
              summary: The 90th percentile of flushes of sda on h is 750ms
              description: Every fsync waits for these. iotally top shows who fills the disk's write cache.
          - exp_labels: { severity: warning, instance: h, device: sdd, operation: flush }
            exp_annotations:
              summary: The 90th percentile of flushes of sdd on h is 750ms
              description: Every fsync waits for these. iotally top shows who fills the disk's write cache.

  # sda takes 10 ms a read, and sdb 200 ms. On sda, /held waits 390 ms more under
  # io.max, before each read is split in ten. /starved waits 200 ms without a limit,
  # /merged 20 ms under one before its reads are merged, and /rare has few I/Os.
  - name: a container that is slow on a fast disk alerts, and one on a slow disk does not
    interval: 1m
    input_series:
      - series: iotally_ios_total{instance="h", device="sda", operation="read"}
        values: 0+10000x15
      - series: iotally_latency_seconds_sum{instance="h", device="sda", operation="read"}
        values: 0+100x15
      - series: iotally_ios_total{instance="h", device="sdb", operation="read"}
        values: 0+1000x15
      - series: iotally_latency_seconds_sum{instance="h", device="sdb", operation="read"}
        values: 0+200x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="/held"}
        values: 0+600x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="/held"}
        values: 0+6x15
      - series: iotally_cgroup_throttled_seconds_sum{instance="h", device="sda", operation="read", cgroup="/held"}
        values: 0+23.4x15
      - series: iotally_cgroup_throttled_seconds_count{instance="h", device="sda", operation="read", cgroup="/held"}
        values: 0+60x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="/merged"}
        values: 0+100x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="/merged"}
        values: 0+1x15
      - series: iotally_cgroup_throttled_seconds_sum{instance="h", device="sda", operation="read", cgroup="/merged"}
        values: 0+64x15
      - series: iotally_cgroup_throttled_seconds_count{instance="h", device="sda", operation="read", cgroup="/merged"}
        values: 0+3200x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="/starved"}
        values: 0+100x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="/starved"}
        values: 0+20x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="/fine"}
        values: 0+9000x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="/fine"}
        values: 0+45x15
      - series: iotally_cgroup_throttled_seconds_sum{instance="h", device="sda", operation="read", cgroup="/fine"}
        values: 0+9x15
      - series: iotally_cgroup_throttled_seconds_count{instance="h", device="sda", operation="read", cgroup="/fine"}
        values: 0+9000x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="/rare"}
        values: 0+5x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="/rare"}
        values: 0+5x15
      - series: iotally_cgroup_ios_total{instance="h", device="sda", operation="read", cgroup="(other)"}
        values: 0+100x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sda", operation="read", cgroup="(other)"}
        values: 0+20x15
      - series: iotally_cgroup_ios_total{instance="h", device="sdb", operation="read", cgroup="/fine"}
        values: 0+1000x15
      - series: iotally_cgroup_latency_seconds_sum{instance="h", device="sdb", operation="read", cgroup="/fine"}
        values: 0+200x15
    alert_rule_test:
      - { eval_time: 10m, alertname: IotallyContainerSlow }
      - eval_time: 12m
        alertname: IotallyContainerSlow
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, device: sda, operation: read, cgroup: /held }
            exp_annotations:
              summary: /held on h waits 400ms for a read, though sda is fast
              description: iotally top shows whether its io.max holds it. If not, look at its io.weight and at its neighbours' io.latency.
          - exp_labels: { severity: warning, instance: h, device: sda, operation: read, cgroup: /starved }
            exp_annotations:
              summary: /starved on h waits 200ms for a read, though sda is fast
              description: iotally top shows whether its io.max holds it. If not, look at its io.weight and at its neighbours' io.latency.

  # "never" did not start, "died" is in a job of another name, and the file of "stale"
  # was last written at time 0. "restarted" is back in time, and "web" is not ours.
  - name: a dead exporter alerts, and so does a file that nothing renews
    interval: 1m
    input_series:
      - series: up{job="iotally", instance="never"}
        values: 0x20
      - series: up{job="iotally", instance="restarted"}
        values: 1x12 0 0 0 1x5
      - series: up{job="disks", instance="died"}
        values: 1 1 0x18
      - series: iotally_up{job="disks", instance="died"}
        values: 1 1 stale
      - series: up{job="web", instance="web"}
        values: 1 1 0x18
      - series: node_textfile_mtime_seconds{instance="stale", file="/var/lib/iotally.prom"}
        values: 0x20
      - series: node_textfile_mtime_seconds{instance="fresh", file="iotally.prom"}
        values: 0+60x20
      - series: node_textfile_mtime_seconds{instance="stale", file="apt.prom"}
        values: 0x20
    alert_rule_test:
      - { eval_time: 4m, alertname: IotallyExporterDown }
      - eval_time: 16m
        alertname: IotallyExporterDown
        exp_alerts:
          - exp_labels: { severity: warning, instance: never, job: iotally }
            exp_annotations:
              summary: No fresh iotally metrics come from never
              description: No other alert of its disks can fire. Check iotally-exporter.service, or the job that runs iotally metrics.
          - exp_labels: { severity: warning, instance: died, job: disks }
            exp_annotations:
              summary: No fresh iotally metrics come from died
              description: No other alert of its disks can fire. Check iotally-exporter.service, or the job that runs iotally metrics.
          - exp_labels: { severity: warning, instance: stale, file: /var/lib/iotally.prom }
            exp_annotations:
              summary: No fresh iotally metrics come from stale
              description: No other alert of its disks can fire. Check iotally-exporter.service, or the job that runs iotally metrics.
