# SPDX-License-Identifier: GPL-2.0
# Prometheus alert rules for iotally. They work with classic and with native
# histograms. Copy the file to change a threshold.
groups:
  - name: iotally
    rules:
      # 30 s is when the kernel, by default, times out an NVMe or SCSI command.
      - alert: IotallyDiskHung
        expr: iotally_oldest_in_flight_seconds > 30
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} has not completed an I/O for {{ $value | humanizeDuration }}'
          description: Read the kernel's log. On a stack of devices, the lowest one that alerts is the cause.

      # A healthy disk also answers "not supported" and "try again". An idle
      # device has no counters, so increase() would miss errors in its first I/Os.
      - alert: IotallyIOErrors
        expr: |
          increase(iotally_errors_by_status_total{status!~"notsupp|again"}[10m]) > 0
          or
          (
            iotally_errors_by_status_total{status!~"notsupp|again"} > 0
            unless iotally_errors_by_status_total offset 10m
            and on (job, instance, device) iotally_device_info offset 10m
          )
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.device }} on {{ $labels.instance }} failed I/O with the status {{ $labels.status }}'
          description: Read the kernel's log. iotally trace --errors shows each failure as it happens.

      # 0.25 s is an edge of both kinds of histogram, so they agree exactly. With
      # fewer than 100 I/Os, the 99th percentile is only the slowest one.
      - alert: IotallyTailLatencyHigh
        expr: |
          (
            histogram_quantile(0.99, rate(iotally_service_seconds{operation=~"read|write"}[5m])) > 0.25
            and histogram_count(increase(iotally_service_seconds[5m])) >= 100
          )
          or
          (
            histogram_quantile(0.99, rate(iotally_service_seconds_bucket{operation=~"read|write"}[5m])) > 0.25
            and increase(iotally_service_seconds_count[5m]) >= 100
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The 99th percentile of {{ $labels.operation }}s of {{ $labels.device }} on {{ $labels.instance }} is {{ $value | humanizeDuration }}'
          description: iotally stat shows which layer is slow, and iotally trace --slower-than 250ms shows the I/Os.

      - alert: IotallyUnavailable
        expr: iotally_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'The exporter on {{ $labels.instance }} cannot read the iotally module'
          description: Its log says why. After a kernel upgrade, dkms status shows whether the module was built.
