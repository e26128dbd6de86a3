# Copy to .github/workflows/. It expects opgen.yaml at the root of the repository, and opgen as a
# submodule in third_party/opgen. Commit known-findings.txt, which may be empty: to accept what a
# step finds, run its command with --update-known.
name: Kernel conformance
on: [push, pull_request]

jobs:
  conformance:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install opgen, a cross compiler and QEMU
        run: |
          pip install ./third_party/opgen
          sudo apt-get update
          sudo apt-get install -y gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm
      # With exec, the signal of a timeout reaches opgen, which then saves what it has found.
      - name: On the host, under the sanitizers
        timeout-minutes: 15
        run: exec opgen test --target portable --sanitize --known known-findings.txt --junit reports/host.xml
      - name: On an emulated Cortex-M4
        if: ${{ !cancelled() }}
        timeout-minutes: 15
        run: exec opgen test --target cortex-m4 --known known-findings.txt --junit reports/cortex-m4.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance
          path: |
            reports/
            opgen-failures/
