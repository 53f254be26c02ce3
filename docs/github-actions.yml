# Replays a project's scenarios in four shards. EDGEPILOT_URL is where you keep the binary from make dist.
name: scenarios
on: [pull_request]
jobs:
  replay:
    runs-on: ubuntu-latest # has Chrome
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: curl -fsSL "$BINARY_URL" -o edgepilot-mcp && chmod +x edgepilot-mcp
        env:
          BINARY_URL: ${{ vars.EDGEPILOT_URL }}
      - run: ./edgepilot-mcp replay --shard ${{ matrix.shard }}/4 --junit junit.xml
        env:
          EDGEPILOT_BASE_URL: ${{ vars.STAGING_URL }}
          EDGEPILOT_SECRET_PASSWORD: ${{ secrets.TEST_PASSWORD }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence-${{ matrix.shard }}
          include-hidden-files: true
          path: |
            junit.xml
            .edgepilot/runs
