# Copy to .github/workflows/. It expects opgen.yaml at the root of the repository, and opgen as a
# submodule in third_party/opgen.
name: Pooling conformance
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
      - name: On the host, under the sanitizers
        run: opgen test --target portable --sanitize --junit reports/host.xml
      - name: On an emulated Cortex-M4
        run: opgen test --target cortex-m4 --junit reports/cortex-m4.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance
          path: |
            reports/
            opgen-failures/
